"""Watches an agent's opening screens. Those that we know become requests; any other that stays needs the keyboard."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace

from voice_agent.agents.drivers.base import Driver
from voice_agent.agents.drivers.requests import new_id
from voice_agent.agents.host.state import Responder
from voice_agent.domain.agents import Request
from voice_agent.english.sentences import about_drivers

STUCK_S = 8
BLANK_S = 60

# What a screen asks, with an empty id, and how to answer it.
StartupQuestion = tuple[Request, Responder]


async def until_started(
    driver: Driver,
    has_started: Callable[[str], object],
    question_on: Callable[[str], Awaitable[StartupQuestion | None]],
    why_stuck: Callable[[str], str | None] = lambda shown: None,
) -> None:
    host, asked = driver.host, None
    request_id, last, changed_at, asked_at = "", "", time.monotonic(), -math.inf
    while not has_started(shown := await driver.pane.text()):
        now = time.monotonic()
        if shown != last:
            last, changed_at = shown, now
        if (question := await question_on(shown)) is None:
            host.close(request_id)
            if now - changed_at > (STUCK_S if shown.strip() else BLANK_S):
                host.show_obstacle(why_stuck(shown) or about_drivers.UNKNOWN_OPENING_SCREEN)
        elif question[0] == asked and host.is_open(request_id):
            asked_at = now
        elif question[0] != asked or now - asked_at > STUCK_S:  # a new one, or our key was dropped
            host.close(request_id)
            asked, request_id, asked_at = question[0], new_id(), now
            host.open(replace(asked, id=request_id), question[1])
        await asyncio.sleep(0.05 if now - changed_at < 2 else 0.4)
    host.close(request_id)
