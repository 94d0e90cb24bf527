"""JEV, through TypeSafe's SDK."""

from typesafe_sdk import (
    AsyncTypeSafeClient,
    Choice,
    RetryPolicy,
    TypeSafeAPIError,
    TypeSafeAPIResponseValidationError,
    TypeSafeError,
)

from voice_agent.english.sentences import about_routing as say
from voice_agent.routing import rubric
from voice_agent.routing.decider import Decision, outage, refusal


class Jev:
    name = "JEV"
    provider = "jev"
    model = "jev-1.14.0"

    def __init__(self, key: str, base_url: str) -> None:
        # A relay reads the body, so it goes uncompressed.
        self._client = AsyncTypeSafeClient(
            api_key=key, base_url=base_url, model=self.model, retry=RetryPolicy(max_retries=0), compression=False
        )

    async def ask(self, situation: str) -> Decision:
        question = Choice(instructions=rubric.INSTRUCTIONS, criteria=rubric.CHOICES)
        try:
            reply = await self._client.system_one(situation, {rubric.QUESTION: question})
            answer = reply.choices[rubric.QUESTION]  # the SDK accepts a reply without it
        except (TypeSafeAPIResponseValidationError, KeyError):
            raise outage(self.name, say.UNREADABLE) from None
        except TypeSafeAPIError as error:
            raise refusal(self.name, error.status, error.headers, error.body) from None
        except TypeSafeError as error:
            raise outage(self.name, say.UNREACHABLE) from error
        return Decision(answer.probabilities, reply.usage.input_tokens or 0)
