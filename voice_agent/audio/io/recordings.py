"""Audio from files and pipes, as mono samples at SAMPLE_RATE."""

import io
import re
import wave
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np

from voice_agent.domain.audio import SAMPLE_RATE, Samples
from voice_agent.domain.failure import Failure
from voice_agent.english.sentences import about_devices

FULL_SCALE = 32768
SIGNATURE_BYTES = 12
# WAV, AIFF, AU, CAF, FLAC, Ogg, WebM, MP3 with a tag, and M4A.
SIGNATURE = re.compile(
    rb"R(IF[FX]|F64)....WAVE|FORM....AIF|\.snd|caff|fLaC|OggS|\x1aE\xdf\xa3|ID3[\2-\4]|....ftyp", re.S
)
# Bare MP3 and AAC frames start with one of these, but so can raw audio.
FRAME_START = re.compile(rb"\xff[\xe2\xe3\xf0-\xf3\xf8-\xfb]")
FRAMES_BYTES, FRAMES_BEYOND_CHANCE = 8192, 4


def read_recording(path: Path) -> Samples:
    """Any common format, rate and channel count."""
    return np.concatenate([np.zeros(0, np.float32), *stream_recording(path)])


def stream_recording(path: Path) -> Iterator[Samples]:
    """The same, a block at a time, so that a long recording takes no more memory than a short one."""
    try:
        with path.open("rb") as file:
            yield from decode(file, about_devices.NOT_A_RECORDING.format(path=path))
    except OSError as error:
        raise Failure(about_devices.READ_FAILED.format(path=path, reason=error.strerror)) from error


def decode(file: io.IOBase, refusal: str, live: bool = False) -> Iterator[Samples]:
    """`live` reads as little ahead as FFmpeg allows, and goes on past the length in a WAV's header."""
    import av  # slow to import, and listening to a microphone never needs it

    # Given a name, FFmpeg would take "http:..." for an address, and a playlist could name more of them.
    options = {"protocol_whitelist": "none"}
    if live:
        options |= {"probesize": "32", "max_probe_packets": "1", "ignore_length": "1"}
    resampler = av.AudioResampler(format="s16", layout="mono", rate=SAMPLE_RATE)
    try:
        with av.open(file, "r", options=options) as container:
            if not container.streams.audio:
                raise Failure(refusal)
            for frame in chain(container.decode(audio=0), [None]):
                for block in resampler.resample(frame):
                    yield from_pcm(block.to_ndarray().tobytes())
    except (av.FFmpegError, ValueError) as error:
        raise Failure(refusal) from error


def is_encoded(peek: Callable[[int], bytes]) -> bool:
    """Whether a stream is a recording in some format, and not raw samples. `peek` gives its first bytes."""
    if not FRAME_START.match(start := peek(SIGNATURE_BYTES)):
        return bool(SIGNATURE.match(start))
    try:
        return (
            len(list(islice(decode(io.BytesIO(peek(FRAMES_BYTES)), ""), FRAMES_BEYOND_CHANCE))) == FRAMES_BEYOND_CHANCE
        )
    except Failure:
        return False


def from_pcm(pcm: bytes) -> Samples:
    return np.frombuffer(pcm, "<i2").astype(np.float32) / np.float32(FULL_SCALE)


def to_pcm(samples: Samples) -> bytes:
    """Signed 16-bit, little-endian."""
    return np.clip(np.rint(samples * FULL_SCALE), -FULL_SCALE, FULL_SCALE - 1).astype("<i2").tobytes()


def write_recording(path: Path, samples: Samples) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes(to_pcm(samples))
