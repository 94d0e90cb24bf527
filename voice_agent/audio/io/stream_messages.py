"""What passes between the listener and the process that owns the streams, besides the mixer's orders and marks."""

from dataclasses import dataclass, field

NO_PORTAUDIO = "PortAudio is not installed"


@dataclass(frozen=True, slots=True)
class StreamTarget:
    """How to reach a microphone and an output. A name is PortAudio's, or None for its default device."""

    microphone_buffer_s: float
    microphone: str | None = None
    output: str | None = None
    pinned_output: str | None = None  # a PulseAudio sink to play on without PortAudio
    output_rests: bool = False  # whether the output stream should be stopped while there is nothing to play
    environment: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class StreamPlan:
    """The first message."""

    listen: bool
    play: bool
    route: StreamTarget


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
