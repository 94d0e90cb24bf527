"""What a spoken command is, and how its consent policy is applied. The table itself is `voice_agent.commands`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import partial

from voice_agent.core.agents.sessions import AgentSession
from voice_agent.core.consent.question import Question
from voice_agent.core.input.log_entry import LogEntry
from voice_agent.core.input.utterance import Utterance
from voice_agent.core.machines import Machines
from voice_agent.core.speech.queue import Priority
from voice_agent.domain.effects import RunCommand
from voice_agent.domain.events import JobDone, JobEvent, JobFailed
from voice_agent.domain.intents import Act, Asking, Intent, Route
from voice_agent.english.grammar import Phrase, PhraseMatcher, When
from voice_agent.english.sentences import about_agents, about_consent


class Consent(Enum):
    NONE = auto()  # it changes nothing outside the conversation, or only stops something
    OWN_QUESTION = auto()  # its handler asks before anything is sent
    KNOWN_VOICE = auto()  # saying it is enough from a voice that may consent; any other must confirm
    CONFIRM = auto()
    SURE = auto()  # "yes, I'm sure"


@dataclass(frozen=True)
class Invocation:
    """One use of a command, as its handler sees it."""

    machines: Machines
    session: AgentSession  # of the agent that it is for
    intent: Intent
    entry: LogEntry
    may_consent: bool
    over_a_reply: bool = False  # it was said over a side answer or a read-back
    resumed_speech: bool = False  # it interrupted a line of ours, which "go on" resumes without the handler

    @property
    def title(self) -> str:
        return self.machines.sessions.title(self.session)

    @property
    def utterance(self) -> Utterance:
        return self.entry.pieces[0]

    def say(self, text: str) -> None:
        """A brief acknowledgement."""
        self.machines.speech.say(text)

    def reply(self, text: str) -> None:
        """An answer, which the window also shows, and which "stop" only silences."""
        self.machines.transcript.note("said", text)
        self.machines.speech.say(text, Priority.REPLY)

    def confirm(self, action: str, then: Callable[[], None], needs_sure: bool = False, detail: str = "") -> None:
        """Ask whether to do it. The answer counts only for this agent and this turn."""
        session = self.session
        self.machines.consent.ask(
            Question(
                Asking.CONFIRM,
                session.name,
                about_consent.confirm(action, needs_sure),
                agree=lambda _: then(),
                refuse=self.cancel,
                detail=detail,
                needs_sure=needs_sure,
                subject=lambda: (session.address, session.activity.turns),
                outdated=lambda: self.say(about_consent.MOVED_ON.format(title=self.title)),
            )
        )

    def cancel(self, _reason: str) -> None:
        self.say(about_consent.CANCELLED)

    def run_task(self, then: Callable[[str], None], preview: bool = False) -> None:
        """Have the listener do this command's I/O, and pass on what it returns."""

        def ended(event: JobEvent) -> None:
            if isinstance(event, JobDone):
                then(event.text)
            elif isinstance(event, JobFailed):
                self.machines.speech.report(event.problem)

        self.machines.env.jobs.start(lambda job: RunCommand(job, self.session.agent, self.intent, preview), ended)


@dataclass(frozen=True)
class Command:
    route: Route
    act: Act | None
    handler: Callable[[Invocation], None]
    consent: Consent | Callable[[Invocation], Consent] = Consent.CONFIRM
    # In the notation of `english/grammar/templates.py`. A mapping gives some phrases for certain moments only.
    phrases: str | Mapping[When, str] = field(default_factory=dict)
    # What its question asks to do: a sentence with {title} and {name}. Without one, the question repeats the words.
    action: str = ""
    previewed: bool = False  # its task words the question, because only the task knows the facts
    names_agent: bool = False  # `intent.name` picks the agent; otherwise it is the one in focus
    needs_agent: bool = False  # with none running, it only says so

    def ways_to_say(self) -> list[Phrase]:
        notations = {When.ALWAYS: self.phrases} if isinstance(self.phrases, str) else self.phrases
        return [Phrase(self.route, self.act, notation, when) for when, notation in notations.items()]

    def run(self, call: Invocation) -> None:
        policy = self.consent(call) if callable(self.consent) else self.consent
        if self.needs_agent and call.session.info is None:
            call.machines.speech.report(about_agents.NO_AGENT)
        elif policy in (Consent.NONE, Consent.OWN_QUESTION) or (policy is Consent.KNOWN_VOICE and call.may_consent):
            self.handler(call)
        elif self.previewed:
            call.machines.consent.close_our_own()  # a "yes" in the meantime must not answer an earlier question
            subject = call.session.address, call.session.activity.turns
            call.run_task(partial(self._confirm_preview, call, policy, subject), preview=True)
        else:
            self._confirm(
                call, policy, about_consent.command_action(self.action, call.title, call.intent, call.entry.text)
            )

    def _confirm_preview(self, call: Invocation, policy: Consent, subject: object, action: str) -> None:
        if (call.session.address, call.session.activity.turns) == subject:
            self._confirm(call, policy, about_consent.FOR_AGENT.format(title=call.title, action=action))
        else:
            call.say(about_consent.MOVED_ON.format(title=call.title))

    def _confirm(self, call: Invocation, policy: Consent, action: str) -> None:
        call.confirm(action, partial(self.handler, call), needs_sure=policy is Consent.SURE)


class CommandTable:
    def __init__(self, commands: Sequence[Command]) -> None:
        self.commands = commands
        self.phrases = PhraseMatcher([phrase for command in commands for phrase in command.ways_to_say()])
        self._by_intent = {(command.route, command.act): command for command in commands}

    def find(self, intent: Intent) -> Command:
        """An act with no row of its own, as in "allow it", is handled as its route is."""
        keys = ((intent.route, intent.act), (intent.route, None), (Route.SETTING, Act.UNKNOWN_COMMAND))
        return next(self._by_intent[key] for key in keys if key in self._by_intent)
