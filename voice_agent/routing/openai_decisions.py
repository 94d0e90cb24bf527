"""OpenAI Decisions, through OpenAI's SDK."""

import openai
from openai.types import Decision as Reply
from openai.types.decision_create_params import Question

from voice_agent.english.sentences import about_routing as say
from voice_agent.routing import rubric
from voice_agent.routing.decider import Decision, outage, refusal
from voice_agent.storage.addresses import http_options

_QUESTION: Question = {
    "type": "choice",
    "name": rubric.QUESTION,
    "instructions": rubric.INSTRUCTIONS,
    "choices": [{"value": route, "description": description} for route, description in rubric.CHOICES.items()],
}


class OpenAiDecisions:
    name = "OpenAI Decisions"
    provider = "openai"
    model = "gpt-6-luna"

    def __init__(self, key: str, base_url: str) -> None:
        http = openai.DefaultAsyncHttpxClient(**http_options("openai", base_url, key))
        # The SDK imports a resource when it is first named, which would use up the first call's second.
        self._decisions = openai.AsyncOpenAI(api_key=key, base_url=base_url, max_retries=0, http_client=http).decisions

    async def ask(self, situation: str) -> Decision:
        try:
            return _read(await self._decisions.create(model=self.model, input=situation, questions=[_QUESTION]))
        except openai.APIStatusError as error:
            raise refusal(self.name, error.status_code, error.response.headers, error.body) from None
        except openai.APIError as error:
            raise outage(self.name, say.UNREACHABLE) from error
        except (AttributeError, LookupError, TypeError, ValueError) as error:  # the SDK does not check replies
            raise outage(self.name, say.UNREADABLE) from error


def _read(reply: Reply) -> Decision:
    answer = reply.answers[0]
    choices = answer.probabilities if answer.type == "choice" else []
    return Decision({str(one.value): float(one.probability) for one in choices}, int(reply.usage.input_tokens))
