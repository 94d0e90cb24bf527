"""Where speech begins, pauses and ends. Pure: it sees two numbers a frame, and counts time in frames.

Silero says whether a sound is a voice, but it is late at both edges, so loudness says exactly when. A rise in
loudness that Silero has yet to judge holds back an ending or a silence, which could otherwise cut someone off.
"""

import math
from collections import deque
from dataclasses import dataclass

from voice_agent.audio.vad.activity import FRAME_S, POSSIBLE_ONSET
from voice_agent.domain.settings import Pauses

SURE_ONSET = 0.5
FAINT_ONSET = 0.3  # counts when two frames in a row reach it
STILL_SPEECH = 0.3

FLOOR_FRAMES = 64
PEAK_FALL_DB = 0.25  # a frame, so that a shout does not make the words after it count as silence
AS_LOUD_DB = 10
BELOW_PEAK_DB = 35
ABOVE_FLOOR_DB = 3
RISE_DB = 8
STILL_SOUNDS_DB = 8
HIDES_A_TAIL_DB = 30
STANDS_OUT_DB = 15
TRUST_FRAMES = 32  # how long loudness may stand in for Silero

PAUSE_FRAMES = 3
HIDDEN_TAIL_FRAMES = 10
TAIL_FRAMES = 12  # the longest that a last sound, such as the hiss of "yes", outlasts Silero's verdict
PATIENCE_FRAMES = 4
DOUBT_FRAMES = 5  # how long Silero gets to confirm a rise
MAX_HOLD_FRAMES = 8  # constant clatter must not delay an ending for ever


@dataclass(frozen=True, slots=True)
class Began:
    frame: int
    gap_s: float


@dataclass(frozen=True, slots=True)
class Paused:
    """Perhaps the end. Resumed or Ended follows."""


@dataclass(frozen=True, slots=True)
class Resumed:
    pass


@dataclass(frozen=True, slots=True)
class Ended:
    pass


@dataclass(frozen=True, slots=True)
class StayedQuiet:
    seconds: float


Mark = Began | Paused | Resumed | Ended | StayedQuiet


class Endpoints:
    def __init__(self, pauses: Pauses) -> None:
        self.pauses = pauses
        self._frames = 0
        self._levels: deque[float] = deque(maxlen=FLOOR_FRAMES)
        self._peak_db = -math.inf
        self._last_probability = 0.0
        self._standing_out_db = math.inf  # from the quiet before this utterance, whose echoes then fill the pauses
        self._hinted_at: int | None = None
        self._trusted_until = 0
        self._rose_at: int | None = None
        self._speech_until = 0
        self._sound_until = 0  # with its tail. Only a patient ending waits for that, but every breath gap does
        self._state: type[Began | Paused | Ended] = Ended
        self._silences_due: list[float] = []

    @property
    def in_speech(self) -> bool:
        return self._state is Began and self._speech_until == self._frames

    def step(self, probability: float, level_db: float, patient: bool = False, ours: bool = False) -> list[Mark]:
        """`patient` asks for a little more silence than usual before an ending. `ours` says that this is our echo."""
        self._frames += 1
        self._levels.append(level_db)
        self._note_rise(probability, level_db)
        self._note_tail(level_db)
        if self._state is Ended:
            self._note_hint(probability, level_db)
        speech = self._is_speech(probability, level_db)
        if speech and probability >= (STILL_SPEECH if self._trusted_until else SURE_ONSET):
            self._trusted_until = self._frames + TRUST_FRAMES
        self._last_probability = probability
        self._peak_db = max(self._peak_db - PEAK_FALL_DB, level_db if speech else -math.inf)
        return self._speech() if speech else self._quiet(patient, ours)

    def finish(self) -> list[Mark]:
        """The input is over, so the silence lasts for ever."""
        marks: list[Mark] = [Paused()] if self._state is Began else []
        if self._state is not Ended:
            marks.append(self._end())
        due, self._silences_due = self._silences_due, []
        return marks + [StayedQuiet(seconds) for seconds in due]

    def _is_speech(self, probability: float, level_db: float) -> bool:
        audible = level_db > min(self._levels) + ABOVE_FLOOR_DB or len(self._levels) < FLOOR_FRAMES
        if self._state is not Ended:
            # In a reverberant room, Silero's probability can drop in mid-sentence at a steady level.
            as_loud = level_db > self._peak_db - AS_LOUD_DB
            unbroken = self._speech_until == self._frames - 1 and self._frames <= self._trusted_until
            if as_loud and unbroken and level_db > self._standing_out_db:
                return True
            enough = POSSIBLE_ONSET if as_loud else STILL_SPEECH
            return probability >= enough and audible and level_db > self._peak_db - BELOW_PEAK_DB
        # Silero's probability stays high for a while after an utterance, so a new one needs a rise as well.
        lingering = self._rose_at is None and self._frames - self._speech_until < FLOOR_FRAMES // 4
        sure = probability >= SURE_ONSET or min(probability, self._last_probability) >= FAINT_ONSET
        return sure and audible and not (lingering and self._speech_until)

    def _note_rise(self, probability: float, level_db: float) -> None:
        before = [self._levels[-back] for back in range(2, min(5, len(self._levels) + 1))]
        louder = level_db > min(before, default=level_db) + RISE_DB and level_db > self._peak_db - BELOW_PEAK_DB - 10
        likelier = probability >= POSSIBLE_ONSET and probability > self._last_probability + 0.02
        if self._rose_at is not None and self._frames - self._rose_at > DOUBT_FRAMES:
            self._rose_at = None
        if self._rose_at is None and (louder or likelier):
            self._rose_at = self._frames - 1

    def _note_tail(self, level_db: float) -> None:
        """Noise hides a word's faint ending, so there we assume one."""
        floor_db, after = min(self._levels), self._frames - self._speech_until
        heard = after <= TAIL_FRAMES and level_db > floor_db + STILL_SOUNDS_DB
        hidden = after <= HIDDEN_TAIL_FRAMES and self._peak_db < floor_db + HIDES_A_TAIL_DB
        if self._speech_until and (heard or hidden):
            self._sound_until = self._frames

    def _note_hint(self, probability: float, level_db: float) -> None:
        """Silero can take half a second to be sure of a far voice. Note the first rise that may be its onset."""
        self._standing_out_db = min(self._levels) + STANDS_OUT_DB
        stale = self._hinted_at is not None and self._frames - self._hinted_at > TRUST_FRAMES
        if stale or level_db <= self._standing_out_db:
            self._hinted_at = None
        elif self._hinted_at is None and probability >= POSSIBLE_ONSET and self._rose_at is not None:
            self._hinted_at = self._rose_at

    def _speech(self) -> list[Mark]:
        marks: list[Mark] = [Resumed()] if self._state is Paused else []
        if self._state is Ended:
            onset = min(each for each in (self._hinted_at, self._rose_at, self._frames - 1) if each is not None)
            marks = [Began(onset, max(0, onset - self._sound_until) * FRAME_S)]
        self._state, self._rose_at, self._silences_due = Began, None, []
        self._speech_until = self._sound_until = self._frames
        return marks

    def _quiet(self, patient: bool, ours: bool) -> list[Mark]:
        marks: list[Mark] = []
        if self._state is Began and self._frames - self._speech_until >= PAUSE_FRAMES:
            self._state = Paused
            marks.append(Paused())
        tail_until = 0 if ours else self._sound_until  # a "stop" must not wait for our own voice to die away
        word_until = max(self._speech_until + PATIENCE_FRAMES, tail_until) if patient else self._speech_until
        # An ending that already waits for a tail waits only half as long for a rise.
        hold = MAX_HOLD_FRAMES // 2 if word_until > self._speech_until + PATIENCE_FRAMES else MAX_HOLD_FRAMES
        if self._state is Paused and self._quiet_for(self.pauses.end_of_speech_s, word_until, hold):
            marks.append(self._end())
        while self._silences_due and self._quiet_for(self._silences_due[0], since=self._sound_until):
            marks.append(StayedQuiet(self._silences_due.pop(0)))
        return marks

    def _quiet_for(self, seconds: float, since: int, hold: int = MAX_HOLD_FRAMES) -> bool:
        overdue = self._frames - since - math.ceil(seconds / FRAME_S)
        return overdue >= (0 if self._rose_at is None else hold)

    def _end(self) -> Ended:
        pauses = self.pauses
        self._state, self._peak_db, self._hinted_at, self._trusted_until = Ended, -math.inf, None, 0
        self._silences_due = sorted({pauses.breath_gap_s, pauses.destructive_breath_gap_s, pauses.continuation_s})
        return Ended()
