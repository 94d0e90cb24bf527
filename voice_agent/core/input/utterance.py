"""One stretch of speech, or one typed line, on its way to being decided."""

from dataclasses import dataclass, field

from voice_agent.domain.intents import Context, Intent, Route, Speaker

OPEN_ENDED = frozenset({Route.DICTATION, Route.EDIT, Route.QUESTION, Route.ASIDE, Route.UNCLEAR})
NOT_FOR_US = frozenset({Route.ASIDE, Route.UNCLEAR})
AGREEMENT = frozenset({Route.YES, Route.YES_SURE})


@dataclass(eq=False)
class Utterance:
    """Only `UtteranceQueue` changes it, and only until it hands it on."""

    id: int | None  # None when typed
    began_at: float
    gap_s: float = float("inf")
    context: Context = field(default_factory=Context)
    seen: int | None = None  # the question that the person had read in the window
    speaker: Speaker | None = None
    ended_at: float | None = None
    text: str = ""
    transcribed: bool = False
    confident: bool = True
    intent: Intent | None = None
    routing: bool = False  # the work of finding its intent has begun
    overtaken: bool = False  # a later "stop" or "mute" was applied first
    precedes_mute: bool = False  # it was said before we were muted, so the mute does not cover it

    @property
    def typed(self) -> bool:
        return self.id is None

    @property
    def may_consent(self) -> bool:
        return self.speaker is not None and self.speaker.may_consent and self.confident and not self.overtaken
