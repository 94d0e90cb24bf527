"""Changes to a draft. The person's own words go in at once; a model's version replaces them only if it is faithful."""

from collections.abc import Container
from dataclasses import replace
from functools import partial
from typing import Literal

from voice_agent.core.agents.sessions import AgentSession
from voice_agent.core.environment import Environment
from voice_agent.core.input.log_entry import LogEntry
from voice_agent.core.input.utterance_log import UtteranceLog
from voice_agent.core.speech.queue import OUTAGE_S, SpeechQueue
from voice_agent.domain.effects import Cue, LearnWord, Rewrite
from voice_agent.domain.events import DraftEdited, JobDone, JobEvent, JobFailed
from voice_agent.domain.intents import Route
from voice_agent.domain.session import Change, Rewritten, SetAside
from voice_agent.english.dictation.faithful import is_faithful
from voice_agent.english.dictation.fillers import remove_fillers
from voice_agent.english.edits import apply_edit, corrected_word
from voice_agent.english.edits.instructions import is_only_a_lead_in
from voice_agent.english.edits.merging import merged, words_added
from voice_agent.english.narration.speakable import gist
from voice_agent.english.sentences import about_draft

TIDY_FROM_WORDS = 40
REWRITE_UP_TO_CHARACTERS = 8_000  # a model could not write more back in time


class DraftEditing:
    def __init__(self, env: Environment, speech: SpeechQueue, log: UtteranceLog) -> None:
        self._env, self._speech, self._log = env, speech, log

    def apply(self, entry: LogEntry, settled: bool) -> None:
        """Make the draft agree with this entry's words and route."""
        draft = entry.session.draft
        says_nothing = is_only_a_lead_in(entry.text) and not (entry.moved_by_person or entry.pieces[0].typed)
        if entry.route in (Route.DICTATION, Route.EDIT) and not says_nothing:
            if entry.id not in draft and draft.replaced_since(entry.id):
                self._log.renumber(entry)
            change = Change("edit" if entry.route is Route.EDIT else "append", remove_fillers(entry.text))
            draft.put(entry.id, change, settled)
        else:
            draft.remove(entry.id)

    def finish(self, entry: LogEntry) -> None:
        """Its words are final. An edit that no rule understands goes to a model."""
        self.apply(entry, settled=True)
        draft = entry.session.draft
        if entry.route is not Route.EDIT or entry.id not in draft:
            return
        before, instruction = draft.text_before(entry.id), draft.changes[entry.id].text
        if word := corrected_word(before, instruction):
            self._env.effects.emit(LearnWord(*word))
        if before and apply_edit(before, instruction) is None:
            self._rewrite(entry.session, entry.id, "edit", instruction)

    def use_answer(self, entry: LogEntry) -> None:
        session = entry.session
        if not session.discussion.exchanges:
            self._speech.say(about_draft.NO_ANSWER_TO_USE)
            return
        session.draft.put(entry.id, Change("append", gist(session.discussion.latest.answer)))
        self._speech.cue(Cue.POP)
        self._rewrite(session, entry.id, "use_answer", entry.text)

    def tidy(self, session: AgentSession) -> None:
        draft = session.draft
        if self._env.llm.available and not draft.tidied and len(draft.text.split()) >= TIDY_FROM_WORDS:
            self._rewrite(session, draft.add(Change("tidy")), "tidy")

    def scratch(self, command: LogEntry) -> None:
        draft, earlier = command.session.draft, self._log.before(command)
        if earlier and earlier.route in (Route.START_OVER, Route.NEW_TOPIC) and not draft.text:
            self.bring_back(command.session)  # that was the last change
            return
        key = draft.last_own_change()
        if key is None:
            self._speech.say(about_draft.NOTHING_TO_SCRATCH)
            return
        change, entry, unscratched = draft.changes[key], self._log.find(key), draft.text
        kept, gone = entry.scratch_last_piece(change.text) if entry and change.kind == "append" else ("", change.text)
        self._cancel_work_on({key})
        if kept:
            draft.put(key, Change("append", kept))
        else:
            draft.remove(key)
        if change.kind == "replace":
            gone = words_added(draft.text, unscratched)  # the rest of it is still in the draft
        in_place = change.kind != "append" or change.rewritten
        draft.put_aside(SetAside(gone, undo=Rewritten(draft.text, unscratched) if in_place else None))
        self._speech.say(about_draft.SCRATCHED)

    def start_over(self, session: AgentSession, new_topic: bool = False) -> None:
        self._cancel_work_on(session.draft.changes)
        session.draft.put_aside(SetAside(session.draft.take(), session.discussion.take() if new_topic else ()))
        if new_topic:
            self._log.mark_send(session)
        self._speech.say(about_draft.NEW_TOPIC if new_topic else about_draft.STARTED_OVER)

    def bring_back(self, session: AgentSession) -> None:
        if returned := session.draft.bring_back():
            session.discussion.restore(returned.discussion)
        self._speech.say(about_draft.BROUGHT_BACK if returned else about_draft.NOTHING_TO_BRING_BACK)

    def edit_by_hand(self, session: AgentSession, event: DraftEdited) -> None:
        draft = session.draft
        self._cancel_work_on(draft.changes)
        for key, change in draft.changes.items():
            draft.put(key, change)  # as settled as it will ever be
        draft.add(Change("replace", merged(event.before, event.after, draft.text)))

    def _cancel_work_on(self, keys: Container[int]) -> None:
        """A result that is still on its way must not bring these words back."""
        for entry in self._log:
            if entry.id in keys:
                self._env.jobs.cancel(entry)
                entry.drop_doubts()

    def _rewrite(
        self, session: AgentSession, key: int, purpose: Literal["edit", "use_answer", "tidy"], instruction: str = ""
    ) -> None:
        before = session.draft.text_before(key)
        if self._env.llm.available and len(before) <= REWRITE_UP_TO_CHARACTERS:
            session.draft.put(key, session.draft.changes[key], settled=False)
            self._env.jobs.start(
                lambda job: Rewrite(job, purpose, before, instruction, session.discussion.exchanges),
                partial(self._rewritten, session, key, before, instruction),
                owner=self._log.find(key),
            )

    def _rewritten(self, session: AgentSession, key: int, before: str, instruction: str, event: JobEvent) -> None:
        if key not in session.draft:
            return
        change = session.draft.changes[key]
        discussed = " ".join(each.answer for each in session.discussion.exchanges) if change.kind == "append" else ""
        if isinstance(event, JobDone) and is_faithful(before, event.text, instruction, discussed):
            change = replace(change, rewritten=Rewritten(before, event.text))
        elif isinstance(event, JobFailed):
            self._speech.report(event.problem, once_in_s=OUTAGE_S)
        session.draft.put(key, change)
