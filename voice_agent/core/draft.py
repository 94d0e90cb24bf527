"""The draft is a pure fold over its changes, so a correction or a better transcript alters just one of them."""

from functools import lru_cache

from voice_agent.domain.session import Change
from voice_agent.language.edits import apply_edit

# Each fold repeats the earlier edits on the same text.
edit_by_rule = lru_cache(maxsize=128)(apply_edit)


def apply(text: str, change: Change) -> str:
    if change.rewritten and change.rewritten.before == text:
        return change.rewritten.after
    match change.kind:
        case "append":
            return _joined(text, change.text)
        case "prepend":
            return _joined(change.text, text)
        case "edit":
            edited = edit_by_rule(text, change.text)
            return _joined(text, change.text) if edited is None else edited
        case "replace":
            return change.text
        case "tidy":
            return text


def _joined(first: str, second: str) -> str:
    return " ".join(part for part in (first, second) if part)


class Draft:
    def __init__(self) -> None:
        self.changes: dict[int, Change] = {}  # by ledger id, which is the order they were spoken in
        self.text = ""
        self.before = ""
        self.revision = 0
        self._unsettled: set[int] = set()

    def __contains__(self, key: int) -> bool:
        return key in self.changes

    @property
    def settled(self) -> bool:
        return self._unsettled.isdisjoint(self.changes)

    @property
    def tidied(self) -> bool:
        return any(change.kind in ("tidy", "replace") for change in self.changes.values())

    def last_own_change(self) -> int | None:
        return max((key for key, change in self.changes.items() if change.kind != "tidy"), default=None)

    def text_before(self, key: int) -> str:
        text = ""
        for earlier in sorted(self.changes):
            if earlier < key:
                text = apply(text, self.changes[earlier])
        return text

    def put(self, key: int, change: Change, settled: bool = True) -> None:
        self.changes[key] = change
        self._unsettled = self._unsettled - {key} if settled else self._unsettled | {key}
        self._refold()

    def remove(self, key: int) -> None:
        if self.changes.pop(key, None):
            self._refold()

    def take(self) -> str:
        text = self.text
        self.changes.clear()
        self._unsettled.clear()
        self._refold()
        return text

    def _refold(self) -> None:
        text = self.text_before(max(self.changes, default=0) + 1)
        if text != self.text:
            self.before, self.text = self.text, text
            self.revision += 1
