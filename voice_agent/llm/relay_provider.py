"""Claude through a relay, which speaks Anthropic's API and explains its own refusals."""

import os

import anthropic
import httpx2

from voice_agent.domain.relay import MAX_SENTENCE_CHARS, NOTICE_HEADER, REFUSAL_HEADER
from voice_agent.llm.anthropic_provider import AnthropicProvider
from voice_agent.llm.choice import Choice
from voice_agent.llm.trouble import Cause, Trouble


class RelayProvider(AnthropicProvider):
    def __init__(self, choice: Choice) -> None:
        # The SDK adds these to every request. They are how people sign in to their own gateway, so they stay here.
        own = [line.partition(":")[0].strip() for line in os.environ.get("ANTHROPIC_CUSTOM_HEADERS", "").splitlines()]
        unsent = {name: anthropic.omit for name in own if name and name.lower() != "authorization"}
        signed = {name: f"Bearer {choice.key}" for name in own if name.lower() == "authorization"}
        super().__init__(choice, unsent | signed)

    def notice(self, response: httpx2.Response) -> str:
        return str(response.headers.get(NOTICE_HEADER, ""))[:MAX_SENTENCE_CHARS]

    def refusal(self, error: anthropic.APIStatusError) -> Trouble:
        match error.body:
            case {"error": {"message": str(sentence)}} if REFUSAL_HEADER in error.response.headers:
                return Trouble(Cause.REJECTED, error.response.headers[REFUSAL_HEADER], sentence[:MAX_SENTENCE_CHARS])
        return super().refusal(error)


connect = RelayProvider
