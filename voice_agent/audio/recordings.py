"""Audio from files and pipes, as the samples that the ears take."""

import wave
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from voice_agent.domain.failure import Failure
from voice_agent.domain.protocols import SAMPLE_RATE, Samples

FULL_SCALE = 32768


def read_recording(path: Path) -> Samples:
    """Any common format, rate and channel count."""
    return np.concatenate([np.zeros(0, np.float32), *stream_recording(path)])


def stream_recording(path: Path) -> Iterator[Samples]:
    """The same, a piece at a time, so that a long recording takes no more memory than a short one."""
    import av  # slow to import, and live listening never needs it

    resampler = av.AudioResampler(format="s16", layout="mono", rate=SAMPLE_RATE)
    try:
        # Given a name, FFmpeg would take "http:..." for an address, and a playlist could name more of them.
        with path.open("rb") as file, av.open(file, "r", options={"protocol_whitelist": "none"}) as container:
            if not container.streams.audio:
                raise Failure(f"{path} holds no audio.")
            for frame in chain(container.decode(audio=0), [None]):
                for piece in resampler.resample(frame):
                    yield from_pcm(piece.to_ndarray().tobytes())
    except (av.FFmpegError, ValueError) as error:
        raise Failure(f"{path} is not a recording that I can read; try WAV, FLAC, MP3 or M4A.") from error
    except OSError as error:
        raise Failure(f"I couldn't read {path}: {error.strerror}.") from error


def from_pcm(pcm: bytes) -> Samples:
    return np.frombuffer(pcm, "<i2").astype(np.float32) / np.float32(FULL_SCALE)


def to_pcm(samples: Samples) -> bytes:
    """Signed 16-bit, little-endian."""
    return np.clip(np.rint(samples * FULL_SCALE), -FULL_SCALE, FULL_SCALE - 1).astype("<i2").tobytes()


def write_recording(path: Path, samples: Samples) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes(to_pcm(samples))
