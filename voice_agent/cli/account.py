"""The relay account: signing in and out, the plan, paying, and sharing."""

from enum import StrEnum, auto
from typing import Annotated

import typer

from voice_agent.storage.paths import Paths

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Browser = Annotated[bool, typer.Option(help="Open the page, as well as printing its address.")]


class Switch(StrEnum):
    ON = auto()
    OFF = auto()
    STATUS = auto()


def login(
    relay: Annotated[str | None, typer.Option(metavar="URL", help="The relay's address, from whoever runs it.")] = None,
    email: Annotated[str | None, typer.Option(help="Where to send the code. Asked for if not given.")] = None,
) -> None:
    """Sign in to a relay with an emailed code, so that you need no API keys of your own."""
    from voice_agent.account import dialogues

    paths = Paths.from_environment()
    dialogues.sign_in(paths, relay, email)
    try:
        dialogues.welcome(paths)
    finally:
        _reload_listener(paths)


def logout() -> None:
    """Sign this machine out of the relay, which frees its place and turns sharing off."""
    from voice_agent.account import dialogues

    paths = Paths.from_environment()
    dialogues.sign_out(paths)
    _reload_listener(paths)


def deactivate() -> None:
    """The same as logout."""
    logout()


def plan(as_json: AsJson = False) -> None:
    """Show your plan, credit, research questions and machines, and what is on sale."""
    from voice_agent.account import dialogues
    from voice_agent.storage.account import load_account

    paths = Paths.from_environment()
    before = load_account(paths)
    dialogues.show_plan(paths, as_json)
    if load_account(paths) != before:  # the plan was changed on the billing page
        _reload_listener(paths)


def buy(
    offer: Annotated[str | None, typer.Argument(help="A name from `vybespk plan`, such as 10 or pro.")] = None,
    browser: Browser = True,
    wait: Annotated[float, typer.Option(min=0, metavar="SECONDS", help="How long to wait for the payment.")] = 900,
) -> None:
    """Buy credit or a plan. Opens the payment page, and waits until you have paid."""
    from voice_agent.account import dialogues

    paths = Paths.from_environment()
    dialogues.buy(paths, offer, browser, wait)
    _reload_listener(paths)


def billing(browser: Browser = True) -> None:
    """Open the billing page, to see receipts or to change or cancel a plan."""
    from voice_agent.account import dialogues

    dialogues.open_billing(Paths.from_environment(), browser)


def share(switch: Annotated[Switch, typer.Argument()] = Switch.STATUS, as_json: AsJson = False) -> None:
    """Share your own utterances, sent prompts and research answers with the relay, for a monthly reward.

    Off until you turn it on. Turning it off deletes what has not been uploaded.
    """
    from voice_agent.account import dialogues

    paths = Paths.from_environment()
    if switch is not Switch.STATUS:
        sentence = dialogues.start_sharing(paths) if switch is Switch.ON else dialogues.stop_sharing(paths)
        if not as_json:
            return typer.echo(sentence)
    return dialogues.show_sharing(paths, as_json)


def _reload_listener(paths: Paths) -> None:
    from voice_agent.runtime.control import request

    request(paths, {"do": "reload"})
