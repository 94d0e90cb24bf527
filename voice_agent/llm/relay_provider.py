"""Claude through a relay, which speaks Anthropic's API and explains its own refusals."""

import anthropic

from voice_agent.llm.anthropic_provider import AnthropicProvider
from voice_agent.llm.trouble import Cause, Trouble

_REFUSAL_HEADER = "x-vybespk-refusal"
_MAX_SENTENCE_CHARS = 300


class RelayProvider(AnthropicProvider):
    def refusal(self, error: anthropic.APIStatusError) -> Trouble:
        match error.body:
            case {"error": {"message": str(sentence)}} if _REFUSAL_HEADER in error.response.headers:
                return Trouble(Cause.REJECTED, error.response.headers[_REFUSAL_HEADER], sentence[:_MAX_SENTENCE_CHARS])
        return super().refusal(error)


connect = RelayProvider
