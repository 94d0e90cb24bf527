"""The questions that Codex asks as it starts, as requests of ours."""

from pathlib import Path

from voice_agent.agents.drivers.codex import hook_setup, screen
from voice_agent.agents.drivers.pane import Pane
from voice_agent.agents.drivers.startup import StartupQuestion
from voice_agent.agents.protocol import Json
from voice_agent.domain.agents import Allow, Answer, Choice, Option, Permission, Picks, Poll, Trust
from voice_agent.domain.failure import Failure
from voice_agent.english.sentences import about_drivers
from voice_agent.text.spoken import count_in_words

TRUST_FOLDER = "Trust and continue"
TRUST_HOOKS = "Trust all and continue"
SKIP_HOOKS = "Continue without trusting"
NEW_MODEL = "Try new model"
SAME_MODEL = "Use existing model"


def folder_trust(pane: Pane, folder: Path) -> StartupQuestion:
    async def respond(answer: Answer) -> bool:
        if isinstance(answer, Allow):
            return await screen.pick(pane, TRUST_FOLDER)
        if asking := screen.offers(await pane.text(), TRUST_FOLDER):
            await pane.press("C-c")
        return asking

    return Trust("", folder), respond


def hook_review(pane: Pane, hooks: list[Json]) -> StartupQuestion | None:
    async def respond(answer: Answer) -> bool:
        return await screen.pick(pane, TRUST_HOOKS if isinstance(answer, Allow) else SKIP_HOOKS)

    if not (new := [each for each in hooks if hook_setup.needs_review(each)]):
        return None  # they have just been trusted, and the menu is about to go
    effect = f"trust {count_in_words(len(new), 'new or changed hook')} from now on, to run outside its sandbox"
    exact = "\n".join(each.get("command") or f"{each['handlerType']} in {each['sourcePath']}" for each in new)
    return Permission("", effect, exact, destructive=True), respond


def model_offer(pane: Pane, shown: str) -> StartupQuestion:
    async def respond(answer: Answer) -> bool:
        # Not Escape for a no: here it means "try it", and changes the person's default model.
        (label, *others) = answer.answers[0] if isinstance(answer, Picks) else (SAME_MODEL,)
        if others or label not in (NEW_MODEL, SAME_MODEL):
            raise Failure(about_drivers.CODEX_MODEL_OPTIONS)
        return await screen.pick(pane, label)

    text = about_drivers.CODEX_MODEL_OFFER.format(title=shown.strip().splitlines()[0].strip(" >."))
    return Choice("", (Poll(text, (Option(NEW_MODEL), Option(SAME_MODEL))),)), respond
