"""Fetching one file: resumed where an earlier try stopped, checked, and under its own name only once it is whole."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from http import HTTPStatus
from pathlib import Path

import httpx2
from huggingface_hub import constants, get_hf_file_metadata, get_token, hf_hub_url
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TimeRemainingColumn

TIMEOUT = httpx2.Timeout(120, connect=5)
LOOKUP_TIMEOUT_S = 30
TRIES = 3

# Else each request names the coding agent that we run under. Its variable would reach the person's agent too.
constants.HF_HUB_DISABLE_TELEMETRY = True


class Unavailable(Exception):
    """The source did not give the file. The message completes "I couldn't download it: ..."."""


class DownloadRefused(Unavailable):
    """The source answered, but does not have the file or will not give it. Another source may."""


@dataclass(frozen=True)
class RemoteFile:
    url: str
    version: str  # its SHA-256, if the source tells; a part of one version is never continued with another
    headers: Mapping[str, str] = field(default_factory=dict)


def on_hub(repository: str, name: str) -> RemoteFile:
    """A file on Hugging Face, or on the mirror that HF_ENDPOINT names."""
    url = hf_hub_url(repository, name)
    try:
        found = get_hf_file_metadata(url, timeout=LOOKUP_TIMEOUT_S)
    except (httpx2.HTTPError, OSError) as error:
        raise _explain(error, url) from error
    headers = {"Authorization": f"Bearer {token}"} if (token := get_token()) else {}
    return RemoteFile(url, re.sub(r"\W", "", found.etag or ""), headers)


def download(remote: RemoteFile, target: Path, label: str, show_progress: bool) -> None:
    part = target.with_name(f"{target.name}.{remote.version[:16]}.part")
    columns = TextColumn(label, markup=False), BarColumn(), DownloadColumn(), TimeRemainingColumn()
    with Progress(*columns, console=Console(stderr=True), disable=not show_progress) as progress:
        progress.add_task(label, total=None)
        for tries_left in reversed(range(TRIES)):
            try:
                _continue(remote, part, progress)
                break
            except httpx2.HTTPError as error:
                dropped = isinstance(error, httpx2.ReadError | httpx2.RemoteProtocolError)
                if not (dropped and tries_left):
                    raise _explain(error, remote.url) from error
    _check(part, remote)
    part.replace(target)


def _continue(remote: RemoteFile, part: Path, progress: Progress) -> None:
    have = part.stat().st_size if part.exists() and remote.version else 0
    headers = {**remote.headers, "Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
    with httpx2.stream("GET", remote.url, headers=headers, follow_redirects=True, timeout=TIMEOUT) as response:
        if response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # the last try got every byte
        response.raise_for_status()
        if response.status_code != HTTPStatus.PARTIAL_CONTENT:
            have = 0
        [task] = progress.task_ids
        progress.update(task, completed=have, total=have + int(response.headers.get("Content-Length", 0)) or None)
        with part.open("ab" if have else "wb") as file:
            for chunk in response.iter_bytes():
                progress.advance(task, file.write(chunk))


def _check(part: Path, remote: RemoteFile) -> None:
    if not re.fullmatch("[0-9a-f]{64}", remote.version):
        return
    with part.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if digest != remote.version:
        part.unlink()
        raise Unavailable(f"the file from {httpx2.URL(remote.url).host} has the wrong checksum")


def _explain(error: Exception, url: str) -> Unavailable:
    host = httpx2.URL(url).host
    if (response := getattr(error, "response", None)) is not None:
        return DownloadRefused(f"{host} answered with error {response.status_code}")
    return Unavailable(f"{host} could not be reached")
