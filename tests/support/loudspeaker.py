"""How what we play comes back into the microphone."""

import time
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from tests.support.speech import LJSPEECH, synthesise
from voice_agent.audio.io.mixer import BLOCK
from voice_agent.audio.io.recordings import from_pcm
from voice_agent.domain.audio import PLAY_RATE, SAMPLE_RATE, Samples

STEP = BLOCK * SAMPLE_RATE // PLAY_RATE
ECHO_LENGTH = 2 * SAMPLE_RATE
WAV_HEADER_BYTES = 44


@dataclass(frozen=True)
class Loudspeaker:
    response: Samples  # of the room
    gain_db: float = -6  # of the echo, against what is played
    delay_s: float = 0.1  # through the devices' buffers
    overdrive: float = 0  # 2 is a small speaker turned up too far


class Air:
    """Convolves a block at a time."""

    def __init__(self, loudspeaker: Loudspeaker) -> None:
        response = loudspeaker.response
        response = response[max(0, int(np.abs(response).argmax()) - STEP // 8) :][:ECHO_LENGTH]
        response = np.pad(response, (round(loudspeaker.delay_s * SAMPLE_RATE), 0))
        voice = synthesise("The quick brown fox jumps over the lazy dog.", LJSPEECH)
        size = 1 << (len(voice) + len(response)).bit_length()
        dry = np.fft.rfft(voice, size)
        natural_gain = np.linalg.norm(dry * np.fft.rfft(response, size)) / np.linalg.norm(dry)
        response = np.pad(response, (0, -len(response) % STEP)) * 10 ** (loudspeaker.gain_db / 20) / natural_gain
        self._partitions = np.fft.rfft(response.reshape(-1, STEP), 2 * STEP)
        self._played = np.zeros_like(self._partitions)
        self._tail = np.zeros(STEP)
        self._overdrive = loudspeaker.overdrive or 1e-3

    def carry(self, played: Samples) -> Samples:
        distorted = np.tanh(self._overdrive * played) / self._overdrive
        self._played = np.vstack([np.fft.rfft(distorted, 2 * STEP), self._played[:-1]])
        wet = np.fft.irfft((self._played * self._partitions).sum(axis=0))
        heard, self._tail = wet[:STEP] + self._tail, wet[STEP:]
        return heard.astype(np.float32)


class LiveEcho:
    """The echo of a running listener, from the WAV file that its `--output` is writing."""

    def __init__(self, output: BinaryIO, loudspeaker: Loudspeaker) -> None:
        self._output, self._air = output, Air(loudspeaker)
        self._output.seek(WAV_HEADER_BYTES)
        self._due = np.zeros(0, np.float32)
        self._last_sound = 0.0

    @property
    def quiet_s(self) -> float:
        return time.time() - self._last_sound

    def take(self, count: int) -> Samples:
        while len(self._due) < count:
            if len(played := from_pcm(self._output.read(2 * BLOCK))):
                self._last_sound = time.time()
            block = np.pad(played, (0, BLOCK - len(played))).reshape(STEP, -1).mean(axis=1)
            self._due = np.concatenate([self._due, self._air.carry(block)])
        echo, self._due = np.split(self._due, [count])
        return echo
