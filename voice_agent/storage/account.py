"""The relay sign-in of this machine, if there is one."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from voice_agent.domain.failure import Failure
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
    path = account_file(paths)
    try:
        return Account.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        return None
    except ValidationError:
        # Not chained: the detail would put the token in the log.
        raise Failure(f"{path} is damaged or from a newer Vybespk, so run `vybespk login` again.") from None


def llm_relay(paths: Paths, provider: str) -> tuple[str, str] | None:
    """The address and token for model calls. A member on their own keys skips the relay unless they ask for it."""
    account = load_account(paths)
    return (account.url, account.token) if account and (provider == "relay" or not account.own_keys) else None


def save_account(paths: Paths, account: Account) -> None:
    write_private(account_file(paths), account.model_dump_json(indent=2))


def forget_account(paths: Paths) -> None:
    account_file(paths).unlink(missing_ok=True)
