"""What a person is told once: where their words go, and that every voice counts until they enrol."""

import hashlib

from voice_agent.domain.events import EnrolmentChanged, Event, LlmChanged
from voice_agent.storage.paths import Paths
from voice_agent.storage.told import first_time

EVERY_VOICE_COUNTS = "Until I know your voice, anyone's counts. To teach me, say: calibrate my voice."


def introduction(paths: Paths, event: Event) -> str | None:
    match event:
        case EnrolmentChanged(status="nobody") if first_time(paths, "enrolment"):
            return EVERY_VOICE_COUNTS
        case LlmChanged(available=True, label=label) if first_time(paths, hashlib.sha256(label.encode()).hexdigest()):
            return f"Your questions and drafts go to {label}."
    return None
