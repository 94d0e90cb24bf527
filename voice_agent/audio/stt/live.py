"""Words for the window while someone is still speaking.

They share the fast recogniser with commands, so each guess is kept tiny: only the last few seconds are decoded
again, nothing starts during a pause or an utterance short enough to be an answer, and a pause cancels the guess.
"""

from collections.abc import Callable

from voice_agent.audio.stt.evidence import is_garbled, is_noise
from voice_agent.audio.stt.frame_buffer import FrameBuffer
from voice_agent.audio.stt.segments import Segment, best_cut
from voice_agent.audio.stt.serial_worker import Job, SerialWorker
from voice_agent.audio.vad.activity import FRAME_S
from voice_agent.domain.audio import Checkpoint, Purpose, Recogniser

FIRST_GUESS_FRAMES = round(1.2 / FRAME_S)
GUESS_EVERY_FRAMES = round(0.6 / FRAME_S)
MAX_STRETCH_FRAMES = round(2.5 / FRAME_S)
MAX_WORDS = 60


class LiveWords:
    def __init__(self, worker: SerialWorker, recogniser: Recogniser, start: int, show: Callable[[str], None]) -> None:
        self._worker = worker
        self._recogniser = recogniser
        self._show = show
        self._start = start  # of the stretch that is still being guessed at
        self._due = start + FIRST_GUESS_FRAMES
        self._fixed: list[str] = []
        self._job: Job[None] | None = None

    def follow(self, buffer: FrameBuffer) -> None:
        if buffer.end < self._due or self._worker.backlog:
            return
        self._due = buffer.end + GUESS_EVERY_FRAMES
        frames = buffer.since(max(self._start, buffer.end - 2 * MAX_STRETCH_FRAMES))
        start, complete = buffer.end - len(frames), len(frames) > MAX_STRETCH_FRAMES
        segment = Segment.of(start, frames[: best_cut(frames)] if complete else frames)
        self._job = Job(self._worker, lambda checkpoint: self._guess(segment, complete, checkpoint))

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()

    def _guess(self, segment: Segment, complete: bool, checkpoint: Checkpoint) -> None:
        decoding = self._recogniser.decode(segment.samples, Purpose.LIVE, checkpoint)[0]
        unfit = decoding.ran_out or is_noise(decoding, segment.voice) or is_garbled(decoding, segment.voice)
        words = (self._fixed + ([] if unfit else decoding.text.rstrip(".-").split()))[-MAX_WORDS:]
        if complete:
            self._fixed, self._start, self._due = words, segment.end, 0
        elif words:
            checkpoint()
            self._show(" ".join(words))
