"""The accurate recogniser. It starts on speech before anyone asks, and never does a passage twice."""

import threading
from collections import Counter, deque
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from voice_agent.audio.stt.final_pass import recognise_carefully
from voice_agent.audio.stt.serial_worker import Checkpoint, Job, SerialWorker
from voice_agent.audio.stt.speech import Passage, Segment, Transcription, as_one, into_passages
from voice_agent.audio.stt.whisper import Whisper
from voice_agent.domain.events import Problem
from voice_agent.domain.ports import Post

PASSAGES_WITH_AUDIO = 60  # older ones keep only their words, so that memory is flat however long the dictation
ACCURATE_FAILED = "The accurate recogniser failed, so check the draft before you send it, and restart me."


def _no_model() -> Whisper | None:
    return None


class FinalTranscriber:
    def __init__(self, post: Post) -> None:
        self._post, self._has_failed = post, False
        self.referee: Whisper  # the quick recogniser, once loaded
        self._lane = SerialWorker("accurate-recogniser")
        self._whisper = self._lane.submit(_no_model)
        self._lock = threading.RLock()
        self._jobs: dict[Passage, Job[Transcription | None]] = {}
        self._awaited: Counter[Passage] = Counter()
        self._finished: deque[Passage] = deque()

    def use(self, load: Callable[[], Whisper | None]) -> None:
        self._whisper = self._lane.submit(load)

    def anticipate(self, pieces: Sequence[Segment]) -> None:
        self._job(into_passages(pieces)[-1])

    def model(self) -> Whisper | None:
        """Waits for it to load."""
        return None if self._whisper.exception() else self._whisper.result()

    async def settle(self, pieces: Sequence[Segment]) -> Transcription:
        return as_one([await self._best_words(passage) for passage in into_passages(pieces)])

    async def _best_words(self, passage: Passage) -> Transcription:
        """The quick words stand where there is no accurate recogniser, or it found none."""
        accurate, quick = await self._wait_for(passage), as_one(piece.heard for piece in passage)
        if accurate is None:
            return quick
        return accurate if accurate.text else replace(quick, confident=False)

    async def _wait_for(self, passage: Passage) -> Transcription | None:
        with self._lock:
            self._awaited[passage] += 1
            job = self._job(passage)
        try:
            transcript = await job.awaited_or(None)
        finally:
            with self._lock:
                self._awaited -= Counter([passage])
        if job.failed and not self._has_failed:
            self._has_failed = True
            self._post(Problem(ACCURATE_FAILED))
        return transcript

    def forget(self, pieces: Collection[Segment]) -> None:
        with self._lock:
            self._drop([passage for passage in self._jobs if any(piece in pieces for piece in passage)])
            self._finished = deque(passage for passage in self._finished if passage in self._jobs)

    def close(self) -> None:
        self._lane.close()

    def _job(self, passage: Passage) -> Job[Transcription | None]:
        with self._lock:
            beginnings = [passage[:length] for length in range(1, len(passage))]
            self._drop([each for each in beginnings if each in self._jobs and not self._jobs[each].future.done()])
            if passage not in self._jobs:
                whisper = self._whisper
                self._jobs[passage] = Job(self._lane, lambda check: self._transcribe(whisper.result(), passage, check))
            return self._jobs[passage]

    def _drop(self, passages: list[Passage]) -> None:
        for passage in passages:
            if not self._awaited[passage]:
                self._jobs.pop(passage).cancel()

    def _transcribe(self, whisper: Whisper | None, passage: Passage, checkpoint: Checkpoint) -> Transcription | None:
        audible = all(len(piece.samples) for piece in passage)
        transcript = recognise_carefully(whisper, self.referee, passage, checkpoint) if whisper and audible else None
        with self._lock:
            self._finished.append(passage)
            while len(self._finished) > PASSAGES_WITH_AUDIO:
                for piece in self._finished.popleft():
                    piece.release_audio()
        return transcript
