"""Finds the speech in a recording, and its pitch, so that silence and clatter count neither as voice nor as length."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voice_agent.domain.audio import SAMPLE_RATE, Samples

HOP = SAMPLE_RATE // 50
WINDOW = 2 * HOP
FFT_SIZE = 1024  # past the window plus the longest period, so that the correlation does not wrap
LOWEST_HZ, HIGHEST_HZ = 60, 450
BAND_HZ = (70, 1500)  # where a voice's harmonics stand out from hum and hiss
VOICED_CORRELATION = 0.6
OCTAVE_PREFERENCE = 0.1  # twice the period correlates as well as the period itself
RANGE_DB = 25  # voiced sound further below the loudest is the room, not the speaker
SILENT_RMS = 1e-4
CONSONANTS_S = 0.12  # unvoiced sound this close to a vowel belongs to the word


@dataclass(frozen=True, slots=True)
class Speech:
    samples: Samples  # with the pauses cut out
    pitches_hz: Samples  # one for each HOP of samples; NaN where there is none

    @property
    def seconds(self) -> float:
        return len(self.samples) / SAMPLE_RATE

    @property
    def pitch_hz(self) -> float | None:
        voiced = self.pitches_hz[~np.isnan(self.pitches_hz)]
        return float(np.median(voiced)) if len(voiced) else None


def find_speech(samples: Samples, margin_s: float = CONSONANTS_S) -> Speech:
    hops = len(samples) // HOP
    if hops < 2:
        return Speech(samples[:0], samples[:0])
    samples = np.nan_to_num(samples[: hops * HOP], posinf=0, neginf=0)
    pitches = _track_pitch(samples)
    margin = round(margin_s * SAMPLE_RATE / HOP)
    near_vowel = sliding_window_view(np.pad(~np.isnan(pitches), margin), 2 * margin + 1).any(axis=1)
    return Speech(samples.reshape(hops, HOP)[near_vowel].ravel(), pitches[near_vowel])


def _track_pitch(samples: Samples) -> Samples:
    """By autocorrelation, corrected for the window's own."""
    taper = np.hanning(WINDOW).astype(np.float32)
    frames = sliding_window_view(np.pad(samples, HOP // 2), WINDOW)[::HOP]
    power = np.abs(np.fft.rfft((frames - frames.mean(axis=1, keepdims=True)) * taper, FFT_SIZE)) ** 2
    frequencies = np.fft.rfftfreq(FFT_SIZE, 1 / SAMPLE_RATE)
    power[:, (frequencies < BAND_HZ[0]) | (frequencies > BAND_HZ[1])] = 0
    correlation = np.fft.irfft(power)
    energy = correlation[:, 0]
    of_taper = np.fft.irfft(np.abs(np.fft.rfft(taper, FFT_SIZE)) ** 2)
    periods = np.arange(SAMPLE_RATE // HIGHEST_HZ, SAMPLE_RATE // LOWEST_HZ)
    strength = correlation[:, periods] / (energy[:, None] + 1e-20) * (of_taper[0] / of_taper[periods])
    best = np.argmax(strength - OCTAVE_PREFERENCE * np.log2(periods), axis=1)
    voiced = (strength[np.arange(len(best)), best] > VOICED_CORRELATION) & (energy > SILENT_RMS**2 * of_taper[0])
    voiced &= np.pad(voiced[1:], (0, 1)) | np.pad(voiced[:-1], (1, 0))  # a lone frame is a clink
    if voiced.any():
        voiced &= energy > np.percentile(energy[voiced], 95) * 10 ** (-RANGE_DB / 10)
    return np.where(voiced, SAMPLE_RATE / periods[best], np.nan).astype(np.float32)
