"""Opt-in sharing: decides what may leave the machine, queues it on disk, and uploads it in the background.

The account file says whether sharing is on. It is read again before anything is queued or sent, so `share off`
in another process takes effect at once.
"""

import asyncio
import logging
import time
from collections import deque
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from voice_agent.account.outbox import Outbox, SharedItem, encode_audio
from voice_agent.domain.audio import SAMPLE_RATE, Samples
from voice_agent.domain.events import Problem
from voice_agent.domain.failure import Failure
from voice_agent.domain.intents import Route, Speaker
from voice_agent.domain.ports import Post
from voice_agent.english.sentences import about_storage
from voice_agent.storage.account import Account, load_account
from voice_agent.storage.paths import Paths
from voice_agent.text.secrets import may_hold_secret

if TYPE_CHECKING:
    from voice_agent.account.client import RelayClient

log = logging.getLogger(__name__)

MAX_AUDIO_S = 60
MAX_TEXT_CHARS = 50_000
MAX_UNSAVED = 200
# Unclear speech may have been an aside, and "unmute" is said while muted.
PRIVATE_ROUTES = frozenset({Route.ASIDE, Route.UNCLEAR, Route.WAS_ASIDE, Route.UNMUTE})


@dataclass(frozen=True, slots=True)
class _Candidate:
    item: SharedItem
    samples: "Samples | None" = None
    private: bool = False  # looked at only for whether it announces a secret


class Sharing:
    def __init__(self, paths: Paths, post: Post, *, check_s: float = 2, retry_s: float = 120) -> None:
        self._paths = paths
        self._post = post
        self._check_s = check_s
        self._retry_s = retry_s
        self._outbox = Outbox(paths)
        self.on = self._sharing_account() is not None
        self._unsaved: deque[_Candidate] = deque(maxlen=MAX_UNSAVED)
        self._offered = asyncio.Event()
        self._queued = asyncio.Event()
        self._secret_may_follow = False
        self._last_reported = ""

    def offer_utterance(
        self, samples: Samples, text: str, route: Route, speaker: Speaker, said_at: float | None = None
    ) -> None:
        """`said_at` matters when a route becomes final late: sharing may have been off when the words were said."""
        if not self.on:
            return
        # Until someone enrols, nothing tells the person's voice from another.
        theirs = speaker is Speaker.ME and route not in PRIVATE_ROUTES
        private = not (theirs and 0 < len(samples) <= MAX_AUDIO_S * SAMPLE_RATE)
        item = SharedItem(kind="utterance", at=said_at or time.time(), text=text, route=route.value)
        self._consider(_Candidate(item, None if private else samples.copy(), private))

    def offer_text(self, kind: Literal["prompt", "answer", "result"], text: str, said_at: float | None = None) -> None:
        """Sent prompts and research answers are shared. The agent's results are not."""
        if self.on and kind != "result":
            self._consider(_Candidate(SharedItem(kind=kind, at=said_at or time.time(), text=text)))

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._keep_saving())
            tasks.create_task(self._keep_uploading())
            tasks.create_task(self._watch_account())

    def _consider(self, candidate: _Candidate) -> None:
        if candidate.item.text.strip() and len(candidate.item.text) <= MAX_TEXT_CHARS:
            self._unsaved.append(candidate)
            self._offered.set()

    def _sharing_account(self) -> Account | None:
        try:
            account = load_account(self._paths)
        except (Failure, OSError):
            return None  # the listener reports a damaged sign-in when it loads it
        return account if account and account.sharing_since is not None else None

    def _consented(self, item: SharedItem) -> bool:
        account = self._sharing_account()
        return bool(account and account.sharing_since and item.at >= account.sharing_since)

    async def _watch_account(self) -> None:
        while True:
            await asyncio.sleep(self._check_s)
            self.on = self._sharing_account() is not None

    async def _keep_saving(self) -> None:
        while await self._offered.wait():
            self._offered.clear()
            while self._unsaved:
                try:
                    await asyncio.to_thread(self._save, self._unsaved.popleft())
                except (OSError, ValueError) as error:
                    self._report(about_storage.SHARE_NOT_SAVED, error)
                self._queued.set()

    def _save(self, candidate: _Candidate) -> None:
        item = candidate.item
        secret = may_hold_secret(item.text)
        if item.kind == "utterance":
            # "The password is", a pause, and then two harmless words.
            secret, self._secret_may_follow = secret or self._secret_may_follow, secret
        if secret or candidate.private or not self._consented(item):
            return
        if candidate.samples is not None:
            item.audio = encode_audio(candidate.samples)
        self._outbox.add(item)
        if not self._sharing_account():  # `share off` ran while we wrote
            self._outbox.clear()

    async def _keep_uploading(self) -> None:
        while True:
            self._queued.clear()
            try:
                if waiting := await asyncio.to_thread(self._outbox.waiting):
                    await self._upload(waiting)
            except (Failure, OSError) as error:
                self._report(about_storage.SHARING_PAUSED.format(reason=error), error)
                await asyncio.sleep(self._retry_s)
            else:
                await self._queued.wait()

    async def _upload(self, waiting: list[Path]) -> None:
        if (account := self._sharing_account()) is None:
            self._outbox.clear()
            return
        async with await asyncio.to_thread(connect, account) as relay:
            for path in waiting:
                item = await asyncio.to_thread(self._outbox.read, path)
                if self._sharing_account() != account:  # switched off, or signed in afresh: start again
                    self._queued.set()
                    return
                if item and self._consented(item):
                    await relay.share(item)
                    self._last_reported = ""
                path.unlink(missing_ok=True)

    def _report(self, sentence: str, error: Exception) -> None:
        if sentence != self._last_reported:
            self._last_reported = sentence
            log.warning("%s", sentence, exc_info=error)
            self._post(Problem(sentence))


def connect(account: Account) -> "RelayClient":
    """Blocking: it loads the HTTP stack, which a listener with no sign-in never needs."""
    from voice_agent.account.client import RelayClient

    return RelayClient(account.url, account.token)
