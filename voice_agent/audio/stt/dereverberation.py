"""Speech as if it had been said close to the microphone: without the room's reverberation, and at a usual level.

A room's late echoes are delayed copies of what was just heard, so in each band they can be predicted from the last
few frames and taken away. This is one round of weighted prediction error (WPE).
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from voice_agent.domain.audio import Samples

Spectra = NDArray[np.complex64]  # bands x frames

WINDOW = 1024  # samples
OVERLAP = 4
HOP = WINDOW // OVERLAP
TAPER = np.hanning(WINDOW + 1)[:-1].astype(np.float32)
BANDS = 384  # up to 6 kHz; rooms hardly ring above it
BANDS_AT_ONCE = 8  # all at once would take 150 MB
DIRECT_FRAMES = 2  # what repeats sooner than this is the voice itself
RINGING_FRAMES = 25
FEWEST_FRAMES = 3 * RINGING_FRAMES  # with less to learn from, the prediction would take the speech away too
NEIGHBOURS = 5  # bands that share an estimate of the speech's power
QUIETEST_POWER = 1e-3
DAMPING = 1e-4
USUAL_LEVEL = 0.14  # root mean square
MAX_GAIN = 100


def dereverberate(samples: Samples) -> Samples:
    if len(samples) >= FEWEST_FRAMES * HOP:
        spectra = _spectra(samples)
        power = _speech_power(spectra)
        for start in range(0, BANDS, BANDS_AT_ONCE):
            bands = slice(start, start + BANDS_AT_ONCE)
            spectra[bands] -= _late_echoes(spectra[bands], power[bands])
        samples = _samples(spectra)[: len(samples)]
    return samples * np.float32(USUAL_LEVEL / max(np.sqrt(np.mean(samples**2)), USUAL_LEVEL / MAX_GAIN))


def _speech_power(spectra: Spectra) -> NDArray[np.float32]:
    power = np.pad(np.abs(spectra) ** 2, [(NEIGHBOURS // 2,) * 2, (0, 0)], mode="edge")
    power = sliding_window_view(power, NEIGHBOURS, axis=0).mean(axis=2)
    return np.asarray(np.maximum(power, QUIETEST_POWER * power.mean(axis=1, keepdims=True) + 1e-12), np.float32)


def _late_echoes(heard: Spectra, power: NDArray[np.float32]) -> Spectra:
    """Quiet frames weigh the most in the fit, since what is left in them is echo."""
    delayed = np.pad(heard, [(0, 0), (DIRECT_FRAMES + RINGING_FRAMES - 1, 0)])
    past = np.ascontiguousarray(sliding_window_view(delayed, heard.shape[1], axis=1)[:, :RINGING_FRAMES])
    weighted = past.conj() * (1 / power)[:, None]
    covariance = weighted @ past.mT
    damping = DAMPING * np.linalg.trace(covariance).real / RINGING_FRAMES + 1e-6
    covariance += damping[:, None, None] * np.eye(RINGING_FRAMES, dtype=np.float32)
    filters = np.linalg.solve(covariance, weighted @ heard[:, :, None])
    return np.asarray((filters.mT @ past)[:, 0], np.complex64)


def _spectra(samples: Samples) -> Spectra:
    frames = sliding_window_view(np.pad(samples, WINDOW), WINDOW)[::HOP]
    return np.ascontiguousarray(np.fft.rfft(frames * TAPER).T, np.complex64)


def _samples(spectra: Spectra) -> Samples:
    frames = (np.fft.irfft(spectra.T) * TAPER).reshape(-1, OVERLAP, HOP)
    hops = np.zeros((len(frames) + OVERLAP, HOP), np.float32)
    for part in range(OVERLAP):
        hops[part : part + len(frames)] += frames[:, part]
    return hops.ravel()[WINDOW:] * np.float32(HOP / (TAPER @ TAPER))
