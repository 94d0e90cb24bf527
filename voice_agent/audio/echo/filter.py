"""Takes a loudspeaker's echo out of the microphone, a frame at a time, and says what each frame contained.

WebRTC's canceller works from the first word and on any loudspeaker, but takes most of an overlapping voice along with
the echo. So wherever someone else can be heard, the gentler linear canceller's result is used in its place.
"""

from collections import deque
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray
from pywebrtc_audio import EchoCanceller

from voice_agent.audio.echo.linear import LinearCanceller
from voice_agent.audio.echo.model import BAND_OF_BIN, BANDS, FRAME, SPECTRUM_WINDOW, TAPER, EchoModel, Powers, in_bands
from voice_agent.audio.echo.path import LONGEST_DELAY
from voice_agent.domain.audio import SAMPLE_RATE, Samples

Spectra = NDArray[np.complex128]

LOOK_AHEAD = SPECTRUM_WINDOW - FRAME
WEBRTC_DELAY = 128
OVERLAP_GAIN = float(TAPER @ TAPER) / FRAME

LOUDER = 4  # than expected, in power: someone else is making a sound
BANDS_LOUDER, FRAMES_LOUDER = 4, 3  # a cue's pure note, or a brief fluctuation, can be louder in fewer
HOLD_FRAMES = 25  # the quiet parts of a word hide under the echo
FRAMES_TO_LEARN = 80  # from the first echo; until then, every sound may be echo
ECHO_ARRIVES = 10  # times the room's noise
SUBTRACTED, LEAST_SURVIVING = 0.98, 0.25  # shares of what was heard, and of the echo at any slip of its delay
RESIDUAL_MARGIN, RESIDUAL_FADE, WORST_RESIDUAL = 4, 0.997, 4.0  # so it counts only after long, good subtraction
RESIDUAL_DELAY_FRAMES = 20
AUDIBLE_RESIDUAL = 50  # times the noise
LEAK_SMOOTHING = 0.98
HARMLESS_LEAK, LEAST_GAIN = 0.05, 0.1  # a faint echo costs fewer words than the gaps left by removing it


class Content(IntEnum):
    NO_ECHO = 0
    ECHO = 1
    ECHO_AND_MORE = 2


class EchoFilter:
    """What comes out is LOOK_AHEAD behind what goes in."""

    def __init__(self) -> None:
        self._webrtc, self._linear, self._model = EchoCanceller(SAMPLE_RATE), LinearCanceller(), EchoModel()
        self._recent = np.zeros((4, SPECTRUM_WINDOW), np.float32)  # played, heard, and what each canceller left
        self._unfinished = np.zeros(LOOK_AHEAD)
        self._echo_before_and_after = np.full((2, BANDS), 1e-3)  # smoothed, around the linear canceller
        self._louder: deque[bool] = deque([False], maxlen=FRAMES_LOUDER)
        self._residuals: deque[float] = deque()
        self._worst_residual = WORST_RESIDUAL
        self._hold = 0
        self._frames_to_learn, self._echo_arrived = LONGEST_DELAY // FRAME + FRAMES_TO_LEARN, False

    def resume(self, heard_before: Samples) -> None:
        self._model.measure_noise(heard_before)

    def filter(self, heard: Samples, played: Samples) -> tuple[Samples, Content]:
        newest = [played, heard, self._linear.subtract(heard, played), self._webrtc.process(heard, played)]
        self._recent = np.hstack([self._recent[:, FRAME:], newest])
        windows = self._recent.copy()
        windows[-1] = np.roll(windows[-1], -WEBRTC_DELAY)
        windows[-1, -WEBRTC_DELAY:] = 0
        spectra = np.fft.rfft(windows * TAPER)
        powers = spectra.real**2 + spectra.imag**2
        self._model.take(powers[0], round(self._linear.jumped / FRAME))
        echo = self._model.expect()
        content = self._judge(*in_bands(powers[1:3]))
        if content is Content.ECHO:
            self._echo_before_and_after = LEAK_SMOOTHING * self._echo_before_and_after + in_bands(powers[1:3])
        cleaned = spectra[1] if content is Content.NO_ECHO else self._without_echo(spectra, powers, echo)
        window = np.fft.irfft(cleaned) * TAPER / OVERLAP_GAIN
        window[:LOOK_AHEAD] += self._unfinished
        self._unfinished = window[FRAME:]
        return window[:FRAME].astype(np.float32), content

    def _judge(self, heard: Powers, left: Powers) -> Content:
        """A person is louder than the echo could be, even if its delay has just slipped, or survives its removal."""
        echoes, noise = self._model.expect_at_other_delays(), self._model.noise
        bands_louder = np.count_nonzero(np.minimum(heard, left) > LOUDER * (echoes + noise), axis=1)
        learning = self._still_learning(heard)
        survives = self._survives(heard, left, echoes)
        self._louder.append((bands_louder.min() >= BANDS_LOUDER or survives) and not learning)
        self._hold = HOLD_FRAMES if all(self._louder) else max(0, self._hold - 1)
        plausible = echoes[len(echoes) // 2] if self._louder[-1] or self._hold else echoes.max(axis=0)
        self._model.learn(heard, None if learning else LOUDER * (plausible + noise))
        if not (echoes > noise).any():
            return Content.NO_ECHO
        return Content.ECHO_AND_MORE if self._hold else Content.ECHO

    def _survives(self, heard: Powers, left: Powers, echoes: Powers) -> bool:
        """Whether the linear canceller is removing echo, yet its residual is far above its recent worst.

        Removal is judged band by band, because a voice swamps the total but leaves some bands to the echo.
        """
        totals = echoes.sum(axis=1) + AUDIBLE_RESIDUAL * self._model.noise.sum()
        subtracted = np.log(left / heard).mean() < np.log(SUBTRACTED)
        residual = left.sum() / totals[len(totals) // 2] if subtracted else 0
        self._residuals.append(residual)
        if self._hold:
            self._residuals.clear()  # those were the start of a word
        elif len(self._residuals) > RESIDUAL_DELAY_FRAMES:
            lasting = min(self._residuals[age] for age in range(FRAMES_LOUDER))
            self._worst_residual = min(WORST_RESIDUAL, max(lasting, RESIDUAL_FADE * self._worst_residual))
            self._residuals.popleft()
        return residual > max(1, RESIDUAL_MARGIN * self._worst_residual) and left.sum() > LEAST_SURVIVING * totals.max()

    def _still_learning(self, heard: Powers) -> bool:
        if self._frames_to_learn and not self._echo_arrived and heard.sum() > ECHO_ARRIVES * self._model.noise.sum():
            self._frames_to_learn, self._echo_arrived = FRAMES_TO_LEARN, True
        self._frames_to_learn = max(0, self._frames_to_learn - 1)
        return self._frames_to_learn > 0

    def _without_echo(self, spectra: Spectra, powers: Powers, echo: Powers) -> Spectra:
        (_, heard, linear, webrtc), (_, heard_power, linear_power, webrtc_power) = spectra, powers
        linear_helped = (in_bands(linear_power) < LOUDER / 2 * in_bands(heard_power))[BAND_OF_BIN]
        left, power = np.where(linear_helped, linear, heard), np.where(linear_helped, linear_power, heard_power)
        before, after = self._echo_before_and_after
        residue = echo * np.minimum(1, after / before)[BAND_OF_BIN]
        gain = np.maximum(LEAST_GAIN, 1 - np.maximum(0, residue - HARMLESS_LEAK * echo) / (power + 1e-12))
        someone_else = (in_bands(power) > LOUDER * in_bands(residue))[BAND_OF_BIN] | (self._hold > 0)
        cleaned: Spectra = np.where(someone_else | (power * gain**2 < webrtc_power), left * gain, webrtc)
        return cleaned
