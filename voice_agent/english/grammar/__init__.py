"""Commands and answers, recognised by their wording alone. Only these ever consent, stop or mute."""

from voice_agent.english.grammar.matching import PhraseMatcher, reason_for_refusing
from voice_agent.english.grammar.phrase import Phrase, When

__all__ = ["Phrase", "PhraseMatcher", "When", "reason_for_refusing"]
