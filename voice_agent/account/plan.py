"""Keeping the saved sign-in in step with the plan, which decides whether model calls go through the relay."""

import asyncio
from contextlib import suppress

from voice_agent.account.sharing import connect
from voice_agent.domain.failure import Failure
from voice_agent.storage.account import load_account, save_account
from voice_agent.storage.paths import Paths

CHECK_S = 600


def note_plan(paths: Paths, token: str, own_keys: bool) -> bool:
    """Save whether the plan is one with its own keys. Returns whether that changed."""
    saved = load_account(paths)  # afresh, in case sharing was switched while the relay was asked
    if not saved or saved.token != token or saved.own_keys == own_keys:
        return False
    save_account(paths, saved.model_copy(update={"own_keys": own_keys}))
    return True


async def until_plan_changes(paths: Paths) -> None:
    """It can be changed on the billing page, or lapse, and the relay cannot call us."""
    while True:
        with suppress(Failure):  # a model call reports a relay that is down
            if account := load_account(paths):
                async with await asyncio.to_thread(connect, account) as relay:
                    if note_plan(paths, account.token, (await relay.status()).own_keys):
                        return
        await asyncio.sleep(CHECK_S)
