"""Samples in, speech events out.

The input's thread only detects speech. The fast recogniser, the accurate one and the speaker check each have a
thread of their own, so none of them holds up capture.
"""

import logging
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from threadpoolctl import threadpool_limits

from voice_agent.audio.stt.final_transcriber import FinalTranscriber
from voice_agent.audio.stt.recognisers import recogniser_kind
from voice_agent.audio.stt.segments import Frame, Segment, Transcription, joined
from voice_agent.audio.stt.utterance import SharedByUtterances, UtteranceRecorder
from voice_agent.audio.vad import endpoints
from voice_agent.audio.vad.activity import FRAME, FRAME_S, POSSIBLE_ONSET, VoiceActivity, level_db
from voice_agent.domain.audio import OwnVoice, Recogniser, Samples, SpeakerCheck
from voice_agent.domain.events import Problem, Silence, SpeechStarted
from voice_agent.domain.failure import Failure
from voice_agent.domain.intents import Speaker
from voice_agent.domain.ports import Post
from voice_agent.domain.settings import Settings
from voice_agent.english.sentences import about_speech_models as say
from voice_agent.storage.models import ModelStore
from voice_agent.system import clock

MAX_BACKLOG = 32  # jobs; only a pipe that runs far ahead of real time gets there, and it is made to wait
MIN_ANTICIPATED_S = 0.9  # shorter speech is most likely a command, which is never settled
ECHO_FRAMES = 3
ONSET_FRAMES = endpoints.TRUST_FRAMES + 2  # how far back an onset can lie
METER_RANGE_DB = (-65, -15)

log = logging.getLogger(__name__)


class SpeechInput:
    def __init__(
        self, settings: Settings, models: ModelStore, post: Post, speakers: SpeakerCheck, own_voice: OwnVoice
    ) -> None:
        self._settings = settings
        self._models = models
        self._shared = SharedByUtterances(post, speakers, own_voice, FinalTranscriber(post))
        self._buffer, self._final = self._shared.buffer, self._shared.final
        self._endpoints = endpoints.Endpoints(settings.pauses)
        self._activity: VoiceActivity
        self._unframed: Samples = np.zeros(0, np.float32)
        self._level_db: float = METER_RANGE_DB[0]
        self._latest = 0
        self._arrivals: deque[float] = deque(maxlen=ONSET_FRAMES)  # when each of the latest frames came
        self._speaking: UtteranceRecorder | None = None
        self._ended: dict[int, UtteranceRecorder] = {}
        self._last_settled: tuple[int, ...] = ()

    def load(self) -> None:
        """Downloads what is missing. Returns once commands can be heard; the accurate model may still be loading."""
        threadpool_limits(1, "blas")  # after each product, its idle threads would spin on a recogniser's core
        self._activity = VoiceActivity()
        self._use_fast_model(self._settings.stt.model)
        self._use_accurate_model(self._settings.stt.accurate_model)

    def configure(self, settings: Settings) -> None:
        before, after = self._settings.stt, settings.stt
        self._settings = settings
        self._endpoints.pauses = settings.pauses
        # The old models go on listening while the new ones download.
        if after.accurate_model != before.accurate_model:
            threading.Thread(target=self._use_accurate_model, args=[after.accurate_model], daemon=True).start()
        if after.model != before.model:
            threading.Thread(target=self._change_fast_model, args=[after.model], daemon=True).start()

    @property
    def level(self) -> float:
        return float(np.interp(self._level_db, METER_RANGE_DB, (0, 1)))

    def feed(self, samples: Samples) -> None:
        audio = np.concatenate([self._unframed, np.nan_to_num(samples)], dtype=np.float32)
        whole = len(audio) // FRAME * FRAME
        arrived = clock.now()
        for start in range(0, whole, FRAME):
            self._arrivals.append(arrived)
            self._hear(audio[start : start + FRAME].copy())
        self._unframed = audio[whole:].copy()

    def flush(self) -> None:
        """The input has ended: close the utterance, and report every silence that would have followed."""
        self.feed(np.zeros(-len(self._unframed) % FRAME, np.float32))
        for mark in self._endpoints.finish():
            self._apply(mark)

    async def settle(self, utterances: Sequence[int]) -> Transcription:
        """The accurate words of these transcribed utterances, as one."""
        self._last_settled = tuple(utterances)
        return await self._final.settle(self._segments(utterances))

    def clip(self, utterances: Sequence[int]) -> Samples:
        return joined(self._segments(utterances))

    def forget(self, utterances: Iterable[int]) -> None:
        forgotten = [self._ended.pop(each.number) for each in self._known(utterances)]
        self._final.forget({segment for each in forgotten for segment in each.segments})

    def close(self) -> None:
        self._shared.words_worker.close()
        self._shared.speaker_worker.close()
        self._final.close()

    def _hear(self, samples: Samples) -> None:
        self._level_db = level_db(samples)
        probability = self._activity.probability(samples, self._level_db)
        end = (self._buffer.end + 1) * FRAME
        patient = self._speaking is not None and self._speaking.may_end_silently
        matters = patient or probability >= POSSIBLE_ONSET
        ours = matters and self._shared.own_voice.explains(max(0, end - ECHO_FRAMES * FRAME), end)
        if ours:
            probability = 0
        self._buffer.record(Frame(samples, probability, self._level_db))
        for mark in self._endpoints.step(probability, self._level_db, patient, ours):
            self._apply(mark)
        if self._speaking and self._endpoints.in_speech:
            self._follow(self._speaking)
        if self._shared.words_worker.backlog > MAX_BACKLOG:
            self._shared.words_worker.wait_until_backlog(MAX_BACKLOG // 2)

    def _apply(self, mark: endpoints.Mark) -> None:
        match mark, self._speaking:
            case endpoints.Began(onset, gap_s), _:
                self._latest += 1
                self._speaking = UtteranceRecorder(self._latest, onset, self._shared)
                self._buffer.open(onset)
                # The time is that of its arrival. Counting back in samples would put a "yes" from a burst of
                # piped audio before the end of the question that it followed.
                began_at = self._arrivals[-min(self._buffer.end - onset, len(self._arrivals))]
                self._shared.post(SpeechStarted(self._latest, began_at, gap_s))
            case endpoints.Paused(), UtteranceRecorder() as utterance:
                self._transcribe(utterance, self._buffer.open_segment())
            case endpoints.Resumed(), UtteranceRecorder() as utterance:
                self._final.forget([utterance.drop_last_segment()])
            case endpoints.Ended(), UtteranceRecorder() as utterance:
                self._buffer.close(utterance.segments[-1])
                self._ended[utterance.number], self._speaking = utterance, None
                utterance.end()
            case endpoints.StayedQuiet(seconds), _:
                self._shared.post(Silence(self._latest, seconds))

    def _follow(self, utterance: UtteranceRecorder) -> None:
        utterance.check_voice(self._settings.pauses.barge_in_s)
        if self._buffer.is_full:
            self._transcribe(utterance, self._buffer.cut())
        elif self._settings.stt.live_words and utterance.early_verdict is not Speaker.OTHER:
            utterance.guess_words()

    def _transcribe(self, utterance: UtteranceRecorder, segment: Segment) -> None:
        """Speech that continues what was just settled will be settled with it, so the final pass starts on both."""
        utterance.add(segment)
        earlier = self._segments(self._last_settled)
        if earlier and (utterance.onset - earlier[-1].end) * FRAME_S > self._settings.pauses.continuation_s:
            earlier = []
        segments = earlier + utterance.segments
        long_enough = sum(each.voiced_s for each in segments) >= MIN_ANTICIPATED_S
        if long_enough and utterance.early_verdict is not Speaker.OTHER:
            self._final.anticipate(segments)

    def _known(self, utterances: Iterable[int]) -> list[UtteranceRecorder]:
        return [each for number in utterances if (each := self._ended.get(number))]

    def _segments(self, utterances: Iterable[int]) -> list[Segment]:
        return [segment for each in self._known(utterances) for segment in each.segments]

    def _use_fast_model(self, name: str) -> None:
        kind = recogniser_kind(name)
        self._shared.fast = self._final.rescorer = kind(kind.fetch(name, self._models), self._models.derived)
        self._shared.words_worker.submit(self._shared.fast.warm_up)

    def _change_fast_model(self, name: str) -> None:
        with self._reporting(say.RECOGNISER_KEPT):
            self._use_fast_model(name)

    def _use_accurate_model(self, name: str) -> None:
        """Downloads on this thread, and loads on the accurate recogniser's."""

        def load() -> Recogniser | None:
            with self._reporting(say.LESS_ACCURATE):
                if folder:
                    recogniser = kind(folder, self._models.derived)
                    recogniser.warm_up()
                    return recogniser
            return None

        kind = recogniser_kind(name)
        with self._reporting(say.LESS_ACCURATE):
            folder = kind.fetch(name, self._models) if name else None
            self._final.use(load)

    @contextmanager
    def _reporting(self, sentence: str) -> Iterator[None]:
        try:
            yield
        except Failure as failure:
            log.warning("A recogniser did not load", exc_info=failure)
            self._shared.post(Problem(sentence.format(failure=failure)))
