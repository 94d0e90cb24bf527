"""The relay sign-in of this machine, if there is one."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from voice_agent.english.sentences import about_storage
from voice_agent.storage.json_files import load_json
from voice_agent.storage.paths import Paths, write_private

Token = Annotated[str, Field(pattern=r"^[!-~]+$")]  # what can travel in a header


class Account(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    version: Literal[1] = 1
    url: str  # no closing slash
    token: Token = Field(repr=False)
    email: str
    sharing_since: float | None = None  # nothing said before this is shared; None while sharing is off
    own_keys: bool = False  # on a plan that covers no calls, when the relay was last asked


def account_file(paths: Paths) -> Path:
    return paths.state / "account.json"


def load_account(paths: Paths) -> Account | None:
    return load_json(account_file(paths), Account, about_storage.SIGN_IN_DAMAGED)


def llm_relay(paths: Paths, provider: str) -> tuple[str, str] | None:
    """The address and token for model calls. A member on their own keys skips the relay unless they ask for it."""
    account = load_account(paths)
    return (account.url, account.token) if account and (provider == "relay" or not account.own_keys) else None


def save_account(paths: Paths, account: Account) -> None:
    write_private(account_file(paths), account.model_dump_json(indent=2))
