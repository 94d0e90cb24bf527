"""Why a call failed, and the one sentence that is spoken for each cause."""

import re
from enum import Enum

from voice_agent.storage.usage import is_out_of_credit, is_spend_limit


class Cause(Enum):
    KEY = "{service} rejected the sign-in or key, so {remedy}."
    FORBIDDEN = "{service} doesn't allow this account to use {model}, so check its access or choose another model."
    CREDIT = "{service} says the account is out of credit or over its limit, so top it up or choose another provider."
    SPEND_LIMIT = "{service} says the account has reached its spending limit, so raise it or choose another provider."
    PLAN_LIMIT = "{service} has reached your plan's usage limit, so wait for it to reset or choose another provider."
    RATE_LIMIT = "{service} is limiting requests, so try again later."
    NO_MODEL = "{service} doesn't know the model {model}, so name another in the settings."
    TOO_LONG = "That was too long for {service}, so start a new topic or ask something narrower."
    REJECTED = "{service} rejected the request, so check the model settings and the log."
    DOWN = "{service} is having trouble, so try again in a moment."
    MOVED = "{service} redirects to another address, which I don't follow, so put the right one in the settings."
    UNREACHABLE = "I can't reach {service}, so check the connection."
    SLOW = "{service} took too long to answer, so try again in a moment."
    DECLINED = "{service} declined that request, so try putting it another way."
    GARBLED = "The reply from {service} was cut off or garbled, so try again."
    CRASHED = "{service} stopped before it answered, so run vybespk doctor."
    SYSTEM = "A problem on this machine kept me from using {service}, so run vybespk doctor."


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


def http_trouble(status: int, detail: object) -> ProviderError:
    named = (cause for cause, words in _BY_WORDS.items() if re.search(words, str(detail)))
    usual = _BY_STATUS.get(status, Cause.REJECTED if 400 <= status < 500 else Cause.DOWN)
    return ProviderError(money_cause(detail) or next(named, usual), f"{status}: {detail}")


def money_cause(detail: object) -> Cause | None:
    return Cause.SPEND_LIMIT if is_spend_limit(detail) else Cause.CREDIT if is_out_of_credit(detail) else None
