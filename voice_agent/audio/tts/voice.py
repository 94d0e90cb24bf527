"""Text to sound: a Piper voice, or the system's own. Either yields a sentence in parts, the first of them soon."""

import re
import subprocess
import sys
import tempfile
import wave
from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np
import soxr

from voice_agent.audio.io.recordings import from_pcm
from voice_agent.domain.audio import PLAY_RATE, Samples
from voice_agent.domain.failure import Failure
from voice_agent.english.sentences import about_speech_models as say
from voice_agent.storage.models import ModelStore

SYSTEM = "system"
PEAK = 0.7  # leaves room for a cue on top
SILENT = 0.01  # of the peak
MARGIN = PLAY_RATE // 50  # kept around the words, for soft first and last sounds
CLAUSE_GAP = PLAY_RATE // 8
WORDS_PER_MINUTE = 175
SYSTEM_TIMEOUT_S = 20

# The wait for a part grows with its length. Each may be longer than the last, which plays while it is made.
FIRST_PART_CHARS, SHORTEST_PART_CHARS, LONGEST_PART_CHARS = 24, 10, 280
CLAUSE_END = re.compile(r"(?<=[,;:.!?—–])\s+")
PHRASE_START = re.compile(
    r"\s+(?=(?:and|but|or|so|because|which|that|when|while|if|after|before"
    r"|with|without|to|in|into|for|from|on|at|by|as|about)\s)"
)
LOOK_BEYOND = len("because ")  # a pause is known by the word after it
WORD_START = re.compile(r"\s+")


class Voice(ABC):
    def synthesise(self, text: str, rate: float = 1.0) -> Iterator[Samples]:
        """Parts at PLAY_RATE, with no silence before the first or after the last. None if nothing is pronounceable."""
        gap = 0
        for part in parts(text):
            samples, sample_rate = self._render(part, rate)
            if samples.any():
                spoken = _trim(soxr.resample(samples, sample_rate, PLAY_RATE))
                yield np.concatenate([np.zeros(gap, np.float32), spoken])
                gap = 0 if part[-1].isalnum() else round(CLAUSE_GAP / rate)

    @abstractmethod
    def _render(self, text: str, rate: float) -> tuple[Samples, int]:
        """The sound, and its sample rate."""


class SystemVoice(Voice):
    """macOS `say`, or espeak-ng. It renders to a file, so that it is ducked, cut and echo-cancelled like Piper."""

    def _render(self, text: str, rate: float) -> tuple[Samples, int]:
        with tempfile.TemporaryDirectory() as folder:
            file = f"{folder}/speech.wav"
            command = system_voice_command(sys.platform, file, round(WORDS_PER_MINUTE * rate))
            try:
                subprocess.run(command, input=text.encode(), capture_output=True, check=True, timeout=SYSTEM_TIMEOUT_S)
                with wave.open(file) as sound:
                    return from_pcm(sound.readframes(sound.getnframes())), sound.getframerate()
            except (OSError, subprocess.SubprocessError, wave.Error, EOFError) as error:
                raise Failure(say.SYSTEM_VOICE_BROKEN.format(program=command[0])) from error


def system_voice_command(platform: str, file: str, words_per_minute: int) -> list[str]:
    """The text goes to standard input, where it cannot be taken for an option."""
    if platform == "darwin":
        formats = ["--file-format=WAVE", "--data-format=LEI16@22050"]
        return ["say", "-f", "-", "-r", str(words_per_minute), "-o", file, *formats]
    return ["espeak-ng", "--stdin", "-v", "en-us", "-s", str(words_per_minute), "-w", file]


def load_voice(models: ModelStore, name: str) -> Voice:
    """Downloads the voice if needed, and has it say a word, so that it is known to work and is warm."""
    try:
        voice: Voice = SystemVoice()
        if name != SYSTEM:
            from voice_agent.audio.tts.piper_voice import Piper

            voice = Piper(models.voice(name), models.derived)
        list(voice.synthesise("Hello."))
    except Failure:
        raise
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise Failure(say.VOICE_DAMAGED.format(name=name)) from error
    return voice


def parts(text: str) -> Iterator[str]:
    """Parts to synthesise one by one, split where a speaker would pause. Only those with something to say."""
    # Both Piper and `say` take what is in double brackets as instructions.
    text = " ".join("".join(c if c.isprintable() and c not in "[]" else " " for c in text).split())
    start, limit = 0, FIRST_PART_CHARS
    while start < len(text):
        end = len(text) if len(text) - start <= limit + SHORTEST_PART_CHARS else _pause(text, start, start + limit)
        if any(map(str.isalnum, part := text[start:end].strip())):
            yield part
        start, limit = end, min(3 * limit, LONGEST_PART_CHARS)


def _pause(text: str, start: int, limit: int) -> int:
    for boundary in (CLAUSE_END, PHRASE_START, WORD_START):
        ends = (found.end() for found in boundary.finditer(text, start + SHORTEST_PART_CHARS, limit + LOOK_BEYOND))
        if end := max((end for end in ends if end <= limit), default=0):
            return end
    return limit


def _trim(samples: Samples) -> Samples:
    peak = float(np.abs(samples).max())
    audible = np.flatnonzero(np.abs(samples) > SILENT * peak)
    return samples[max(0, audible[0] - MARGIN) : audible[-1] + MARGIN] * np.float32(PEAK / peak)
