"""The draft is a pure fold over its changes, so a correction or a better transcript alters just one of them."""

from itertools import takewhile

from voice_agent.domain.session import Change
from voice_agent.language.edits import apply_edit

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
    def __init__(self) -> None:
        self.changes: dict[int, Change] = {}  # by ledger id, in the order they were spoken
        self.text = ""
        self.before = ""
        self.revision = 0
        self._unsettled: set[int] = set()
        self._text_after: dict[int, str] = {}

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

    def _refold(self, changed: int) -> None:
        self._text_after = {key: text for key, text in self._text_after.items() if key < changed}
        text = self.text_before(next(reversed(self.changes), 0) + 1)
        if text != self.text:
            self.before, self.text = self.text, text
            self.revision += 1
