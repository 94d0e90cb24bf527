"""The ports for audio: where samples come from, what turns them into words, and where our speech goes.

The process that owns the sound devices imports this module, so it imports nothing slow.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING, Protocol, TypeAlias

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from voice_agent.domain.intents import Speaker
    from voice_agent.domain.ports import Post

SAMPLE_RATE = 16_000  # of what we hear
PLAY_RATE = 48_000  # of what we play
PIPED = "piped audio"  # standard input and files count as one microphone
Samples: TypeAlias = "NDArray[np.float32]"  # mono, -1 to 1, at SAMPLE_RATE unless stated
Feed = Callable[[Samples], None]  # takes blocks of any length, from one thread at a time; may block
Checkpoint = Callable[[], None]  # raises CancelledError once nobody wants the result


class AudioInput(Protocol):
    is_microphone: bool = False  # if so, voices are enrolled under the name that it posts; if not, under PIPED

    def open(self, feed: Feed, post: "Post") -> None:
        """Called once the models are loaded. From now on, pass samples to `feed` and post `MicrophoneChanged`."""

    async def run(self, in_real_time: Callable[[], bool]) -> None:
        """Return when the input has ended. While `in_real_time()` holds, samples must not run ahead of the clock."""

    def close(self) -> None:
        return


class Purpose(Enum):
    """Why speech is being decoded. A recogniser may use this to trade accuracy for time, or ignore it."""

    LIVE = auto()  # words for the window while the person is still speaking
    FIRST = auto()  # the first transcript of what is clearly speech
    MAYBE_NOISE = auto()  # the first transcript of a word or two, or of a faint sound
    SECOND_OPINION = auto()  # on a word or two that the other recogniser is unsure of
    GARBLED = auto()  # a longer sound that the other recogniser could not make out
    FINAL = auto()  # the text for the draft. Only here and in FINAL_RETRY are alternatives used
    FIRST_RETRY = auto()  # the last result looped or had too few words
    FINAL_RETRY = auto()


@dataclass(frozen=True, slots=True)
class Decoding:
    """One hypothesis. A word or two with no `openings` is never confident on its own, so it cannot consent."""

    text: str
    log_probability: float  # per token
    no_speech: float = 0  # the model's own probability that nobody spoke
    tokens: int = 0
    ran_out: bool = False  # it was still writing when it had used more tokens than anyone could say in the time
    # Read only for MAYBE_NOISE, SECOND_OPINION and GARBLED:
    opening: str = ""  # the first token, in lower case
    openings: Mapping[str, float] = field(default_factory=dict)  # the likeliest first tokens, with probabilities
    sound: float = 0  # the probability that this is a sound, such as a cough, and not speech

    @property
    def words(self) -> list[str]:
        return split_words(self.text)

    def odds_of(self, opening: str) -> float:
        return self.openings.get(opening, 0)


def split_words(text: str) -> list[str]:
    return re.findall(r"[\w']+", text.lower())


class Recogniser(Protocol):
    """Speech to text. Two threads may call it at once. A subclass need only write `decode`."""

    def decode(self, samples: Samples, purpose: Purpose, checkpoint: Checkpoint) -> Sequence[Decoding]:
        """At least one hypothesis, best first. Call `checkpoint` between slow steps."""

    def score(self, samples: Samples, texts: Sequence[str], checkpoint: Checkpoint) -> Sequence[float]:
        """Each text's log probability per token, to break the other recogniser's near ties. By default, no opinion."""
        return [0] * len(texts)

    def warm_up(self) -> None:
        """Do now whatever would make the first `decode` slow."""
        return


class SpeakerCheck(Protocol):
    def judge(self, speech: Samples) -> "Speaker": ...


class OwnVoice(Protocol):
    """Tells the echo of what we played from a person. Positions count the samples of the input."""

    def explains(self, start: int, end: int) -> bool:
        """Whether the sound in this span is no more than what is left of our echo. Cheap enough for every frame."""

    def said(self, text: str, start: int, end: int) -> bool:
        """Whether these words are the ones that we were playing then."""


# Orders for an output, and the marks that it reports back. `speech` identifies a sentence; samples are at PLAY_RATE.


@dataclass(frozen=True, slots=True)
class Say:
    """The next part of a sentence."""

    speech: int
    samples: Samples


@dataclass(frozen=True, slots=True)
class End:
    """The sentence has no more parts."""

    speech: int


@dataclass(frozen=True, slots=True)
class CutPlayback:
    pass


@dataclass(frozen=True, slots=True)
class Lower:
    lowered: bool


@dataclass(frozen=True, slots=True)
class Chime:
    samples: Samples


Order = Say | End | CutPlayback | Lower | Chime


@dataclass(frozen=True, slots=True)
class PlaybackBegan:
    speech: int


@dataclass(frozen=True, slots=True)
class PlaybackEnded:
    speech: int


Mark = PlaybackBegan | PlaybackEnded


class PlaybackObserver(Protocol):
    """What an output reports to, from any thread."""

    @property
    def speaking(self) -> bool: ...

    def played(self, samples: Samples, silence: int = 0) -> None:
        """These samples have been played, and then so many of silence. Echo cancellation depends on it."""

    def marked(self, mark: Mark) -> None: ...

    def rerouted(self, route: object, *, may_echo: bool, suspended: bool) -> None:
        """Whatever was playing is lost. Its sentence starts again, unless the output is `suspended`."""


class AudioOutput(Protocol):
    may_echo: bool  # whether to assume at first that the input picks up what it plays

    def open(self, observer: PlaybackObserver, post: "Post") -> None: ...

    def order(self, order: Order) -> None:
        """Safe from any thread, and never blocks."""

    def close(self) -> None: ...
