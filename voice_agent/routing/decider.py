"""The interface of a remote decision model, and its errors as Failures."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from voice_agent.domain.failure import Failure
from voice_agent.domain.relay import MAX_SENTENCE_CHARS, REFUSAL_HEADER
from voice_agent.english.sentences import about_routing as say
from voice_agent.storage.usage import is_out_of_credit, is_spend_limit
from voice_agent.text.printable import printable

DEADLINE_S = 1.0


@dataclass(frozen=True, slots=True)
class Decision:
    probabilities: Mapping[str, float]  # empty if the model declined this one utterance
    input_tokens: int


class Decider(Protocol):
    name: str  # as spoken
    provider: str
    model: str

    async def ask(self, situation: str) -> Decision:
        """Raises Failure, with the sentence to say."""


def outage(name: str, cause: str) -> Failure:
    return Failure(say.OUTAGE.format(name=name, cause=cause))


def refusal(name: str, status: int, headers: Mapping[str, str], body: object) -> Failure:
    """Only a relay's own words are passed on. A provider's may quote the key."""
    match body:
        case {"error": {"message": str(said)}} | {"message": str(said)} if REFUSAL_HEADER in headers:
            return Failure(printable(said[:MAX_SENTENCE_CHARS]))
    if is_spend_limit(body):
        return outage(name, say.SPEND_LIMIT)
    status = 402 if is_out_of_credit(body) else status
    return outage(name, say.BY_STATUS.get(status) or say.OTHER_STATUS.format(status=status))
