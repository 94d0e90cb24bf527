"""Claude through a relay, which speaks Anthropic's API and explains its own refusals."""

import os

import anthropic
import httpx2

from voice_agent.llm.anthropic_provider import AnthropicProvider
from voice_agent.llm.choice import Choice
from voice_agent.llm.trouble import Cause, Trouble

_REFUSAL_HEADER = "x-vybespk-refusal"
_NOTICE_HEADER = "x-vybespk-notice"  # such as that an allowance has run out, and credit now pays
_MAX_SENTENCE_CHARS = 300


class RelayProvider(AnthropicProvider):
    def __init__(self, choice: Choice) -> None:
        # The SDK adds these to every request. They are how people sign in to their own gateway, so they stay here.
        own = [line.partition(":")[0].strip() for line in os.environ.get("ANTHROPIC_CUSTOM_HEADERS", "").splitlines()]
        unsent = {name: anthropic.omit for name in own if name and name.lower() != "authorization"}
        signed = {name: f"Bearer {choice.key}" for name in own if name.lower() == "authorization"}
        super().__init__(choice, unsent | signed)

    def notice(self, response: httpx2.Response) -> str:
        return str(response.headers.get(_NOTICE_HEADER, ""))[:_MAX_SENTENCE_CHARS]

    def refusal(self, error: anthropic.APIStatusError) -> Trouble:
        match error.body:
            case {"error": {"message": str(sentence)}} if _REFUSAL_HEADER in error.response.headers:
                return Trouble(Cause.REJECTED, error.response.headers[_REFUSAL_HEADER], sentence[:_MAX_SENTENCE_CHARS])
        return super().refusal(error)


connect = RelayProvider
