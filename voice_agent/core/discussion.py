"""Side questions. They are answered aloud as the answer arrives, and never touch the draft or the agent."""

from dataclasses import dataclass
from functools import partial

from voice_agent.core.consenting import Consenting
from voice_agent.core.floor import Floor, Kind, Line
from voice_agent.core.journal import Journal
from voice_agent.core.ledger import Entry
from voice_agent.core.orders import JobEvent, Orders
from voice_agent.core.progress import Progress
from voice_agent.core.question import Question
from voice_agent.domain.effects import Background, Exchange, Remember, Research, SaveSetting
from voice_agent.domain.events import JobDone, JobFailed, JobSaid, JobStepped
from voice_agent.domain.intents import Asking
from voice_agent.domain.view import Remark
from voice_agent.language import lines
from voice_agent.language.speakable import gist, sentences

EXCHANGES_KEPT = 12
INQUIRIES_KEPT = 20


@dataclass(eq=False)
class Inquiry:
    entry: Entry
    line: Line
    progress: Progress
    remark: int
    job: int | None = None
    exchange: Exchange | None = None
    filled: bool = False
    abandoned: bool = False


class Discussion:
    def __init__(self, orders: Orders, floor: Floor, journal: Journal, consenting: Consenting) -> None:
        self._orders, self._floor, self._journal, self._consenting = orders, floor, journal, consenting
        self._inquiries: list[Inquiry] = []

    def ask(self, entry: Entry) -> None:
        self.withdraw(entry)
        line = self._floor.say("", Kind.REPLY, self._orders.pauses.answer_wait_s, complete=False)
        inquiry = Inquiry(entry, line, Progress(self._orders.now, lines.STILL_WAITING), self._orders.next_id())
        self._inquiries = [*self._inquiries[-INQUIRIES_KEPT:], inquiry]
        if self._orders.llm.available:
            self._research(inquiry)
        elif self._orders.llm.offer:
            self._offer_agent(inquiry, self._orders.llm.offer)
        else:
            self._say_instead(inquiry, lines.NO_MODEL_FOR_QUESTIONS)

    def withdraw(self, entry: Entry) -> None:
        """It was not a question after all, or not the whole of one."""
        for inquiry in [inquiry for inquiry in self._inquiries if inquiry.entry is entry]:
            self._abandon(inquiry)
            self._forget_exchange(inquiry)
            self._inquiries.remove(inquiry)

    def abandon_all(self) -> None:
        for inquiry in self._inquiries:
            self._abandon(inquiry)

    def advance(self, may_update: bool) -> None:
        for inquiry in self._inquiries:
            if inquiry.job is None or inquiry.line.sentences or inquiry.line.dropped or not may_update:
                continue
            if inquiry.filled:
                inquiry.progress.advance(self._orders, self._floor)
            elif self._orders.due(inquiry.progress.since + self._orders.pauses.filler_s) and self._floor.idle:
                inquiry.filled = True
                self._floor.say(lines.ONE_SEC, Kind.UPDATE)

    def _research(self, inquiry: Inquiry) -> None:
        entry, desk = inquiry.entry, inquiry.entry.desk
        background = Background(desk.draft.text, tuple(desk.discussion), desk.last_prompt, desk.last_result)
        inquiry.job = self._orders.start(
            lambda job: Research(job, desk.agent, entry.text, background), partial(self._arrived, inquiry)
        )

    def _offer_agent(self, inquiry: Inquiry, agent: str) -> None:
        """Asked here and not after a result, where it would take a "yes" that was meant for the agent."""

        def answered(answer: str, _: str) -> None:
            self._orders.settings = self._orders.settings.changed("llm", "use_agent", answer)
            self._orders.give(SaveSetting("llm", "use_agent", answer))
            inquiry.line = self._floor.say("", Kind.REPLY, complete=False)
            if answer == "yes":
                inquiry.progress.since = self._orders.now
                self._research(inquiry)
            else:
                self._say_instead(inquiry, lines.AGENT_NOT_USED)

        self._floor.drop(inquiry.line)  # the question may never be answered
        text, name = lines.may_use_agent(agent), inquiry.entry.desk.name
        question = Question(Asking.CONFIRM, name, text, text, partial(answered, "yes"), partial(answered, "no"))
        question.subject = lambda: (inquiry.abandoned, self._orders.llm.offer)
        self._consenting.ask(question)

    def _say_instead(self, inquiry: Inquiry, text: str) -> None:
        self._journal.put(Remark(inquiry.remark, "said", text))
        inquiry.line.sentences, inquiry.line.complete = sentences(text), True

    def _abandon(self, inquiry: Inquiry) -> None:
        self._orders.cancel(inquiry.job)
        self._floor.drop(inquiry.line)
        inquiry.job, inquiry.abandoned = None, True

    def _arrived(self, inquiry: Inquiry, event: JobEvent) -> None:
        line = inquiry.line
        match event:
            case JobStepped(step=step):
                inquiry.progress.step = step
            case JobSaid(text=text):
                line.sentences += sentences(text)
                self._keep(inquiry, " ".join(line.sentences))
            case JobDone(text=answer):
                inquiry.job, line.complete = None, True
                line.sentences = line.sentences or sentences(gist(answer))
                self._keep(inquiry, answer)
                inquiry.entry.answer = f"{inquiry.entry.text}\n{answer}"
                self._orders.give(Remember("answer", inquiry.entry.desk.agent, inquiry.entry.answer))
            case JobFailed(problem=problem):
                self._abandon(inquiry)
                self._floor.report(problem)

    def _keep(self, inquiry: Inquiry, answer: str) -> None:
        """Kept as it arrives, so that "use that" works over an answer that is still being spoken."""
        self._forget_exchange(inquiry)
        desk, inquiry.exchange = inquiry.entry.desk, Exchange(inquiry.entry.text, answer)
        desk.discussion = [*desk.discussion, inquiry.exchange][-EXCHANGES_KEPT:]
        self._journal.put(Remark(inquiry.remark, "answer", answer))

    def _forget_exchange(self, inquiry: Inquiry) -> None:
        desk = inquiry.entry.desk
        desk.discussion = [exchange for exchange in desk.discussion if exchange is not inquiry.exchange]
