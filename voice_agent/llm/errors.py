"""The error that a provider raises, and which cause a service's status or words point to."""

import re

from voice_agent.english.sentences.about_models import Cause as Cause
from voice_agent.storage.usage import is_out_of_credit, is_spend_limit

_BY_STATUS = {
    **dict.fromkeys(range(300, 400), Cause.MOVED),
    401: Cause.KEY,
    402: Cause.CREDIT,
    403: Cause.FORBIDDEN,
    404: Cause.NO_MODEL,
    408: Cause.SLOW,
    413: Cause.TOO_LONG,
    429: Cause.RATE_LIMIT,
}
# Services send these under several statuses, and inside streams that began well.
_BY_WORDS = {
    Cause.TOO_LONG: r"context_length_exceeded|prompt is too long",
    Cause.RATE_LIMIT: r"rate_limit",
}


class ProviderError(Exception):
    """Its text is detail for the log, and may quote a key."""

    def __init__(self, cause: Cause, detail: object = "", sentence: str = "") -> None:
        super().__init__(str(detail))
        self.cause = cause
        self.sentence = sentence  # the service's own, when it has one that is fit to speak


def http_error(status: int, detail: object) -> ProviderError:
    named = (cause for cause, words in _BY_WORDS.items() if re.search(words, str(detail)))
    usual = _BY_STATUS.get(status, Cause.REJECTED if 400 <= status < 500 else Cause.DOWN)
    return ProviderError(money_cause(detail) or next(named, usual), f"{status}: {detail}")


def money_cause(detail: object) -> Cause | None:
    return Cause.SPEND_LIMIT if is_spend_limit(detail) else Cause.CREDIT if is_out_of_credit(detail) else None
