"""Side questions. They are answered aloud as the answer arrives, and never touch the draft or the agent."""

from dataclasses import dataclass
from functools import partial

from voice_agent.core.consent.question import Question
from voice_agent.core.consent.tracker import ConsentTracker
from voice_agent.core.environment import Environment
from voice_agent.core.input.log_entry import LogEntry
from voice_agent.core.speech.progress import Progress
from voice_agent.core.speech.queue import Priority, QueuedSpeech, SpeechQueue
from voice_agent.core.speech.transcript import Transcript
from voice_agent.domain.effects import Background, Exchange, Remember, Research
from voice_agent.domain.events import JobDone, JobEvent, JobFailed, JobSaid, JobStepped
from voice_agent.domain.intents import Asking
from voice_agent.domain.view import Remark
from voice_agent.english.narration.speakable import gist
from voice_agent.english.sentences import about_listener

QUESTIONS_KEPT = 20


@dataclass(eq=False)
class SideQuestion:
    entry: LogEntry
    reply: QueuedSpeech
    remark: int
    progress: Progress | None = None  # once it has gone to the model
    exchange: Exchange | None = None
    said_one_sec: bool = False
    abandoned: bool = False


class SideQuestions:
    def __init__(self, env: Environment, speech: SpeechQueue, transcript: Transcript, consent: ConsentTracker) -> None:
        self._env, self._speech, self._transcript, self._consent = env, speech, transcript, consent
        self._questions: list[SideQuestion] = []

    def ask(self, entry: LogEntry) -> None:
        self.withdraw(entry)
        reply = self._speech.say("", Priority.REPLY, self._env.pauses.answer_wait_s, complete=False)
        question = SideQuestion(entry, reply, self._env.next_id())
        self._questions = [*self._questions[-QUESTIONS_KEPT:], question]
        if self._env.llm.available:
            self._research(question)
        elif self._env.llm.offer:
            self._offer_agent(question, self._env.llm.offer)
        else:
            self._say_instead(question, about_listener.NO_MODEL_FOR_QUESTIONS)

    def withdraw(self, entry: LogEntry) -> None:
        """It was not a question after all, or not the whole of one."""
        for question in [each for each in self._questions if each.entry is entry]:
            self._abandon(question)
            entry.session.discussion.remove(question.exchange)
            self._questions.remove(question)

    def abandon_all(self) -> None:
        for question in self._questions:
            self._abandon(question)

    def give_updates(self) -> None:
        for question in self._questions:
            progress, reply = question.progress, question.reply
            if progress is None or reply.complete or reply.sentences or reply.dropped:
                continue
            if question.said_one_sec:
                progress.advance(self._env, self._speech)
            elif self._env.clock.wait_until(progress.since + self._env.pauses.filler_s) and self._speech.idle:
                question.said_one_sec = True
                self._speech.say(about_listener.ONE_SEC, Priority.UPDATE)

    def _research(self, question: SideQuestion) -> None:
        session, text = question.entry.session, question.entry.text
        last_prompt, last_result = session.activity.last_prompt, session.activity.last_result
        background = Background(session.draft.text, session.discussion.exchanges, last_prompt, last_result)
        question.progress = progress = Progress(self._env.clock.now, about_listener.STILL_WAITING)
        arrived = partial(self._arrived, question, progress)
        self._env.jobs.start(lambda job: Research(job, session.agent, text, background), arrived, owner=question)

    def _offer_agent(self, question: SideQuestion, agent: str) -> None:
        """Asked here and not after a result, where it would take a "yes" that was meant for the agent."""

        def answered(answer: str, _: str) -> None:
            self._env.change_setting("llm", "use_agent", answer)
            question.reply = self._speech.say("", Priority.REPLY, complete=False)
            if answer == "yes":
                self._research(question)
            else:
                self._say_instead(question, about_listener.AGENT_NOT_USED)

        self._speech.drop(question.reply)  # the offer may never be answered
        self._consent.ask(
            Question(
                Asking.CONFIRM,
                question.entry.session.name,
                about_listener.may_use_agent(agent),
                agree=partial(answered, "yes"),
                refuse=partial(answered, "no"),
                subject=lambda: (question.abandoned, self._env.llm.offer),
            )
        )

    def _say_instead(self, question: SideQuestion, text: str) -> None:
        self._transcript.put(Remark(question.remark, "said", text))
        question.reply.add_text(text, complete=True)

    def _abandon(self, question: SideQuestion) -> None:
        self._env.jobs.cancel(question)
        self._speech.drop(question.reply)
        question.abandoned = True

    def _arrived(self, question: SideQuestion, progress: Progress, event: JobEvent) -> None:
        entry, reply = question.entry, question.reply
        match event:
            case JobStepped(step=step):
                progress.take_step(step)
            case JobSaid(text=text):
                reply.add_text(text, complete=False)
                self._keep(question, " ".join(reply.sentences))
            case JobDone(text=answer):
                reply.add_text("" if reply.sentences else gist(answer), complete=True)
                self._keep(question, answer)
                entry.note_answer(answer)
                self._env.effects.emit(Remember("answer", entry.session.agent, entry.answer))
            case JobFailed(problem=problem):
                self._abandon(question)
                self._speech.report(problem)

    def _keep(self, question: SideQuestion, answer: str) -> None:
        """Kept as it arrives, so that "use that" works over an answer that is still being spoken."""
        discussion = question.entry.session.discussion
        discussion.remove(question.exchange)
        question.exchange = Exchange(question.entry.text, answer)
        discussion.add(question.exchange)
        self._transcript.put(Remark(question.remark, "answer", answer))
