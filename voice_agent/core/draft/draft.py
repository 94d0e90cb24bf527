"""The draft is a pure fold over its changes, so a correction or a better transcript alters just one of them."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import takewhile

from voice_agent.domain.session import Change, SetAside
from voice_agent.english.edits import apply_edit

SET_ASIDE_KEPT = 20
TEXTS_KEPT = 8  # nearly every change is to one of the last few, so the fold starts there and not at the beginning


def apply(text: str, change: Change) -> str:
    if change.rewritten and change.rewritten.before == text:
        return change.rewritten.after
    match change.kind:
        case "append":
            return _joined(text, change.text)
        case "prepend":
            return _joined(change.text, text)
        case "edit":
            edited = apply_edit(text, change.text)
            return _joined(text, change.text) if edited is None else edited
        case "replace":
            return change.text
        case "tidy":
            return text


def _joined(first: str, second: str) -> str:
    return " ".join(part for part in (first, second) if part)


class Draft:
    def __init__(self, next_id: Callable[[], int], changes: Iterable[Change], set_aside: Iterable[SetAside]) -> None:
        self._next_id = next_id
        self.changes: dict[int, Change] = {}  # by the id of their log entry, in the order they were spoken
        self.set_aside = tuple(set_aside)  # what "bring it back" restores, the latest last
        self.text = ""
        self.before = ""
        self.revision = 0
        self._unsettled: set[int] = set()
        self._text_after: dict[int, str] = {}
        for change in changes:
            self.add(change)

    def __contains__(self, key: int) -> bool:
        return key in self.changes

    @property
    def settled(self) -> bool:
        return not self._unsettled

    @property
    def tidied(self) -> bool:
        return any(change.kind in ("tidy", "replace") for change in self.changes.values())

    def last_own_change(self) -> int | None:
        return next((key for key in reversed(self.changes) if self.changes[key].kind != "tidy"), None)

    def replaced_since(self, key: int) -> bool:
        """Whether a change with this key would be hidden by a later edit by hand."""
        return any(change.kind == "replace" and later > key for later, change in self.changes.items())

    def text_before(self, key: int) -> str:
        known = max((earlier for earlier in self._text_after if earlier < key), default=0)
        text = self._text_after.get(known, "")
        since = takewhile(lambda each: each > known, reversed(self.changes))
        for earlier in reversed([each for each in since if each < key]):
            text = self._text_after[earlier] = apply(text, self.changes[earlier])
            if len(self._text_after) > TEXTS_KEPT:
                del self._text_after[min(self._text_after)]
        return text

    def add(self, change: Change) -> int:
        """A change that no utterance stands behind. Returns its key."""
        self.put(key := self._next_id(), change)
        return key

    def put(self, key: int, change: Change, settled: bool = True) -> None:
        self._unsettled = self._unsettled - {key} if settled else self._unsettled | {key}
        if self.changes.get(key) == change:
            return
        out_of_order = key not in self.changes and key < next(reversed(self.changes), 0)
        self.changes[key] = change
        if out_of_order:
            self.changes = dict(sorted(self.changes.items()))
        self._refold(key)

    def remove(self, key: int) -> None:
        self._unsettled.discard(key)
        if self.changes.pop(key, None):
            self._refold(key)

    def take(self) -> str:
        text = self.text
        self.changes.clear()
        self._unsettled.clear()
        self._refold(0)
        return text

    def clear(self) -> None:
        self.take()
        self.set_aside = ()

    def put_aside(self, item: SetAside) -> None:
        """Only the latest can be undone in place, because each undo holds two whole drafts."""
        if item.text or item.discussion or item.undo:
            self.set_aside = (*(replace(each, undo=None) for each in self.set_aside), item)[-SET_ASIDE_KEPT:]

    def keep_aside(self, prompt: str) -> None:
        self.set_aside = (*self.set_aside, SetAside(prompt))

    def bring_back(self) -> SetAside | None:
        if not self.set_aside:
            return None
        self.set_aside, latest = self.set_aside[:-1], self.set_aside[-1]
        self.add(Change("append", latest.text, latest.undo))
        return latest

    def _refold(self, changed: int) -> None:
        self._text_after = {key: text for key, text in self._text_after.items() if key < changed}
        text = self.text_before(next(reversed(self.changes), 0) + 1)
        if text != self.text:
            self.before, self.text = self.text, text
            self.revision += 1
