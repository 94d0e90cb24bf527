"""Changes to a draft. The person's own words go in at once; a model's version replaces them only if it is faithful."""

from collections.abc import Container
from dataclasses import replace
from functools import partial
from typing import Literal

from voice_agent.core.desks import Desk, Desks
from voice_agent.core.floor import OUTAGE_S, Floor
from voice_agent.core.ledger import Entry, Ledger
from voice_agent.core.orders import JobEvent, Orders
from voice_agent.domain.effects import Cue, LearnWord, Rewrite
from voice_agent.domain.events import DraftEdited, JobDone, JobFailed
from voice_agent.domain.intents import Route
from voice_agent.domain.session import Change, Rewritten, SetAside
from voice_agent.language import lines
from voice_agent.language.edits import apply_edit, corrected_word
from voice_agent.language.edits.asks import is_only_a_lead_in
from voice_agent.language.edits.merging import merged, words_added
from voice_agent.language.faithful import is_faithful
from voice_agent.language.fillers import remove_fillers
from voice_agent.language.speakable import gist, sentences

TIDY_FROM_WORDS = 40
REWRITE_UP_TO_CHARACTERS = 8_000  # a model could not write more back in time
SET_ASIDE_KEPT = 20
MOST_OF_A_PIECE = 0.7


class Drafting:
    def __init__(self, orders: Orders, floor: Floor, ledger: Ledger, desks: Desks) -> None:
        self._orders, self._floor, self._ledger, self._desks = orders, floor, ledger, desks

    def file(self, entry: Entry, settled: bool) -> None:
        """Make the draft agree with this entry's words and route."""
        says_nothing = is_only_a_lead_in(entry.text) and not (entry.moved_by_person or entry.pieces[0].typed)
        if entry.route in (Route.DICTATION, Route.EDIT) and not says_nothing:
            if entry.id not in entry.desk.draft and entry.desk.draft.replaced_since(entry.id):
                self._ledger.renumber(entry)
            change = Change("edit" if entry.route is Route.EDIT else "append", remove_fillers(entry.text))
            entry.desk.draft.put(entry.id, change, settled)
        else:
            entry.desk.draft.remove(entry.id)

    def finish(self, entry: Entry) -> None:
        """Its words are final. An edit that no rule understands goes to a model."""
        self.file(entry, settled=True)
        if entry.route is not Route.EDIT or entry.id not in entry.desk.draft:
            return
        draft = entry.desk.draft
        before, instruction = draft.text_before(entry.id), draft.changes[entry.id].text
        if word := corrected_word(before, instruction):
            self._orders.give(LearnWord(*word))
        if before and apply_edit(before, instruction) is None:
            entry.job = self._rewrite(entry.desk, entry.id, "edit", instruction)

    def use_answer(self, entry: Entry) -> None:
        desk = entry.desk
        if not desk.discussion:
            self._floor.say(lines.NO_ANSWER_TO_USE)
            return
        desk.draft.put(entry.id, Change("append", gist(desk.discussion[-1].answer)))
        self._floor.cue(Cue.POP)
        entry.job = self._rewrite(desk, entry.id, "use_answer", entry.text)

    def tidy(self, desk: Desk) -> None:
        draft = desk.draft
        if self._orders.llm.available and not draft.tidied and len(draft.text.split()) >= TIDY_FROM_WORDS:
            key = self._orders.next_id()
            draft.put(key, Change("tidy"))
            self._rewrite(desk, key, "tidy")

    def scratch(self, command: Entry) -> None:
        desk, earlier = command.desk, self._ledger.before(command)
        if earlier and earlier.route in (Route.START_OVER, Route.NEW_TOPIC) and not desk.draft.text:
            self.bring_back(desk)  # that was the last change
            return
        key = desk.draft.last_own_change()
        if key is None:
            self._floor.say(lines.NOTHING_TO_SCRATCH)
            return
        change, entry, unscratched = desk.draft.changes[key], self._ledger.find(key), desk.draft.text
        kept, gone = _without_last_piece(entry, change.text) if entry and change.kind == "append" else ("", change.text)
        self._let_go({key})
        if kept:
            desk.draft.put(key, Change("append", kept))
        else:
            desk.draft.remove(key)
        if change.kind == "replace":
            gone = words_added(desk.draft.text, unscratched)  # the rest of it is still in the draft
        in_place = change.kind != "append" or change.rewritten
        self._set_aside(desk, SetAside(gone, undo=Rewritten(desk.draft.text, unscratched) if in_place else None))
        self._floor.say(lines.SCRATCHED)

    def start_over(self, desk: Desk, new_topic: bool = False) -> None:
        self._let_go(desk.draft.changes)
        self._set_aside(desk, SetAside(desk.draft.take(), tuple(desk.discussion) if new_topic else ()))
        if new_topic:
            desk.discussion.clear()
            self._ledger.close_chapter(desk)
        self._floor.say(lines.NEW_TOPIC if new_topic else lines.STARTED_OVER)

    def bring_back(self, desk: Desk) -> None:
        if not desk.set_aside:
            self._floor.say(lines.NOTHING_TO_BRING_BACK)
            return
        returned = desk.set_aside.pop()
        self._desks.add(desk, Change("append", returned.text, returned.undo))
        desk.discussion[:0] = returned.discussion
        self._floor.say(lines.BROUGHT_BACK)

    def edit_by_hand(self, event: DraftEdited) -> None:
        desk = self._desks.of(event.agent) or self._desks.focus
        self._let_go(desk.draft.changes)
        for key, change in desk.draft.changes.items():
            desk.draft.put(key, change)  # as settled as it will ever be
        self._desks.add(desk, Change("replace", merged(event.before, event.after, desk.draft.text)))

    def _let_go(self, keys: Container[int]) -> None:
        """A result that is still on its way must not bring these words back."""
        for entry in self._ledger:
            if entry.id in keys:
                self._orders.cancel(entry.job)
                entry.job, entry.doubts = None, ()

    def _set_aside(self, desk: Desk, item: SetAside) -> None:
        if (
            item.text or item.discussion or item.undo
        ):  # only the latest can be undone in place, and each undo holds two drafts
            desk.set_aside = [*(replace(each, undo=None) for each in desk.set_aside), item][-SET_ASIDE_KEPT:]

    def _rewrite(
        self, desk: Desk, key: int, purpose: Literal["edit", "use_answer", "tidy"], instruction: str = ""
    ) -> int | None:
        before = desk.draft.text_before(key)
        if not self._orders.llm.available or len(before) > REWRITE_UP_TO_CHARACTERS:
            return None
        desk.draft.put(key, desk.draft.changes[key], settled=False)
        return self._orders.start(
            lambda job: Rewrite(job, purpose, before, instruction, tuple(desk.discussion)),
            partial(self._rewritten, desk, key, before, instruction),
        )

    def _rewritten(self, desk: Desk, key: int, before: str, instruction: str, event: JobEvent) -> None:
        if entry := self._ledger.find(key):
            entry.job = None
        if key not in desk.draft:
            return
        change = desk.draft.changes[key]
        discussed = " ".join(exchange.answer for exchange in desk.discussion) if change.kind == "append" else ""
        if isinstance(event, JobDone) and is_faithful(before, event.text, instruction, discussed):
            change = replace(change, rewritten=Rewritten(before, event.text))
        elif isinstance(event, JobFailed):
            self._floor.report(event.problem, once_in_s=OUTAGE_S)
        desk.draft.put(key, change)


def _without_last_piece(entry: Entry, text: str) -> tuple[str, str]:
    """Split off the sentences that the last breath held: pieces are joined, but "that" means only the last."""
    entry.pieces_scratched += 1
    if len(entry.pieces) <= entry.pieces_scratched:
        return "", text
    kept, gone = sentences(text), list[str]()
    wanted = len(entry.pieces[-entry.pieces_scratched].text.split()) * MOST_OF_A_PIECE
    while kept and len(" ".join(gone).split()) < wanted:
        gone.insert(0, kept.pop())
    entry.text = " ".join(kept) or entry.text
    return " ".join(kept), " ".join(gone)
