"""A finished plan, which only a menu on Codex's screen can approve."""

import asyncio
from collections.abc import Coroutine
from functools import partial

from voice_agent.agents.drivers.base import TAKE_PROMPT_S, Driver
from voice_agent.agents.drivers.codex import screen
from voice_agent.agents.drivers.requests import new_id
from voice_agent.domain.agents import Allow, Answer, Deny, Plan

POLL_S = 0.3


def offer(codex: Driver, markdown: str) -> Coroutine[None, None, None]:
    """Opens the request at once. The coroutine closes it when the menu has gone."""
    plan = Plan(new_id(), markdown)
    codex.host.open(plan, partial(_answer, codex))
    return _follow(codex, plan)


async def _follow(codex: Driver, plan: Plan) -> None:
    if await codex.pane.text_when(screen.offers_plan):
        while codex.host.is_open(plan.id) and screen.offers_plan(await codex.pane.text()):
            await asyncio.sleep(POLL_S)
    elif codex.host.is_open(plan.id):  # no menu comes while there is text in the box
        codex.host.end_turn(plan.markdown)
    codex.host.close(plan.id)


async def _answer(codex: Driver, answer: Answer) -> bool:
    turns_before = codex.host.turns_started
    await codex.pane.text_when(lambda shown: screen.offers_plan(shown) or not codex.host.requests())
    if not await screen.answer_plan(codex.pane, approved=isinstance(answer, Allow)):
        return False
    if isinstance(answer, Allow):  # or a waiting prompt could slip in before the work begins
        await codex.host.until(lambda: codex.host.turns_started > turns_before, TAKE_PROMPT_S)
    elif isinstance(answer, Deny) and answer.message:
        await codex.send(answer.message)
    return True
