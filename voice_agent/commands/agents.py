"""Commands that start, steer and ask about agents. `{agent}` takes only the name of a running one."""

import asyncio
from typing import cast

from voice_agent.commands.tasks import Task, TaskCall
from voice_agent.core.commands import Command, Consent, Invocation
from voice_agent.domain.agents import AgentKind
from voice_agent.domain.intents import Act, Route
from voice_agent.english.grammar import When
from voice_agent.english.narration.screen import read_screen
from voice_agent.english.sentences import about_agents

_NAMED = "({agent}|the {agent} (agent|session|project|one))"
_START = "(start|launch|open|spin up|fire up|start up|open up)"
_NEW_AGENT = "([a|another|a new|a second] {kind} [agent|session]|(an|another|a new|a second) agent)"
_WHEN = "(when|once|after|as soon as)"
_TELL_IT = "((tell|ask) it to|have it)"
_FINISHES = "(finishes|is (done|finished|through)|has finished|completes)"
_FOLLOW_UPS = "(follow (up|ups)|followup|followups|queued (prompt|prompts))"


def status(call: Invocation) -> None:
    call.reply(call.machines.reports.status(call.session))


def status_of_all(call: Invocation) -> None:
    m = call.machines
    call.reply(" ".join(m.reports.status(session) for session in m.sessions.attached) or about_agents.NO_AGENT)


def switch(call: Invocation) -> None:
    call.machines.sessions.switch_to(call.session)
    call.say(about_agents.switched(call.machines.reports.status(call.session), bool(call.session.draft.text)))


def send_direct(call: Invocation) -> None:
    call.machines.sending.send_direct(call.session, call.intent)


def list_follow_ups(call: Invocation) -> None:
    sessions = call.machines.sessions
    call.reply(
        about_agents.follow_ups([(sessions.title(each), prompt.text) for each in sessions for prompt in each.outbox])
    )


def cancel_follow_ups(call: Invocation) -> None:
    call.say(about_agents.follow_ups_cancelled(call.machines.delivery.cancel_waiting(call.session)))


async def screen(call: TaskCall) -> str:
    return read_screen(await call.agent.screen())


async def start(call: TaskCall) -> str:
    supervisor = call.adapters.supervisor
    project = await asyncio.to_thread(supervisor.find_project, call.intent.name)
    agent = await supervisor.start(project, cast(AgentKind | None, call.intent.text or None))
    call.adapters.refresh_agents(agent.info.id)
    return about_agents.STARTED.format(name=agent.info.name)


async def resume(call: TaskCall) -> str:
    focus = call.target.info.id if call.target else None
    agent = await call.adapters.supervisor.resume(call.intent.name, call.folder, focus=focus)
    call.adapters.refresh_agents(agent.info.id)
    return about_agents.RESUMED.format(name=agent.info.name)


async def rename(call: TaskCall) -> str:
    call.adapters.supervisor.rename(call.agent.info.id, call.intent.name)
    call.adapters.refresh_agents(None)
    return about_agents.RENAMED.format(name=call.agent.info.name)


async def close(call: TaskCall) -> str:
    await call.adapters.supervisor.close(call.agent.info.id)
    return about_agents.CLOSED.format(name=call.agent.info.name)


ROWS = (
    Command(Route.QUESTION, Act.AGENT_STATUS, status, Consent.NONE, """
        what (is <worker>|are you) (doing|working on|up to) [at the moment] | how is <worker> (doing|going|getting on)
        is <worker> [still] (done|finished|working|busy|running|going|stuck) [yet]
        (has|did) <worker> (finished|finish) [yet]
        [what's the] status | what's the progress | what's (happening|going on) | any (progress|news|update|updates)
        status (update|report) | are you (done|finished) [yet]
        what is {agent} (doing|working on|up to) | how is {agent} (doing|going|getting on)
        is {agent} [still] (done|finished|busy) [yet] | (has|did) {agent} (finished|finish) [yet]
    """, names_agent=True),
    Command(Route.QUESTION, Act.EVERYONE_STATUS, status_of_all, Consent.NONE, """
        (what|how) (is (everyone|everybody|each agent)|are (they [all]|[all] [the|my] agents)) (doing|working on|up to)
        (which|what) agents are (there|running|busy|open) | who is (running|busy|working) | list [the|my|all] agents
        is (everyone|everybody) (done|finished) [yet]
    """),
    Command(Route.QUESTION, Act.READ_SCREEN, Task(screen), Consent.NONE, """
        what's (on|showing on) (the|its|their) (screen|terminal) | read [me|out] (the|its) (screen|terminal) [to me]
        what does (the|its) (screen|terminal) (say|show) | (read|tell) me what's on (the|its) screen
    """, needs_agent=True),
    Command(Route.SUPERVISE, Act.START_AGENT, Task(start), Consent.KNOWN_VOICE, {
        When.ALWAYS: f"{_START} {_NEW_AGENT} (in|on|for) [the|my] {{name}} [project|folder|repo|directory]",
        When.AFTER_KEYWORD: f"{_START} [the|my] {{name}} (project|folder|repo)",
    }, action=about_agents.START_ACTION),
    Command(Route.SETTING, Act.RESUME, Task(resume), Consent.KNOWN_VOICE, {
        When.ALWAYS: """
            (resume|reopen|continue|go back to) [the|my|our] (last|previous|latest|most recent) (session|conversation)
            (resume|reopen) [the|my|our] (session|conversation)
            (resume|reopen) [the|my|our] {name} (session|conversation)
            (resume|reopen) (the|my|our) (session|conversation) (about|on|for|called|named) [the] {name}
        """,
        When.AFTER_KEYWORD: "resume [the] {name}",
    }, action=about_agents.RESUME_ACTION),
    Command(Route.SUPERVISE, Act.SWITCH_AGENT, switch, Consent.NONE, {
        When.ALWAYS: f"(switch [over|back]|go back|go over|change over|back|[i want to|let me] talk) to {_NAMED}",
        When.AFTER_KEYWORD: "switch to [the] {name} [agent|session|project]",
    }, names_agent=True),
    Command(Route.SUPERVISE, Act.RENAME_AGENT, Task(rename), Consent.NONE, {
        When.ALWAYS: """
            rename (this [one]|(this|the|the current) (agent|session)) (to|as) {name}
            (call|name) this (agent|session) {name}
        """,
        When.AFTER_KEYWORD: "rename [it|that] (to|as) {name} | (call|name) (this|it) {name}",
    }, needs_agent=True),
    Command(Route.SUPERVISE, Act.CLOSE_AGENT, Task(close), Consent.CONFIRM, {
        When.ALWAYS: f"""
            (close|quit|shut down|dismiss) (this agent|the [current] agent|this session)
            (close [down]|quit|shut down|dismiss) {_NAMED}
        """,
        When.AFTER_KEYWORD: "close [<it>|this one]",
    }, action=about_agents.CLOSE_ACTION, names_agent=True, needs_agent=True),
    Command(Route.SUPERVISE, Act.TELL_AGENT, send_direct, Consent.OWN_QUESTION, f"""
        (tell|ask) {_NAMED} (to|that) {{text}}
    """, names_agent=True),
    Command(Route.SUPERVISE, Act.SLASH_COMMAND, send_direct, Consent.OWN_QUESTION, {
        When.ALWAYS: "(run|do|execute) [the|a] (slash [command]|/) {slash} [command]",
        When.AFTER_KEYWORD: "(slash|/) {slash}",
    }),
    # In the middle of a draft, "it" is more likely the upload than the agent: "when it finishes, show a toast".
    Command(Route.SUPERVISE, Act.FOLLOW_UP, send_direct, Consent.OWN_QUESTION, {
        When.ALWAYS: f"""
            {_WHEN} <the_agent> {_FINISHES} [then] [{_TELL_IT}] {{text}} | queue a follow up to {{text}}
            {_WHEN} it {_FINISHES} [then] ({_TELL_IT} {{text}}|{{chore}})
            {_WHEN} {{agent}} {_FINISHES} [then] [{_TELL_IT}] {{text}}
        """,
        When.NOT_DRAFTING: f"{_WHEN} it {_FINISHES} [then] {{text}}",
    }, names_agent=True),
    Command(Route.SUPERVISE, Act.LIST_FOLLOW_UPS, list_follow_ups, Consent.NONE, f"""
        [list|read [me]|what are|tell me|show [me]|are there|do (i|we) have] [the|my|any|all [the]] {_FOLLOW_UPS}
        (what|which) {_FOLLOW_UPS} (are there|are (queued|waiting|pending)|do (i|we) have) | what's queued [up]
    """),
    Command(Route.SUPERVISE, Act.CANCEL_FOLLOW_UPS, cancel_follow_ups, Consent.NONE, f"""
        (cancel|clear|drop|forget|delete|remove|scrap) [the|my|that|those|all [[of] (the|my)]] {_FOLLOW_UPS}
    """),
)  # fmt: skip
