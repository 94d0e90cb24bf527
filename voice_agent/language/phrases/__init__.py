"""Commands and answers, recognised by their wording alone. Only these ever consent, stop or mute."""

from voice_agent.language.phrases.matching import match_phrase, reason_for_refusing

__all__ = ["match_phrase", "reason_for_refusing"]
