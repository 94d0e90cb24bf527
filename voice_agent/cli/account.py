"""The relay account: signing in and out, the plan, paying, and sharing."""

from enum import StrEnum, auto
from typing import TYPE_CHECKING, Annotated

import typer

from voice_agent.storage.paths import Paths

if TYPE_CHECKING:
    from voice_agent.cli.account_steps import AccountSteps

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
    _steps().sign_in(relay, email)


def logout() -> None:
    """Sign this machine out of the relay, which frees its place and turns sharing off."""
    _steps().sign_out()


def deactivate() -> None:
    """The same as logout."""
    logout()


def plan(as_json: AsJson = False) -> None:
    """Show your plan, credit, research questions and machines, and what is on sale."""
    _steps().show_plan(as_json)


def buy(
    offer: Annotated[str | None, typer.Argument(help="A name from `vybespk plan`, such as 10 or pro.")] = None,
    browser: Browser = True,
    wait: Annotated[float, typer.Option(min=0, metavar="SECONDS", help="How long to wait for the payment.")] = 900,
) -> None:
    """Buy credit or a plan. Opens the payment page, and waits until you have paid."""
    _steps().buy(offer, browser, wait)


def billing(browser: Browser = True) -> None:
    """Open the billing page, to see receipts or to change or cancel a plan."""
    _steps().open_billing(browser)


def share(switch: Annotated[Switch, typer.Argument()] = Switch.STATUS, as_json: AsJson = False) -> None:
    """Share your own utterances, sent prompts and research answers with the relay, for a monthly reward.

    Off until you turn it on. Turning it off deletes what has not been uploaded.
    """
    steps = _steps()
    if switch is not Switch.STATUS:
        sentence = steps.start_sharing() if switch is Switch.ON else steps.stop_sharing()
        if not as_json:
            return typer.echo(sentence)
    return steps.show_sharing(as_json)


def _steps() -> "AccountSteps":
    from voice_agent.cli.account_steps import AccountSteps  # loads the HTTP stack, which --help must not

    return AccountSteps(Paths.from_environment())
