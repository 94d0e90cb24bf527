"""The ears: samples in, hearing events out.

The source's thread only finds speech. The quick recogniser, the accurate one and the speaker check each have a
thread of their own, so none of them holds up capture.
"""

import logging
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from voice_agent.audio.stt.final_transcriber import FinalTranscriber
from voice_agent.audio.stt.speech import Frame, Segment, Transcription, joined
from voice_agent.audio.stt.utterance import Models, UtteranceRecorder
from voice_agent.audio.stt.whisper import Whisper
from voice_agent.audio.vad.activity import FRAME, FRAME_S, POSSIBLE_ONSET, VoiceActivity, level_db
from voice_agent.audio.vad.endpoints import (
    TRUST_FRAMES,
    Began,
    Ended,
    Endpoints,
    Mark,
    Paused,
    Resumed,
    StayedQuiet,
)
from voice_agent.domain.audio import OwnVoice, Samples, SpeakerCheck
from voice_agent.domain.events import Problem, Silence, SpeechStarted
from voice_agent.domain.failure import Failure
from voice_agent.domain.intents import Speaker
from voice_agent.domain.ports import Post
from voice_agent.domain.settings import Settings
from voice_agent.storage.models import ModelStore
from voice_agent.system import clock

MAX_BACKLOG = 32  # jobs; only a pipe that runs far ahead of real time gets there, and it is made to wait
MIN_ANTICIPATED_S = 0.9  # shorter speech is most likely a command, which is never settled
ECHO_FRAMES = 3
METER_RANGE_DB = (-65, -15)
LESS_ACCURATE = "Until then, dictation is less accurate."

log = logging.getLogger(__name__)


class SpeechInput:
    def __init__(
        self, settings: Settings, models: ModelStore, post: Post, speakers: SpeakerCheck, own_voice: OwnVoice
    ) -> None:
        self._settings = settings
        self._models = models
        self._with = Models(post, speakers, own_voice, FinalTranscriber(post))
        self._tape, self._settler = self._with.tape, self._with.settler
        self._endpoints = Endpoints(settings.pauses)
        self._activity: VoiceActivity
        self._unframed: Samples = np.zeros(0, np.float32)
        self._level_db: float = METER_RANGE_DB[0]
        self._latest = 0
        self._arrivals: deque[float] = deque(maxlen=TRUST_FRAMES + 2)  # of the frames that an onset can lie in
        self._speaking: UtteranceRecorder | None = None
        self._ended: dict[int, UtteranceRecorder] = {}
        self._last_settled: tuple[int, ...] = ()

    def load(self) -> None:
        """Downloads what is missing. Returns once commands can be heard; the accurate model may still be loading."""
        threadpool_limits(1, "blas")  # after each product, its idle threads would spin on a recogniser's core
        self._activity = VoiceActivity()
        self._use_quick_model(self._settings.stt.model)
        self._use_accurate_model(self._settings.stt.accurate_model)

    def configure(self, settings: Settings) -> None:
        before, after = self._settings.stt, settings.stt
        self._settings = settings
        self._endpoints.pauses = settings.pauses
        # The old models go on listening while the new ones download.
        if after.accurate_model != before.accurate_model:
            threading.Thread(target=self._use_accurate_model, args=[after.accurate_model], daemon=True).start()
        if after.model != before.model:
            threading.Thread(target=self._change_quick_model, args=[after.model], daemon=True).start()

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
            self._act_on(mark)

    async def settle(self, utterances: Sequence[int]) -> Transcription:
        """The accurate words of these transcribed utterances, as one."""
        self._last_settled = tuple(utterances)
        return await self._settler.settle(self._pieces(utterances))

    def clip(self, utterances: Sequence[int]) -> Samples:
        return joined(self._pieces(utterances))

    def forget(self, utterances: Iterable[int]) -> None:
        forgotten = [self._ended.pop(each.number) for each in self._known(utterances)]
        self._settler.forget({piece for each in forgotten for piece in each.pieces})

    def close(self) -> None:
        self._with.words_lane.close()
        self._with.speaker_lane.close()
        self._settler.close()

    def _hear(self, samples: Samples) -> None:
        self._level_db = level_db(samples)
        probability = self._activity.probability(samples, self._level_db)
        end = (self._tape.end + 1) * FRAME
        patient = self._speaking is not None and self._speaking.may_end_silently
        matters = patient or probability >= POSSIBLE_ONSET
        ours = matters and self._with.own_voice.explains(max(0, end - ECHO_FRAMES * FRAME), end)
        if ours:
            probability = 0
        self._tape.record(Frame(samples, probability, self._level_db))
        for mark in self._endpoints.step(probability, self._level_db, patient, ours):
            self._act_on(mark)
        if self._speaking and self._endpoints.in_speech:
            self._follow(self._speaking)
        if self._with.words_lane.backlog > MAX_BACKLOG:
            self._with.words_lane.wait_until_backlog(MAX_BACKLOG // 2)

    def _act_on(self, mark: Mark) -> None:
        match mark, self._speaking:
            case Began(onset, gap_s), _:
                self._latest += 1
                self._speaking = UtteranceRecorder(self._latest, onset, self._with)
                self._tape.open(onset)
                # Dated by its arrival. Counting back in samples would put a "yes" that a pipe delivers in a rush
                # before the end of the question that it followed.
                began_at = self._arrivals[-min(self._tape.end - onset, len(self._arrivals))]
                self._with.post(SpeechStarted(self._latest, began_at, gap_s))
            case Paused(), UtteranceRecorder() as utterance:
                self._start_on(utterance, self._tape.piece())
            case Resumed(), UtteranceRecorder() as utterance:
                self._settler.forget([utterance.take_back()])
            case Ended(), UtteranceRecorder() as utterance:
                self._tape.close(utterance.pieces[-1])
                self._ended[utterance.number], self._speaking = utterance, None
                utterance.end()
            case StayedQuiet(seconds), _:
                self._with.post(Silence(self._latest, seconds))

    def _follow(self, utterance: UtteranceRecorder) -> None:
        utterance.check_voice(self._settings.pauses.barge_in_s)
        if self._tape.is_full:
            self._start_on(utterance, self._tape.cut())
        elif self._settings.stt.live_words and utterance.early_verdict is not Speaker.OTHER:
            utterance.guess_words()

    def _start_on(self, utterance: UtteranceRecorder, piece: Segment) -> None:
        """Speech that follows what was just settled will be settled with it, so that is what we prepare."""
        utterance.add(piece)
        earlier = self._pieces(self._last_settled)
        if earlier and (utterance.onset - earlier[-1].end) * FRAME_S > self._settings.pauses.continuation_s:
            earlier = []
        pieces = earlier + utterance.pieces
        if utterance.early_verdict is not Speaker.OTHER and sum(each.voiced_s for each in pieces) >= MIN_ANTICIPATED_S:
            self._settler.anticipate(pieces)

    def _known(self, utterances: Iterable[int]) -> list[UtteranceRecorder]:
        return [each for number in utterances if (each := self._ended.get(number))]

    def _pieces(self, utterances: Iterable[int]) -> list[Segment]:
        return [piece for each in self._known(utterances) for piece in each.pieces]

    def _use_quick_model(self, name: str) -> None:
        self._with.whisper = self._settler.referee = Whisper(self._models.whisper(name), self._models.derived)
        self._with.words_lane.submit(self._with.whisper.warm_up)

    def _change_quick_model(self, name: str) -> None:
        with self._reporting("I'm still using the old one."):
            self._use_quick_model(name)

    def _use_accurate_model(self, name: str) -> None:
        with self._reporting(LESS_ACCURATE):
            folder = self._models.whisper(name) if name else None
            self._settler.use(lambda: self._open_accurate(folder) if folder else None)

    def _open_accurate(self, folder: Path) -> Whisper | None:
        with self._reporting(LESS_ACCURATE):
            whisper = Whisper(folder, self._models.derived)
            whisper.warm_up()
            return whisper
        return None

    @contextmanager
    def _reporting(self, consequence: str) -> Iterator[None]:
        try:
            yield
        except Failure as failure:
            log.warning("A recogniser did not load", exc_info=failure)
            self._with.post(Problem(f"{failure} {consequence}"))
