"""Keeps us from hearing ourselves: lines up what was played with what was heard, and knows which sounds were ours.

The microphone is touched only while an echo can be in it. With earbuds, or in silence, its samples pass as they are.
"""

import threading

import numpy as np

from voice_agent.audio.echo import path
from voice_agent.audio.echo.filter import LOOK_AHEAD, Content, EchoFilter
from voice_agent.audio.echo.model import FRAME, SPECTRUM_WINDOW
from voice_agent.audio.echo.path import LONGEST_DELAY, WINDOW, EchoPath
from voice_agent.audio.echo.reference import Reference
from voice_agent.audio.echo.words import SpokenWords
from voice_agent.audio.sample_buffer import SampleBuffer
from voice_agent.domain.audio import SAMPLE_RATE, Samples

REMEMBERED = 30 * SAMPLE_RATE
RINGING = int(2.5 * SAMPLE_RATE)  # how long after our last sound a room may still hold it
REPLAYED_WITHIN = 15 * SAMPLE_RATE
LONGEST_COMPARED = 3 * SAMPLE_RATE
NOISE_MEASURED = 2 * SAMPLE_RATE
LONGEST_HELD_BACK = SAMPLE_RATE // 2
WORDS_BEYOND_CHANCE = 5  # nobody says this many of our words along with us
LOUD = 0.2  # of a span's peak


class Echo:
    """The `OwnVoice`. One thread calls `remove`; the rest is safe from any."""

    def __init__(self, *, cancel: bool, suspected: bool) -> None:
        self.cancel = cancel
        self._reference = Reference()
        self._words = SpokenWords()
        self._heard, self._played = SampleBuffer(np.float32, REMEMBERED), SampleBuffer(np.float32, REMEMBERED)
        self._cleaned, self._content = SampleBuffer(np.float32, REMEMBERED), SampleBuffer(np.uint8, REMEMBERED)
        self._wiring: object = None
        self._path = EchoPath(suspected)
        self._filter: EchoFilter | None = None
        self._filtered_to: int | None = None
        self._last_sound = self._last_check = -RINGING
        self._lock = threading.Lock()

    def rewire(self, wiring: object, *, suspected: bool) -> None:
        """What was learnt of the room holds only for the same microphone and output."""
        with self._lock:
            if wiring != self._wiring:
                self._wiring, self._path = wiring, EchoPath(suspected)
                self._filter = self._filtered_to = None

    def played(self, samples: Samples, silence: int = 0) -> None:
        self._reference.add(samples, silence)

    def sentence_began(self, text: str) -> None:
        self._words.began(text, self._heard.end)

    def sentence_ended(self, *, whole: bool) -> None:
        self._words.ended(self._heard.end, whole=whole)

    def remove(self, heard: Samples) -> Samples:
        """Every sample comes back in order, though some only with a later call."""
        with self._lock:
            starts = range(0, len(heard), path.CHECK_EVERY)
            cleaned = np.concatenate([heard[:0], *(self._remove(heard[at : at + path.CHECK_EVERY]) for at in starts)])
            self._cleaned.append(cleaned)
            return cleaned

    def explains(self, start: int, end: int) -> bool:
        if start > self._last_sound + RINGING:
            return False
        content = self._content.span(start, end)
        only_echo = content.max(initial=0) == Content.ECHO
        return bool(only_echo and (content[-1] or 2 * np.count_nonzero(content) > len(content)))

    def said(self, text: str, start: int, end: int) -> bool:
        """People answer in our words ("allow it"), so a few of them are ours only if the sound was ours too."""
        start, end = self._loud_part(max(start, end - REMEMBERED), end)
        if not self._words.include(text, start - REPLAYED_WITHIN, end):
            return False
        at_that_time = self._words.include(text, start - LONGEST_DELAY, end)
        if at_that_time and len(text.split()) >= WORDS_BEYOND_CHANCE and self._words.share_of(start, end) > 0.6:
            return True
        if self._content.span(start, end).any() and not at_that_time:
            return False  # our echo is in the microphone, but it was saying something else
        end = min(end, start + LONGEST_COMPARED)
        played = self._played.span(start - REPLAYED_WITHIN, end)
        cleaned = self._cleaned.span(start, end)
        return end - start >= SPECTRUM_WINDOW and path.likeness(cleaned, played) > path.SAME_SOUND

    def _remove(self, heard: Samples) -> Samples:
        played = self._reference.take(len(heard))
        self._heard.append(heard)
        self._played.append(played)
        start, end = self._content.end, self._heard.end
        if played.any():
            self._last_sound = end
        if end - self._last_sound < RINGING:
            self._check_path(end)
            # A new filter takes every sound for echo while it adapts, so only a sentence starts one, not a cue.
            if self.cancel and self._path.found and (self._filter or self._words.share_of(end - WINDOW, end)):
                return self._filtered()
            if self.cancel and self._may_be_first_echo(start, end, held_back=end - start > len(heard)):
                return heard[:0]
        self._filtered_to = None
        self._content.append(np.zeros(end - start, np.uint8))
        return heard if end - start == len(heard) else self._heard.span(start, end)

    def _may_be_first_echo(self, start: int, end: int, *, held_back: bool) -> bool:
        """A sound as we first speak is held back until we know whose it is, so that no word is taken for echo."""
        if not (self._path.suspected and self._words.share_of(start - LONGEST_DELAY, end)):
            return False
        self._path.suspected = end - start < LONGEST_HELD_BACK
        return self._path.suspected and (held_back or path.ends_above_noise(self._heard.span(end - WINDOW, end)))

    def _check_path(self, end: int) -> None:
        if end - self._last_check >= (path.CHECK_FOUND_EVERY if self._path.found else path.CHECK_EVERY):
            self._last_check = end
            start = end - WINDOW
            self._path.check(self._heard.span(start, end), self._played.span(start - LONGEST_DELAY, end))
            if not self._path.found:
                self._filter = self._filtered_to = None

    def _filtered(self) -> Samples:
        if self._filter is None or self._filtered_to is None:
            # It starts early, to see what caused the echo. What comes out for that part has been handed on already.
            self._filtered_to = self._content.end - SPECTRUM_WINDOW - (0 if self._filter else LONGEST_DELAY)
            self._filter = self._filter or EchoFilter()
            self._filter.resume(self._heard.span(self._filtered_to - NOISE_MEASURED, self._filtered_to))
        start = self._filtered_to
        heard, played = self._heard.span(start, self._heard.end), self._played.span(start, self._heard.end)
        frames = [heard[:0]]
        for at in range(0, len(heard) - FRAME + 1, FRAME):
            frame, content = self._filter.filter(heard[at : at + FRAME], played[at : at + FRAME])
            self._filtered_to = start + at + FRAME
            frames.append(frame[self._content.end - (start + at - LOOK_AHEAD) :])
            self._content.append(np.full(len(frames[-1]), content, np.uint8))
        return np.concatenate(frames)

    def _loud_part(self, start: int, end: int) -> tuple[int, int]:
        """An utterance comes with a margin, which may hold the end of our question."""
        level = np.abs(self._cleaned.span(start, end))
        loud = np.flatnonzero(level > LOUD * level.max(initial=0))
        return (start + int(loud[0]), start + int(loud[-1])) if len(loud) else (start, end)
