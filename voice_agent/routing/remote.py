"""Routing by a remote decision model, with the local router answering whenever that one does not."""

import asyncio
import logging
import time
from typing import Literal

from voice_agent.domain.events import Problem
from voice_agent.domain.failure import Failure
from voice_agent.domain.intents import Context, Intent
from voice_agent.domain.ports import Classifier, Post
from voice_agent.english.sentences import about_routing as say
from voice_agent.routing import rubric
from voice_agent.routing.decider import DEADLINE_S, Decider, outage
from voice_agent.routing.verdict import Odds, decide, is_too_long_to_doubt
from voice_agent.storage.account import load_account
from voice_agent.storage.keys import VARIABLES, load_key
from voice_agent.storage.paths import Paths
from voice_agent.storage.usage import ModelCall, Tokens, Usage, cost_usd

log = logging.getLogger(__name__)

REST_S = 15.0  # after a failure, so that an outage does not cost every utterance a second
_RELAY_PATHS = {"jev": "/jev", "openai": "/openai/v1"}


def connect(service: Literal["jev", "openai"], paths: Paths) -> Decider:
    """With the person's own key if there is one, and else through their relay."""
    if key := load_key(paths, service):
        secret, base_url = key.value, key.url
    elif account := load_account(paths):
        secret, base_url = account.token, account.url + _RELAY_PATHS[service]
    else:
        raise Failure(say.NO_KEY.format(variable=VARIABLES[service][0]))
    if service == "jev":
        from voice_agent.routing.jev import Jev

        return Jev(secret, base_url)
    from voice_agent.routing.openai_decisions import OpenAiDecisions

    return OpenAiDecisions(secret, base_url)


class RemoteClassifier:
    def __init__(self, decider: Decider, local: Classifier, paths: Paths, cap_usd: float, post: Post) -> None:
        self._decider = decider
        self._local = local
        self._usage = Usage(paths)
        self._cap_usd = cap_usd
        self._post = post
        self._failed_at: float | None = None  # None while it works

    async def classify(self, text: str, context: Context) -> Intent:
        backing_off = self._failed_at is not None and time.monotonic() - self._failed_at < REST_S
        if not backing_off and not is_too_long_to_doubt(text):
            try:
                odds = await self._ask(text, context)
            except Failure as failure:
                self._note(failure)
            else:
                self._failed_at = None
                if odds:
                    return decide(odds, text, context)
        return await self._local.classify(text, context)

    async def _ask(self, text: str, context: Context) -> Odds:
        decider = self._decider
        try:
            self._usage.check_cap(self._cap_usd)
            async with asyncio.timeout(DEADLINE_S):
                decision = await decider.ask(rubric.situation(text, context))
            tokens = Tokens(input=max(0, decision.input_tokens))
            self._usage.record(
                ModelCall(decider.provider, decider.model, "routing", tokens, cost_usd(decider.model, tokens))
            )
        except TimeoutError:
            raise outage(decider.name, say.TOO_SLOW) from None
        except OSError as error:
            raise outage(decider.name, say.COSTS_UNRECORDED) from error
        return {route: decision.probabilities[route] for route in rubric.ROUTES if route in decision.probabilities}

    def _note(self, failure: Failure) -> None:
        log.warning("Remote routing failed", exc_info=failure)
        if self._failed_at is None:
            self._post(Problem(str(failure)))
        self._failed_at = time.monotonic()
