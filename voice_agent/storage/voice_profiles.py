"""Enrolled voices: one private file for each person, microphone and speaker model. They hold no audio."""

import hashlib
import json
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from voice_agent.domain.failure import Failure
from voice_agent.english.sentences import about_voices as say
from voice_agent.storage.paths import Paths, write_private

ME = "me"
Positive = Annotated[float, Field(gt=0)]


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


class Thresholds(_Stored):
    """For this much speech: a similarity above `same` is the person, and one below `different` is not."""

    seconds: Positive
    same: float
    different: float
    spread: Positive  # of impostors' similarities: the unit for any allowance


class VoiceProfile(_Stored):
    version: Literal[1] = 1
    name: str
    microphone: str
    model: str  # a fingerprint of the file, since vectors from two models cannot be compared
    speech_s: float
    pitch_hz: Positive
    pitch_spread_octaves: Positive
    thresholds: Annotated[tuple[Thresholds, ...], Field(min_length=1)]  # shortest first
    centre: tuple[float, ...]


def load_profiles(paths: Paths) -> tuple[list[VoiceProfile], list[Path]]:
    """The profiles, and the files that could not be read as one."""
    profiles, unreadable = [], []
    for file in sorted(_folder(paths).glob("*.json")):
        try:
            profiles.append(VoiceProfile.model_validate_json(file.read_bytes()))
        except (OSError, ValidationError):
            unreadable.append(file)
    return profiles, unreadable


def save_profile(paths: Paths, profile: VoiceProfile) -> None:
    identity = json.dumps([profile.name, profile.microphone, profile.model])
    file = _folder(paths) / f"{hashlib.sha256(identity.encode()).hexdigest()[:16]}.json"
    try:
        write_private(file, profile.model_dump_json())
    except OSError as error:
        raise Failure(say.SAVE_FAILED.format(folder=file.parent, reason=error.strerror)) from error


def _folder(paths: Paths) -> Path:
    return paths.state / "voice_profiles"
