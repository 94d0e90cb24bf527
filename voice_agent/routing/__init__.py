"""Where speech goes when it matches no phrase: into the draft, to a side answer, or nowhere."""

import logging

from voice_agent.domain.events import Problem
from voice_agent.domain.failure import Failure
from voice_agent.domain.intents import Context, Intent, Route
from voice_agent.domain.ports import Classifier, Post
from voice_agent.domain.settings import Settings
from voice_agent.english.sentences import about_routing as say
from voice_agent.storage.models import ModelStore
from voice_agent.storage.paths import Paths

log = logging.getLogger(__name__)


class AllDictation:
    async def classify(self, text: str, context: Context) -> Intent:
        return Intent(Route.DICTATION)


def load_classifier(settings: Settings, paths: Paths, models: ModelStore, post: Post) -> Classifier:
    """The one that the settings ask for, or the best available. Blocks, and posts any Failure as a Problem."""
    if settings.llm.decisions == "none":
        return AllDictation()
    local = _load_local(models, post)
    if settings.llm.decisions == "local":
        return local
    from voice_agent.routing.remote import RemoteClassifier, connect

    try:
        decider = connect(settings.llm.decisions, paths)
    except Failure as failure:
        post(Problem(str(failure)))
        return local
    return RemoteClassifier(decider, local, paths, settings.llm.daily_cap_usd, post)


def _load_local(models: ModelStore, post: Post) -> Classifier:
    from voice_agent.routing.encoder import SentenceEncoder
    from voice_agent.routing.head import Head
    from voice_agent.routing.local import LocalClassifier

    try:
        return LocalClassifier(SentenceEncoder(models.sentence_encoder()), Head.load())
    except Failure as failure:
        log.warning("No local router", exc_info=True)
        post(Problem(say.NO_LOCAL_ROUTER.format(problem=str(failure).rstrip("."))))
        return AllDictation()
