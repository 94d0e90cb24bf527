"""Commands that read and switch an agent's permission mode."""

from dataclasses import replace

from voice_agent.commands.tasks import Task, TaskCall
from voice_agent.core.commands import Command, Consent, Invocation
from voice_agent.core.consent.question import own_choice
from voice_agent.domain.agents import MODES, UNGUARDED_MODES, Option, Poll
from voice_agent.domain.intents import Act, Intent, Route
from voice_agent.english.grammar import When
from voice_agent.english.grammar.choices import pick
from voice_agent.english.sentences import about_agents, common

_MODE = "[the] (permission|permissions|approval) mode"


async def current_mode(call: TaskCall) -> str:
    return await call.agent.mode()


def offer_modes(call: Invocation, current: str) -> None:
    others = {common.mode_name(mode): mode for mode in _modes(call) if mode != current}
    if not others:
        call.say(about_agents.no_such_mode(call.title, ()))
        return
    poll = Poll(about_agents.which_mode(call.title, current), tuple(Option(name) for name in others))

    def switch(words: str) -> None:
        if (picked := pick(words, poll)) and picked[0] in others:
            intent = Intent(Route.SETTING, Act.SET_MODE, name=others[picked[0]])
            SET_MODE.run(replace(call, intent=intent, may_consent=True))  # the pick has passed the consent rules

    question = own_choice(call.session.name, poll, switch)
    call.machines.consent.ask(replace(question, refuse=call.cancel, subject=lambda: call.session.address))


def consent_to_mode(call: Invocation) -> Consent:
    if call.intent.name not in _modes(call):
        return Consent.NONE  # it is only refused
    return Consent.SURE if call.intent.name in UNGUARDED_MODES else Consent.KNOWN_VOICE


async def set_mode(call: TaskCall) -> str:
    await call.adapters.supervisor.switch_mode(call.agent.info.id, call.intent.name)
    return about_agents.now_in_mode(call.intent.name)


class SetMode(Task):
    def __call__(self, call: Invocation) -> None:
        if call.intent.name in _modes(call):
            super().__call__(call)
        else:
            call.say(about_agents.no_such_mode(call.title, _modes(call)))


def _modes(call: Invocation) -> tuple[str, ...]:
    return MODES[call.session.info.kind] if call.session.info else ()


ROWS = (
    Command(Route.SETTING, Act.WHICH_MODE, Task(current_mode, then=offer_modes), Consent.OWN_QUESTION, {
        When.ALWAYS: f"""
        [what's|tell me|change|switch] {_MODE} | [list [the]] permission modes | what's the current [permission] mode
            (what|which) [permission|permissions] mode (are (we|you)|am i|is <worker>) (in|on|using)
            (what|which) permission mode
        """,
        When.AFTER_KEYWORD: "[what|which] mode | modes | permissions",
    }, needs_agent=True),
    Command(Route.SETTING, Act.SET_MODE, SetMode(set_mode), consent_to_mode, {
        When.ALWAYS: f"""
            [<set>|switch] {_MODE} [to] {{mode}} [mode]
        (<switch> [back] (to|into)|enter|put <worker> (in|into)) {{mode}} [permission] mode | {{mode}} permission mode
        """,
        When.AFTER_KEYWORD: "[use|turn on] {mode} mode | [<set>|switch] [the] mode [to] {mode} | [<switch> to] {mode}",
    }, action=about_agents.SET_MODE_ACTION, needs_agent=True),
)  # fmt: skip
SET_MODE = ROWS[-1]
