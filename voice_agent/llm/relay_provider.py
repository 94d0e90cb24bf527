"""Claude through a relay, which speaks Anthropic's API and explains its own refusals."""

import anthropic
import httpx2

from voice_agent.domain.relay import MAX_SENTENCE_CHARS, NOTICE_HEADER, REFUSAL_HEADER
from voice_agent.llm.anthropic_provider import AnthropicProvider
from voice_agent.llm.errors import Cause, ProviderError
from voice_agent.llm.provider import Observer


class RelayProvider(AnthropicProvider):
    def _read_headers(self, headers: httpx2.Headers, observer: Observer) -> None:
        if notice := headers.get(NOTICE_HEADER):
            observer.noticed(notice[:MAX_SENTENCE_CHARS])

    def _refusal(self, error: anthropic.APIStatusError) -> ProviderError:
        match error.body:
            case {"error": {"message": str(sentence)}} if REFUSAL_HEADER in error.response.headers:
                code = error.response.headers[REFUSAL_HEADER]
                return ProviderError(Cause.REJECTED, code, sentence[:MAX_SENTENCE_CHARS])
            case {"error": {"type": str(code), "message": str(sentence)}} if code.startswith("upstream_"):  # mid-stream
                return ProviderError(Cause.REJECTED, code, sentence[:MAX_SENTENCE_CHARS])
        return super()._refusal(error)


connect = RelayProvider
