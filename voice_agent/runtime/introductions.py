"""What a person is told once: where their words go, and that every voice counts until they enrol."""

import hashlib

from voice_agent.domain.events import EnrolmentChanged, Event, LlmChanged, MicrophoneChanged
from voice_agent.english.sentences.about_listener import EVERY_VOICE_COUNTS, WHERE_WORDS_GO
from voice_agent.storage.paths import Paths
from voice_agent.storage.shown_notices import first_time


class Introductions:
    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self._nobody_enrolled = self._can_hear = False

    def due_after(self, event: Event) -> str | None:
        match event:
            case LlmChanged(available=True, label=label):
                is_news = first_time(self._paths, hashlib.sha256(label.encode()).hexdigest())
                return WHERE_WORDS_GO.format(model=label) if is_news else None
            case EnrolmentChanged(status=status):
                self._nobody_enrolled = status == "nobody"
            case MicrophoneChanged(name=name):
                self._can_hear = name is not None
            case _:
                return None
        anyone_counts = self._nobody_enrolled and self._can_hear
        return EVERY_VOICE_COUNTS if anyone_counts and first_time(self._paths, "enrolment") else None
