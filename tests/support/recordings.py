"""Folders of real recordings, each with a `manifest.jsonl`, and ways to make them harder: noise and rooms."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from voice_agent.audio.io.recordings import read_recording
from voice_agent.domain.audio import SAMPLE_RATE, Samples

KITCHEN_NOISES = ("dishes", "dishwasher", "running_water")
LEVEL_FRAME = SAMPLE_RATE // 100


@dataclass(frozen=True)
class Recording:
    path: Path
    details: dict[str, Any]  # its line of the manifest: `role`, `pause`, `turns`, `sex`, ...

    @property
    def text(self) -> str:
        return self.details.get("text") or ""

    @property
    def speaker(self) -> str:
        return self.details.get("speaker") or ""

    @property
    def label(self) -> str:
        return self.details.get("label") or ""

    @property
    def seconds(self) -> float:
        return float(self.details["seconds"])

    def samples(self) -> Samples:
        return read_recording(self.path)


def load_manifest(folder: Path) -> list[Recording]:
    manifest = folder / "manifest.jsonl"
    if not manifest.is_file():
        raise SystemExit(f"{manifest} does not exist. --audio takes the folder that holds speech/, words/ and noise/.")
    rows = [json.loads(line) for line in manifest.read_text().splitlines() if line.strip()]
    return [Recording(folder / row["file"], row) for row in rows]


def spread(recordings: list[Recording], count: int | None) -> list[Recording]:
    """At most `count` of them, evenly spaced, so that a quick run still meets every speaker."""
    if count is None or count >= len(recordings):
        return recordings
    return [recordings[index * len(recordings) // count] for index in range(count)]


def kitchen_noise(audio: Path) -> Samples:
    """Dishes, a dishwasher and running water, one after another at the same level."""
    clips = [each.samples() for each in load_manifest(audio / "noise") if each.label in KITCHEN_NOISES]
    return np.concatenate([clip * np.float32(0.02 / rms(clip)) for clip in clips])


def silence(seconds: float) -> Samples:
    return np.zeros(round(seconds * SAMPLE_RATE), np.float32)


def room_tone(seconds: float, seed: int = 0, level: float = 3e-4) -> Samples:
    """The hiss of a quiet room: a real microphone never gives zeros."""
    return np.random.default_rng(seed).normal(0, level, round(seconds * SAMPLE_RATE)).astype(np.float32)


def rms(samples: Samples) -> float:
    return float(np.sqrt(np.mean(np.square(samples)))) if len(samples) else 0.0


def mix_noise(speech: Samples, noise: Samples, snr_db: float, seed: int = 0, margin_s: float = 0) -> Samples:
    """`speech` over a seeded stretch of `noise`, which also runs for `margin_s` before and after it."""
    padded = np.pad(speech, round(margin_s * SAMPLE_RATE))
    start = np.random.default_rng(seed).integers(len(noise))
    stretch = np.take(noise, start + np.arange(len(padded)), mode="wrap")
    return _unclipped(padded + stretch * (rms(speech) / max(rms(stretch), 1e-9) / 10 ** (snr_db / 20)))


def through_room(samples: Samples, impulse_response: Samples, tail_s: float = 0.5) -> Samples:
    """As heard across that room: at the same level and time, with `tail_s` of its reverberation after the end."""
    response = impulse_response[max(0, int(np.abs(impulse_response).argmax()) - SAMPLE_RATE // 1000) :]
    length = len(samples) + round(tail_s * SAMPLE_RATE)
    size = 1 << (length + len(response)).bit_length()
    wet = np.fft.irfft(np.fft.rfft(samples, size) * np.fft.rfft(response, size))[:length].astype(np.float32)
    return _unclipped(wet * (rms(samples) / max(rms(wet[: len(samples)]), 1e-9)))


def trim(samples: Samples, below_peak_db: float = 30) -> Samples:
    """From the first sound to the last, by loudness alone: evals must not time the product with its own detector."""
    frames = samples[: len(samples) // LEVEL_FRAME * LEVEL_FRAME].reshape(-1, LEVEL_FRAME)
    levels = frames.std(axis=1)
    threshold = max(levels.max() / 10 ** (below_peak_db / 20), min(3 * np.percentile(levels, 5), levels.max() / 4))
    loud = np.flatnonzero(levels >= threshold)
    return samples[loud[0] * LEVEL_FRAME : (loud[-1] + 1) * LEVEL_FRAME]


def _unclipped(samples: Samples) -> Samples:
    return (samples / max(1.0, float(np.abs(samples).max()) / 0.99)).astype(np.float32)
