"""Claude through a relay, which speaks Anthropic's API and explains its own refusals."""

import anthropic
import httpx2

from voice_agent.domain.relay import MAX_SENTENCE_CHARS, NOTICE_HEADER, REFUSAL_HEADER
from voice_agent.llm.anthropic_provider import AnthropicProvider
from voice_agent.llm.errors import Cause, ProviderError


class RelayProvider(AnthropicProvider):
    def notice(self, response: httpx2.Response) -> str:
        return str(response.headers.get(NOTICE_HEADER, ""))[:MAX_SENTENCE_CHARS]

    def refusal(self, error: anthropic.APIStatusError) -> ProviderError:
        match error.body:
            case {"error": {"message": str(sentence)}} if REFUSAL_HEADER in error.response.headers:
                return ProviderError(
                    Cause.REJECTED, error.response.headers[REFUSAL_HEADER], sentence[:MAX_SENTENCE_CHARS]
                )
            case {"error": {"type": str(code), "message": str(sentence)}} if code.startswith("upstream_"):  # mid-stream
                return ProviderError(Cause.REJECTED, code, sentence[:MAX_SENTENCE_CHARS])
        return super().refusal(error)


connect = RelayProvider
