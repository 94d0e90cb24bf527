"""What passes between the listener and the process that owns the streams, besides the mixer's orders and marks."""

from dataclasses import dataclass

NO_PORTAUDIO = "PortAudio is not installed"


@dataclass(frozen=True, slots=True)
class Plan:
    """The first message. A device's name is PortAudio's, or None for its default."""

    listen: bool
    microphone: str | None
    microphone_rate_hz: int
    play: bool
    output: str | None
    output_rests: bool


@dataclass(frozen=True, slots=True)
class Opened:
    """The first reply. A stream that was asked for is running, unless there is an error for it."""

    microphone_error: str = ""
    output_error: str = ""


@dataclass(frozen=True, slots=True)
class Exchanged:
    """What was played since the last of these, and what was heard. Both are float32 samples."""

    played: bytes
    heard: bytes
    silence: int = 0  # samples of it, played after `played`
