"""From "send it" to the question that confirms it. The text is frozen once asked: any change closes the question."""

from dataclasses import dataclass, replace
from functools import partial

from voice_agent.core.consenting import Consenting
from voice_agent.core.delivery import Delivery
from voice_agent.core.desks import Desk, Desks, Parcel
from voice_agent.core.drafting import Drafting
from voice_agent.core.floor import Floor, Kind
from voice_agent.core.ledger import Ledger
from voice_agent.core.question import Question
from voice_agent.domain.agents import MAX_PROMPT_BYTES
from voice_agent.domain.intents import Act, Asking, Intent, Route
from voice_agent.language import lines
from voice_agent.language.fragments import join_pieces


@dataclass(frozen=True)
class Wish:
    """To hear or send a draft, once its words are final."""

    desk: Desk
    send: bool
    at_once: bool = False


@dataclass(frozen=True)
class Apart:
    """A prompt that is not the draft, while it is being confirmed: "tell billing to ..."."""

    desk: Desk
    intent: Intent
    parcel: Parcel
    question: Question


class Sending:
    def __init__(
        self, floor: Floor, consenting: Consenting, ledger: Ledger, desks: Desks, drafting: Drafting, delivery: Delivery
    ) -> None:
        self._floor, self._consenting, self._ledger = floor, consenting, ledger
        self._desks, self._drafting, self._delivery = desks, drafting, delivery
        self._wish: Wish | None = None
        self._confirming: tuple[Desk, Question] | None = None
        self._apart: Apart | None = None

    @property
    def about_to_ask(self) -> bool:
        return self._wish is not None and self._wish.send

    def is_confirming(self, desk: Desk) -> bool:
        return self._confirming == (desk, self._consenting.question)

    def send_draft(self, desk: Desk, at_once: bool = False) -> None:
        self._consenting.close_our_own()
        self._wish = Wish(desk, send=True, at_once=at_once)

    def read_back(self, desk: Desk) -> None:
        self._wish = Wish(desk, send=False)

    def forget_wish(self) -> None:
        self._wish = None

    def send_apart(self, desk: Desk, intent: Intent) -> None:
        """If it is not confirmed, its words go to that agent's draft."""
        self.advance()
        follow_up, slash_command = intent.act is Act.FOLLOW_UP and desk.has_work, intent.act is Act.SLASH_COMMAND
        parcel = Parcel(intent.text, "unconfirmed", slash_command=slash_command)
        desk.outbox.append(parcel)
        if desk.info is None:
            self._delivery.put_back(desk, parcel)
            self._floor.report(lines.NO_AGENT)
            return
        asked = lines.send_apart(self._desks.title(desk), parcel.text, follow_up, slash_command)
        question = self._ask(desk, asked, parcel.text, partial(self._delivery.confirm, desk, parcel, follow_up))
        self._apart = Apart(desk, intent, parcel, question)

    def lengthen_apart(self, words: str) -> Intent | None:
        """The person only drew breath. Withdraw that prompt, and return the command with these words added."""
        apart = self._apart
        if apart is None or apart.parcel.slash_command or apart.question.first_spoken_at is not None:
            return None
        self._apart = None
        apart.desk.outbox.remove(apart.parcel)
        return replace(apart.intent, text=join_pieces(apart.parcel.text, words))

    def advance(self) -> None:
        apart = self._apart
        if apart is None or apart.question is self._consenting.question:
            return
        self._apart = None
        if apart.parcel.stage == "unconfirmed" and apart.parcel in apart.desk.outbox:
            self._delivery.put_back(apart.desk, apart.parcel)
            if not apart.parcel.slash_command:
                self._floor.say(self._desks.prefix(apart.desk) + lines.KEPT_IN_DRAFT, Kind.NEWS)

    def grant_wish(self) -> None:
        if self._wish and self._is_ready(self._wish):
            wish, self._wish = self._wish, None
            self._grant(wish)

    def _is_ready(self, wish: Wish) -> bool:
        desk, question = wish.desk, self._consenting.question
        if any(entry.job and entry.desk is desk and entry.route is not Route.QUESTION for entry in self._ledger):
            return False  # even an aside may yet turn out to be dictation
        if wish.send and question and not question.from_agent and not self._consenting.can_give_way:
            return False
        if desk.draft.settled and not self.is_confirming(desk):
            self._drafting.tidy(desk)
        return desk.draft.settled

    def _grant(self, wish: Wish) -> None:
        desk, text = wish.desk, wish.desk.draft.text
        queued = next((parcel for parcel in desk.outbox if parcel.stage == "ready"), None)
        if not text and wish.at_once and queued:
            hurry = partial(self._delivery.interrupt, desk, keep_outbox=True)
            self._ask(desk, lines.send_question(self._desks.title(desk), queued.text, at_once=True), queued.text, hurry)
        elif not text:
            self._floor.say(self._desks.prefix(desk) + lines.EMPTY_DRAFT)
        elif not wish.send:
            self._floor.say(text, Kind.REPLY)
            self._consenting.ask_again()
        elif len(text.encode()) > MAX_PROMPT_BYTES:
            self._floor.report(lines.TOO_LONG)
        else:
            self._confirm_draft(desk, wish.at_once and desk.working)

    def _confirm_draft(self, desk: Desk, at_once: bool) -> None:
        left_out = lines.left_out(self._ledger.held(desk), asides=len(self._ledger.left_out(desk, Route.ASIDE)))
        text = lines.send_question(self._desks.title(desk), desk.draft.text, at_once, left_out)
        question = self._ask(desk, text, desk.draft.text, partial(self._confirmed, desk, at_once), is_draft=True)
        question.outdated = partial(self.send_draft, desk, at_once)
        self._confirming = desk, question

    def _ask(self, desk: Desk, text: str, detail: str, act: partial[None], is_draft: bool = False) -> Question:
        return self._consenting.ask(
            Question(
                Asking.SEND,
                desk.name,
                text,
                lines.send_briefly(self._desks.title(desk)),
                agree=lambda _: act(),
                refuse=self._not_sent,
                detail=detail,
                subject=lambda: (desk.address, desk.draft.revision if is_draft else None),
                outdated=partial(self._not_sent, ""),
            )
        )

    def _not_sent(self, _reason: str) -> None:
        self._floor.say(lines.NOT_SENT)

    def _confirmed(self, desk: Desk, at_once: bool) -> None:
        if desk.info is None:
            self._floor.report(lines.NO_AGENT)
        else:
            parcel = Parcel(desk.draft.take(), "unconfirmed")
            desk.outbox.append(parcel)
            self._ledger.close_chapter(desk)
            self._delivery.confirm(desk, parcel, at_once=at_once)
