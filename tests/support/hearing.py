"""A real SpeechInput in this process, with nobody enrolled and no voice of our own, fed as fast as it can go."""

import asyncio
import queue
from collections.abc import Sequence
from typing import Any, Self, TypeVar

from tests.support.cache import MODELS
from tests.support.recordings import room_tone
from voice_agent.audio.speech_input import SpeechInput
from voice_agent.audio.stt.segments import Transcription
from voice_agent.domain.audio import OwnVoice, Samples, SpeakerCheck
from voice_agent.domain.events import Event, SpeechEnded, Transcribed
from voice_agent.domain.intents import Speaker
from voice_agent.storage.models import ModelStore
from voice_agent.storage.settings import default_settings

Kind = TypeVar("Kind")
PATIENCE_S = 180


class Anyone:
    def judge(self, speech: Samples) -> Speaker:
        return Speaker.UNENROLLED


class NoEcho:
    def explains(self, start: int, end: int) -> bool:
        return False

    def said(self, text: str, start: int, end: int) -> bool:
        return False


class Hearing:
    def __init__(self, speakers: SpeakerCheck | None = None, own_voice: OwnVoice | None = None, **stt: Any) -> None:
        self.events: list[Event] = []
        self._posted: queue.SimpleQueue[Event] = queue.SimpleQueue()
        self.settings = default_settings(stt={"live_words": False} | stt)
        self.speech_input = SpeechInput(
            self.settings, ModelStore(MODELS), self._posted.put, speakers or Anyone(), own_voice or NoEcho()
        )
        self.speech_input.load()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.speech_input.close()

    def hear(self, *parts: Samples) -> list[Transcribed]:
        """Play these in a quiet room. `events` then holds all that was posted for them."""
        self.events = []
        for samples in (room_tone(0.5), *parts, room_tone(2)):
            self.speech_input.feed(samples)
        return self.collect()

    def collect(self) -> list[Transcribed]:
        """Wait for the transcript of everything that has ended."""
        while not self._posted.empty() or len(self.of(Transcribed)) < len(self.of(SpeechEnded)):
            self.events.append(self._posted.get(timeout=PATIENCE_S))
        return self.of(Transcribed)

    def of(self, kind: type[Kind]) -> list[Kind]:
        return [event for event in self.events if isinstance(event, kind)]

    def settle(self, heard: Sequence[Transcribed]) -> Transcription:
        """Those that have words, as one."""
        return asyncio.run(self.speech_input.settle([each.utterance for each in heard if each.text]))

    def forget(self) -> None:
        self.speech_input.forget([each.utterance for each in self.of(Transcribed)])
