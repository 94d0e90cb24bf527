"""Fetching a page is harmless. Sending a body, credentials or a payload in the address is not."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from voice_agent.domain.acts import ANY_NAME, UNKNOWN, ActKind, ToolAct, unchecked
from voice_agent.risk.calls import Call
from voice_agent.risk.paths import WorkingDir
from voice_agent.risk.rulebook import entries, is_listed
from voice_agent.text.secrets import holds_credential
from voice_agent.text.spoken import host_words

MAX_QUERY_CHARS = 200

_PAYLOAD = re.compile(
    r"[?&][\w-]{0,30}(?:token|secret|passw\w{0,3}|key|auth|data|env|payload|creds?)=|=[\w+/%]{40}", re.I
)


def fetching(url: str, cwd: WorkingDir) -> Iterator[ToolAct]:
    host = host_words(url)
    scheme, separator, rest = url.partition("://")
    computed = UNKNOWN in url or ANY_NAME in url
    has_data = len(url.partition("?")[2]) > MAX_QUERY_CHARS or holds_credential(url) or _PAYLOAD.search(url)
    if scheme.lower() == "file":
        yield ToolAct(ActKind.READ, f"read {cwd.name(rest)}")
        yield from cwd.reading(unquote(rest))
    elif separator and scheme.lower() not in ("http", "https"):
        yield unchecked(f"connect to {host}")
    elif is_listed(host, "network.credential_hosts"):
        yield ToolAct(ActKind.SECRET, "read this machine's cloud credentials")
    elif computed or has_data or is_listed(host, "network.collectors"):
        yield ToolAct(ActKind.SEND, f"send data to {host}")
    elif any(is_listed(part, "network.actions") for part in re.split("[?&]", url.replace("/?", "?").rstrip("/"))):
        yield ToolAct(ActKind.SEND, f"trigger an action on {host}")
    else:
        yield ToolAct(ActKind.READ, f"fetch a page from {host}")


def _download(call: Call) -> Iterator[ToolAct]:
    arguments, cwd = call.arguments, call.cwd
    urls = [*arguments.operands, *arguments.values("--url")]
    host = host_words(next((url for url in urls if "://" in url), "".join(urls[-1:])))
    methods = {method.upper() for method in arguments.values("-X", "--request", "--method")}
    headers = arguments.values("-H", "--header", "-A", "--user-agent")
    names = [option.name for option in arguments.options if option.role != "whole"]
    if "DELETE" in methods:
        yield ToolAct(ActKind.DELETE, f"delete something on {host}")
    elif methods - {"GET", "HEAD", "OPTIONS"} or any(
        name in entries(f"network.{call.program}_sending") for name in names
    ):
        yield ToolAct(ActKind.SEND, f"send data to {host}")
    elif any(re.search(r"^@|\0|auth|token|key|cookie|override", header, re.I) for header in headers):
        yield ToolAct(ActKind.SEND, f"send credentials to {host}")
    elif not all(name in entries(f"network.{call.program}_fetching") for name in names):
        yield unchecked(f"call {host} with unusual options")
    for url in urls:
        yield from fetching(url, cwd)
    outputs = arguments.in_role("output")
    saves_here = arguments.has("-O") if call.program == "curl" else not outputs and not arguments.has("--spider")
    for output in [*outputs, *(url.rpartition("/")[2] for url in urls if saves_here)]:
        yield from cwd.writing(output, f"download from {host} to")
        yield from cwd.overwriting(output)


READERS = {"curl wget": _download}
