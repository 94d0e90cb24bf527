"""Words for the window while someone is still speaking.

They share the quick recogniser with commands, so each guess is kept tiny: only the last few seconds are decoded
again, nothing starts during a pause or an utterance short enough to be an answer, and a pause cancels the guess.
"""

from collections.abc import Callable

from voice_agent.audio.stt.first_pass import guess
from voice_agent.audio.stt.frame_buffer import FrameBuffer
from voice_agent.audio.stt.serial_worker import Checkpoint, Job, SerialWorker
from voice_agent.audio.stt.speech import Segment, best_cut
from voice_agent.audio.stt.whisper import Whisper
from voice_agent.audio.vad.activity import FRAME_S

FIRST_GUESS_FRAMES = round(1.2 / FRAME_S)
GUESS_EVERY_FRAMES = round(0.6 / FRAME_S)
MAX_STRETCH_FRAMES = round(2.5 / FRAME_S)
MAX_WORDS = 60


class LiveWords:
    def __init__(self, lane: SerialWorker, whisper: Whisper, start: int, show: Callable[[str], None]) -> None:
        self._lane = lane
        self._whisper = whisper
        self._show = show
        self._start = start  # of the stretch that is still being guessed at
        self._due = start + FIRST_GUESS_FRAMES
        self._fixed: list[str] = []
        self._job: Job[None] | None = None

    def follow(self, tape: FrameBuffer) -> None:
        if tape.end < self._due or self._lane.backlog:
            return
        self._due = tape.end + GUESS_EVERY_FRAMES
        frames = tape.since(max(self._start, tape.end - 2 * MAX_STRETCH_FRAMES))
        start, complete = tape.end - len(frames), len(frames) > MAX_STRETCH_FRAMES
        piece = Segment.of(start, frames[: best_cut(frames)] if complete else frames)
        self._job = Job(self._lane, lambda checkpoint: self._guess(piece, complete, checkpoint))

    def give_way(self) -> None:
        if self._job:
            self._job.cancel()

    def _guess(self, piece: Segment, complete: bool, checkpoint: Checkpoint) -> None:
        words = (self._fixed + guess(self._whisper, piece, checkpoint).rstrip(".-").split())[-MAX_WORDS:]
        if complete:
            self._fixed, self._start, self._due = words, piece.end, 0
        elif words:
            checkpoint()
            self._show(" ".join(words))
