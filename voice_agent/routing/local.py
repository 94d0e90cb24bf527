"""The router that runs on this machine."""

import asyncio

from voice_agent.domain.intents import Context, Intent, Route
from voice_agent.english.grammar.wording import read_words
from voice_agent.routing.encoder import SentenceEncoder
from voice_agent.routing.features import describe
from voice_agent.routing.head import Head
from voice_agent.routing.verdict import decide, is_too_long_to_doubt


class LocalClassifier:
    def __init__(self, encoder: SentenceEncoder, head: Head) -> None:
        self._encoder = encoder
        self._head = head

    async def classify(self, text: str, context: Context) -> Intent:
        if is_too_long_to_doubt(text):
            return Intent(Route.DICTATION)
        return await asyncio.to_thread(self._classify, text, context)

    def _classify(self, text: str, context: Context) -> Intent:
        if not read_words(text).words:  # "um"
            return Intent(Route.UNCLEAR)
        return decide(self._head.odds(describe(text, context, self._encoder.encode)), text, context)
