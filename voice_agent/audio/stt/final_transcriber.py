"""Runs final passes on a thread of its own. It starts before they are asked for, and caches each passage's result."""

import threading
from collections import Counter, deque
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future
from dataclasses import replace

from voice_agent.audio.stt.final_pass import final_pass
from voice_agent.audio.stt.segments import Passage, Segment, Transcription, as_one, into_passages
from voice_agent.audio.stt.serial_worker import Job, SerialWorker
from voice_agent.domain.audio import Checkpoint, Recogniser
from voice_agent.domain.events import Problem
from voice_agent.domain.ports import Post
from voice_agent.english.sentences import about_speech_models as say

PASSAGES_WITH_AUDIO = 60  # older ones keep only their words, so that memory is flat however long the dictation


class FinalTranscriber:
    def __init__(self, post: Post) -> None:
        self._post, self._has_failed = post, False
        self.rescorer: Recogniser  # the fast recogniser, once loaded
        self._worker = SerialWorker("accurate-recogniser")
        self._model: Future[Recogniser | None] = self._worker.submit(lambda: None)
        self._lock = threading.RLock()
        self._jobs: dict[Passage, Job[Transcription | None]] = {}
        self._awaited: Counter[Passage] = Counter()
        self._finished: deque[Passage] = deque()

    def use(self, load: Callable[[], Recogniser | None]) -> None:
        self._model = self._worker.submit(load)

    def anticipate(self, segments: Sequence[Segment]) -> None:
        self._job(into_passages(segments)[-1])

    def model(self) -> Recogniser | None:
        """Waits for it to load."""
        return None if self._model.exception() else self._model.result()

    async def settle(self, segments: Sequence[Segment]) -> Transcription:
        return as_one([await self._best_words(passage) for passage in into_passages(segments)])

    async def _best_words(self, passage: Passage) -> Transcription:
        """The fast words stand where there is no accurate recogniser, or it found none."""
        accurate, fast = await self._wait_for(passage), as_one(segment.heard for segment in passage)
        if accurate is None:
            return fast
        return accurate if accurate.text else replace(fast, confident=False)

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
            self._post(Problem(say.ACCURATE_FAILED))
        return transcript

    def forget(self, segments: Collection[Segment]) -> None:
        with self._lock:
            self._drop([passage for passage in self._jobs if any(segment in segments for segment in passage)])
            self._finished = deque(passage for passage in self._finished if passage in self._jobs)

    def close(self) -> None:
        self._worker.close()

    def _job(self, passage: Passage) -> Job[Transcription | None]:
        with self._lock:
            beginnings = [passage[:length] for length in range(1, len(passage))]
            self._drop([each for each in beginnings if each in self._jobs and not self._jobs[each].future.done()])
            if passage not in self._jobs:
                model = self._model
                self._jobs[passage] = Job(self._worker, lambda check: self._transcribe(model.result(), passage, check))
            return self._jobs[passage]

    def _drop(self, passages: list[Passage]) -> None:
        for passage in passages:
            if not self._awaited[passage]:
                self._jobs.pop(passage).cancel()

    def _transcribe(self, model: Recogniser | None, passage: Passage, checkpoint: Checkpoint) -> Transcription | None:
        audible = all(len(segment.samples) for segment in passage)
        transcript = final_pass(model, self.rescorer, passage, checkpoint) if model and audible else None
        with self._lock:
            self._finished.append(passage)
            while len(self._finished) > PASSAGES_WITH_AUDIO:
                for segment in self._finished.popleft():
                    segment.release_audio()
        return transcript
