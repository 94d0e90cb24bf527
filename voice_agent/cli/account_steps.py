"""What the account commands ask and print. The relay's text is untrusted, so all of it goes through `_say`."""

import asyncio
import json
import socket
import time
import webbrowser
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

import typer

from voice_agent.account.client import (
    Checkout,
    Machine,
    Offer,
    RelayClient,
    RelayDown,
    RelayRefused,
    relay_url,
    secure_url,
)
from voice_agent.account.outbox import Outbox
from voice_agent.account.plan import note_plan
from voice_agent.cli import account_text
from voice_agent.domain.failure import Failure
from voice_agent.runtime import control
from voice_agent.storage.account import Account, account_file, load_account, save_account
from voice_agent.storage.paths import Paths
from voice_agent.storage.settings import load_settings
from voice_agent.text.printable import printable
from voice_agent.text.spoken import count

CODE_DIGITS, LONG_CODE_DIGITS = 6, 24
PAYMENT_CHECK_S = 2

Result = TypeVar("Result")


class AccountSteps:
    def __init__(self, paths: Paths) -> None:
        self._paths, self._outbox = paths, Outbox(paths)

    def sign_in(self, relay: str | None, email: str | None) -> None:
        old = self._readable_account()
        if not (address := relay or (old and old.url)):
            raise Failure("Vybespk has no relay of its own, so name yours with `vybespk login --relay URL`.")
        url = relay_url(address)
        email = (email or typer.prompt("Email")).strip().lower()
        challenge = _mail_code(url, email)
        # A token is shown only to the relay that issued it.
        same = old if old and (old.url, old.email) == (url, email) else None
        token = _redeem(url, same.token if same else "", email, challenge)
        if not same:
            self._outbox.clear()
        account = Account(url=url, token=token, email=email, sharing_since=same.sharing_since if same else None)
        save_account(self._paths, account)
        if old and not same:
            _free_place(old)
        _say(f"Signed in to {url} as {email}.")
        try:
            with suppress(RelayDown):
                self._show_allowances(account)
        finally:
            self._reload_listener()

    def sign_out(self) -> None:
        account = self._readable_account()
        account_file(self._paths).unlink(missing_ok=True)
        self._outbox.clear()
        _say(f"Signed out of {account.url}." if account else "This machine is not signed in to a relay.")
        if account:
            _free_place(account)
        self._reload_listener()

    def show_plan(self, as_json: bool) -> None:
        account = self._signed_in()
        status = _ask_as(account, RelayClient.status)
        if as_json:
            typer.echo(json.dumps({"relay": account.url, **status.model_dump()}))
        else:
            _say(f"{status.email} on {account.url}", *account_text.overview(status))
        if note_plan(self._paths, account.token, status.own_keys):  # it was changed on the billing page
            self._reload_listener()

    def buy(self, offer: str | None, browser: bool, wait_s: float) -> None:
        account = self._signed_in()
        name = _offer_name(_ask_as(account, RelayClient.status).offers, offer)
        checkout = _ask_as(account, lambda client: client.checkout(name))
        _open("Pay at", checkout.url, browser)
        if wait_s:
            _say("Waiting for the payment. It counts even if you stop waiting.")
            if _ask_as(account, lambda client: _paid(client, checkout, wait_s)):
                _say("Paid. Thank you.")
                self._show_allowances(account)
            else:
                _say("The payment is on its way from your bank, and `vybespk plan` will show it once it clears.")
        self._reload_listener()

    def open_billing(self, browser: bool) -> None:
        _open("Your billing page is", _ask_as(self._signed_in(), RelayClient.portal), browser)

    def start_sharing(self) -> str:
        account = self._signed_in()
        if account.sharing_since is None:
            self._outbox.clear()
            save_account(self._paths, account.model_copy(update={"sharing_since": time.time()}))
        return account_text.SHARING_ON.format(url=account.url)

    def stop_sharing(self) -> str:
        if account := self._readable_account():
            save_account(self._paths, account.model_copy(update={"sharing_since": None}))
        deleted = self._outbox.clear()
        return "Sharing is off." + (f" Deleted {count(deleted, 'item')} not yet uploaded." if deleted else "")

    def show_sharing(self, as_json: bool) -> None:
        account = load_account(self._paths)
        on, waiting = bool(account and account.sharing_since), len(self._outbox.waiting())
        progress = None
        lines = [f"Sharing is on, with {count(waiting, 'item')} waiting to upload." if on else "Sharing is off."]
        if account:
            try:
                progress = _ask_as(account, RelayClient.status).sharing
                lines.append(account_text.reward(progress))
            except Failure as failure:  # whether it is on matters most, and that is known here
                lines.append(str(failure))
        if as_json:
            typer.echo(json.dumps({"on": on, "waiting": waiting, "month": progress and progress.model_dump()}))
        else:
            _say(*lines)

    def _show_allowances(self, account: Account) -> None:
        status = _ask_as(account, RelayClient.status)
        note_plan(self._paths, account.token, status.own_keys)
        provider = load_settings(self._paths.settings_file).llm.provider
        _say(*account_text.allowances(status), account_text.where_calls_go(provider, status.own_keys))

    def _signed_in(self) -> Account:
        if account := load_account(self._paths):
            return account
        raise Failure("This machine is not signed in to a relay, so run `vybespk login --relay URL` first.")

    def _readable_account(self) -> Account | None:
        """A damaged file must not block the commands that replace it."""
        with suppress(Failure):
            return load_account(self._paths)
        return None

    def _reload_listener(self) -> None:
        control.request(self._paths, {"do": "reload"})


def _offer_name(offers: list[Offer], wanted: str | None) -> str:
    if not offers:
        raise Failure("This relay has nothing on sale.")
    if wanted is None:
        _say(*account_text.offers(offers))
        wanted = typer.prompt("Which one")
    names = {_spelling(one.name): one.name for one in offers}
    if name := names.get(_spelling(wanted)):
        return name
    raise Failure(printable(f"The relay does not sell {wanted!r}, only {', '.join(names.values())}."))


def _mail_code(url: str, email: str) -> str:
    """The challenge, or nothing if only the long code from an earlier mail will do."""
    try:
        challenge = _ask(url, "", lambda client: client.mail_code(email))
    except RelayRefused as refusal:
        if refusal.code != "mails_used":
            raise
        _say(str(refusal))
        return ""
    _say(f"A {CODE_DIGITS}-digit code is on its way to {email}.")
    return challenge


def _redeem(url: str, old_token: str, email: str, challenge: str) -> str:
    """The relay limits the tries, and refuses with `dead_code` after the last."""

    def attempt(client: RelayClient) -> Awaitable[str]:
        return client.sign_in(email, challenge, code, socket.gethostname(), replace)

    code, replace = _typed_code(challenge), None
    while True:
        try:
            return _ask(url, old_token, attempt)
        except RelayRefused as refusal:
            if refusal.code not in ("wrong_code", "long_code_needed", "machines_full"):
                raise
            _say(str(refusal))
            if refusal.code == "machines_full":
                replace = _machine_to_replace(refusal.machines)
            else:
                challenge = "" if refusal.code == "long_code_needed" else challenge
                code = _typed_code(challenge)


def _typed_code(challenge: str) -> str:
    digits = CODE_DIGITS if challenge else LONG_CODE_DIGITS
    while len(code := "".join(filter(str.isdecimal, typer.prompt("Code")))) not in (digits, LONG_CODE_DIGITS):
        _say(f"The code has {digits} digits.")
    return code


def _machine_to_replace(machines: list[Machine]) -> str:
    numbered = {str(number): machine for number, machine in enumerate(machines, 1)}
    _say(*(f"  {number}. {account_text.machine(machine)}" for number, machine in numbered.items()))
    choice = typer.prompt("Which should be signed out to make room (Enter for none)", default="", show_default=False)
    if machine := numbered.get(choice.strip()):
        return machine.id
    raise Failure("No machine was replaced, so this one is not signed in.")


def _free_place(account: Account) -> None:
    try:
        _ask_as(account, RelayClient.sign_out)
    except RelayDown:
        _say(f"{account.url} can't be reached, so it keeps this machine's place until a sign-in replaces it.")
    except RelayRefused as refusal:
        if refusal.code != "signed_out":
            _say(str(refusal))


async def _paid(client: RelayClient, checkout: Checkout, wait_s: float) -> bool:
    """False if the payment was made, but by a method that takes days to clear."""
    deadline = time.monotonic() + wait_s
    while time.monotonic() < deadline:
        with suppress(RelayDown):  # a restart of the relay must not look like a failed payment
            match await client.payment(checkout):
                case "paid" | "processing" as state:
                    return state == "paid"
                case "failed":
                    raise Failure("The payment page expired before it was paid, so run `vybespk buy` again.")
        await asyncio.sleep(min(PAYMENT_CHECK_S, wait_s))
    raise Failure("No payment has arrived yet, but `vybespk plan` will show it if you pay later.")


def _open(lead: str, url: str, browser: bool) -> None:
    _say(f"{lead} {secure_url(url)}")
    if browser:
        webbrowser.open(url)


def _spelling(name: str) -> str:
    """So that "$10" and "Own Keys" name offers too."""
    return "".join(filter(str.isalnum, name.lower()))


def _ask(url: str, token: str, question: Callable[[RelayClient], Awaitable[Result]]) -> Result:
    async def ask() -> Result:
        async with RelayClient(url, token) as client:
            return await question(client)

    return asyncio.run(ask())


def _ask_as(account: Account, question: Callable[[RelayClient], Awaitable[Result]]) -> Result:
    return _ask(account.url, account.token, question)


def _say(*lines: str) -> None:
    typer.echo(printable("\n".join(lines)))
