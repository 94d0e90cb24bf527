"""Holds the profiles and the model. Once anyone is enrolled, whatever goes wrong makes every voice UNSURE."""

import logging
import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voice_agent.audio.speaker_id.embedding import SpeakerModel
from voice_agent.audio.speaker_id.enrolment import build_profile, usable_speech
from voice_agent.audio.speaker_id.verdict import Match, compare, decide, holds_another, measure, measure_ends
from voice_agent.domain.audio import PIPED, Samples
from voice_agent.domain.events import EnrolmentChanged, Problem
from voice_agent.domain.failure import Failure
from voice_agent.domain.intents import Speaker
from voice_agent.domain.ports import Post
from voice_agent.domain.settings import Settings
from voice_agent.english.sentences import about_voices as say
from voice_agent.storage.models import ModelStore
from voice_agent.storage.paths import Paths
from voice_agent.storage.voice_profiles import ME, VoiceProfile, load_profiles, save_profile

log = logging.getLogger(__name__)

NAME = re.compile(r"\w[\w '’.-]{0,39}")


@dataclass(frozen=True)
class _Enrolled:
    model: SpeakerModel
    profiles: tuple[VoiceProfile, ...]  # that model's, and at least one is the person's own


class Speakers:
    """Safe from any thread."""

    def __init__(self, settings: Settings, paths: Paths, models: ModelStore, post: Post) -> None:
        self._paths = paths
        self._models = models
        self._post = post
        self._model_name = settings.speaker_id.model
        self._microphone = PIPED
        self._loading = threading.RLock()
        self._loaded: dict[str, SpeakerModel] = {}
        self._state: _Enrolled | Speaker | None = None  # a Speaker is the verdict on every voice
        self._last_problem = ""

    def configure(self, settings: Settings) -> None:
        """Takes effect at the next `load`."""
        self._model_name = settings.speaker_id.model

    def use_microphone(self, name: str) -> None:
        self._microphone = name

    def load(self) -> None:
        """Read the profiles, again if need be. With nobody enrolled, no model is loaded or fetched."""
        with self._loading:
            try:
                self._state = self._read()
            except Failure as failure:
                self._disable(failure)
            else:
                self._post(EnrolmentChanged("enrolled" if isinstance(self._state, _Enrolled) else "nobody"))

    def judge(self, speech: Samples) -> Speaker:
        return self.explain(speech)[0]

    def explain(self, speech: Samples) -> tuple[Speaker, dict[str, Match]]:
        """The verdict, and how the voice compared with each enrolled person."""
        state = self._state or self._first_state()
        if isinstance(state, Speaker):
            return state, {}
        try:
            voice = measure(speech, state.model.embed)
            matches = compare(voice, state.profiles, self._microphone) if voice else {}
            verdict = decide(matches) if matches else Speaker.UNSURE
            ends = measure_ends(speech, state.model.embed) if verdict is Speaker.ME else []
        except (RuntimeError, ValueError):
            log.exception("The speaker model failed")
            self._disable(Failure(say.MODEL_FAILED))
            return Speaker.UNSURE, {}
        return Speaker.UNSURE if holds_another(ends, state.profiles, self._microphone) else verdict, matches

    def check_name(self, name: str) -> str:
        """The name that a profile would be kept under. Raises Failure if that person cannot be enrolled yet."""
        name = " ".join(name.casefold().split()) or ME
        if not NAME.fullmatch(name):
            raise Failure(say.BAD_NAME)
        if name != ME and not any(profile.name == ME for profile in load_profiles(self._paths)[0]):
            raise Failure(say.OWN_VOICE_FIRST)
        return name

    def enroll(self, name: str, clips: Sequence[Samples]) -> str:
        """An empty name is the person's own. A refusal leaves the old profile as it was."""
        name, microphone = self.check_name(name), self._microphone
        speech = usable_speech(name, clips)
        model = self.model()
        profile = build_profile(name, microphone, model.fingerprint, model.embed, speech)
        if name != ME and any(_is_the_person(profile, known) for known in load_profiles(self._paths)[0]):
            raise Failure(say.IS_OWN_VOICE)
        save_profile(self._paths, profile)
        self.load()
        return say.LEARNED_OWN if name == ME else say.LEARNED_OTHER.format(name=name)

    def _first_state(self) -> _Enrolled | Speaker:
        """Speech that comes while the model loads waits for it."""
        with self._loading:
            if self._state is None:
                self.load()
            return self._state or Speaker.UNSURE

    def _read(self) -> _Enrolled | Speaker:
        profiles, unreadable = load_profiles(self._paths)
        if not profiles and not unreadable:
            return Speaker.UNENROLLED
        damage = say.UNREADABLE.format(file=unreadable[0]) if unreadable else ""
        if not any(profile.name == ME for profile in profiles):
            raise Failure(damage or say.OWN_PROFILE_MISSING)
        model = self.model()
        usable = tuple(profile for profile in profiles if profile.model == model.fingerprint)
        if not any(profile.name == ME for profile in usable):
            raise Failure(say.OTHER_MODEL)
        self._report_once(damage)
        return _Enrolled(model, usable)

    def model(self) -> SpeakerModel:
        """Fetched and loaded on first use."""
        with self._loading:
            name = self._model_name
            if name not in self._loaded:
                self._loaded = {name: SpeakerModel(self._models.speaker(name), self._models.derived)}
            return self._loaded[name]

    def _disable(self, failure: Failure) -> None:
        log.warning("No voice can be recognised", exc_info=failure)
        with self._loading:
            self._state = Speaker.UNSURE
            self._post(EnrolmentChanged("broken"))
            self._report_once(say.CONSENT_TYPED.format(failure=failure))

    def _report_once(self, problem: str) -> None:
        if problem and problem != self._last_problem:
            self._post(Problem(problem))
        self._last_problem = problem


def _is_the_person(profile: VoiceProfile, known: VoiceProfile) -> bool:
    """Enrolled under another name, the person's own voice would be ignored."""
    if known.name != ME or known.model != profile.model:
        return False
    # Two centres of one voice agree far better than any excerpt does with either.
    return float(np.dot(profile.centre, known.centre)) > (1 + known.thresholds[-1].same) / 2
