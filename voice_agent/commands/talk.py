"""Commands about the conversation itself: answering, stopping, muting, resuming and repeating."""

import re
from dataclasses import replace
from functools import partial

from voice_agent.core.agents.sessions import AgentSession
from voice_agent.core.commands import Command, Consent, Invocation
from voice_agent.core.speech.queue import Priority
from voice_agent.domain.intents import Act, Route
from voice_agent.english.grammar import When
from voice_agent.english.sentences import about_agents, about_consent, about_draft, about_listener
from voice_agent.text.numbers import NUMBERS, ORDINALS

KEYWORD_WAIT_S = 2
CARRY_ON_WITHIN_S = 60  # after a stop; any later, "carry on" asks first
# "What were you saying?" shares its route with "carry on", but must never set an agent going.
ABOUT_OUR_SPEECH = re.compile(r"\b(?:say|tell|talk|read|speak|listen|sentence|thought|answer|where)", re.IGNORECASE)
_NUMBER = "|".join([*list(NUMBERS)[1:11], *"123456789"])


def agree(call: Invocation) -> None:
    call.machines.consent.agree(call.utterance, call.intent)


def refuse(call: Invocation) -> None:
    call.machines.consent.refuse(call.utterance, call.intent)


def stop(call: Invocation) -> None:
    m = call.machines
    m.side_questions.abandon_all()
    m.speech.drop_all(Priority.REPLY, Priority.UPDATE)
    if call.over_a_reply and not (call.intent.name or call.intent.act):
        return
    at_work = [each for each in m.sessions.attached if each.has_work or each.outbox or each.activity.will_restart]
    targets = _to_stop(call, at_work)
    for session in targets:
        m.delivery.interrupt(session)
    if not targets:
        m.speech.say(about_agents.nothing_stopped([session.name for session in at_work]))


def _to_stop(call: Invocation, at_work: list[AgentSession]) -> list[AgentSession]:
    if call.intent.act is Act.STOP_EVERYONE:
        return at_work
    question = call.machines.consent.question
    meant = call.machines.sessions.named(call.intent.name or (question.agent if question else ""))
    if meant in at_work:
        return [meant]
    return at_work if len(at_work) == 1 and not call.intent.name else []


def mute(call: Invocation) -> None:
    m = call.machines
    m.enrolment.abandon()
    m.side_questions.abandon_all()
    m.consent.close()  # an agent's request is asked afresh after the catch-up
    m.speech.set_muted(True)


def go_on(call: Invocation) -> None:
    m = call.machines
    if call.resumed_speech:
        return
    stopped = [each for each in (m.sessions.focus, *m.sessions) if each.activity.interrupted_at and each.info]
    if m.consent.question:
        m.consent.ask_again()
    elif stopped and not ABOUT_OUR_SPEECH.search(call.utterance.text):
        _carry_on(replace(call, session=stopped[0]))
    elif not m.speech.take_up_again():
        m.speech.say(about_listener.LISTENING)


def _carry_on(call: Invocation) -> None:
    """The words are consent only when they can mean nothing else. Otherwise we ask."""
    m, session, earlier = call.machines, call.session, call.machines.log.before(call.entry)
    if (
        call.utterance.may_consent
        and call.utterance.context.asking is None
        and session is m.sessions.focus
        and call.utterance.began_at - (session.activity.interrupted_at or 0) <= CARRY_ON_WITHIN_S
        and not (earlier and earlier.route is Route.HANG_ON)  # "go ahead" may then mean that the person is back
    ):
        m.delivery.carry_on(session)
    else:
        call.confirm(
            about_agents.carry_on_action(call.title),
            partial(m.delivery.carry_on, session),
            detail=about_agents.CARRY_ON_PROMPT,
        )


def repeat(call: Invocation) -> None:
    m, last = call.machines, call.machines.speech.last_begun
    if m.consent.question and (last is None or last.priority is Priority.QUESTION):
        m.consent.ask_again(in_full=True)
    elif last and last.priority is not Priority.QUESTION:
        m.speech.say(" ".join(last.sentences), Priority.REPLY)
    else:
        m.speech.say(about_listener.NOTHING_TO_REPEAT)


def recap(call: Invocation) -> None:
    m, session = call.machines, call.session
    topic, status = session.discussion.latest.question, m.reports.status(session)
    call.reply(about_draft.recap(topic, session.draft.text, m.log.held(session), status, session.activity.last_result))


def exact_command(call: Invocation) -> None:
    question = call.machines.consent.question
    call.reply(about_consent.exact(question.detail if question else ""))
    call.machines.consent.ask_again()


def list_commands_if_silent(call: Invocation) -> None:
    call.machines.utterances.unless_more_is_said(KEYWORD_WAIT_S, partial(call.reply, about_listener.COMMANDS))


def unknown(call: Invocation) -> None:
    call.say(about_listener.UNKNOWN_COMMAND)


# Rows with no phrases are recognised in `english/grammar`: answers by `answers.py`, and the rest by `matching.py`.
ROWS = (
    Command(Route.YES, None, agree, Consent.NONE),
    Command(Route.YES_SURE, None, agree, Consent.NONE),
    Command(Route.NO, None, refuse, Consent.NONE),
    Command(Route.CHOICE, None, agree, Consent.NONE, {
        When.ASKING_TO_CHOOSE: f"""
            [the] ({"|".join(ORDINALS)}|last) [one|option|choice] | (option|number|choice) ({_NUMBER})
        """,
    }),
    Command(Route.STOP, None, stop, Consent.NONE, {
        When.ALWAYS: """
            [<giving_up>+] <stopping> [immediately|at once] [<giving_up>+] | that's enough [of that] | enough talking
            interrupt [<worker>] | (make|tell|get) <worker> [to] stop | shut up | be quiet | silence | emergency stop
            i (want|need|would like) [<worker>] to (stop|abort) [<it>] | abort mission | no more talking
            don't (say|do) (anything (else|more)|any more|anymore)
            (stop|interrupt|halt) ({agent}|the {agent} (agent|session)) | tell {agent} to stop
        """,
        When.NOT_ASKING: "[<giving_up>+] [i (want|need|would like) to] <cancelling> [<giving_up>+]",
    }),
    Command(Route.STOP, Act.STOP_EVERYONE, stop, Consent.NONE, """
        (stop|interrupt|halt|abort) (everyone|everybody|them all|all of them|(all|both) [[of] the] agents|every agent)
        (everyone|everybody|all agents|all of you) stop | tell (everyone|everybody) to stop
    """),
    Command(Route.MUTE, None, mute, Consent.NONE, {
        When.ALWAYS: """
            mute [yourself|me|[the|my|your] microphone] [for (now|<moment>|a while)] | mute on
            go [on] mute [for (now|<moment>|a while)]
            (stop|pause|quit) listening [to me] [for (now|<moment>|a while)] | don't listen for (now|<moment>|a while)
        (turn|switch) (off (the|my|your) microphone|(the|my|your) microphone off) | microphone off | muted | mewt | newt
            (mute [yourself]|(stop|don't) (listening|listen)) i (have|have got|got|need to take|am on) a [phone] call
            (mute [yourself]|stop listening) (while|until) i _ [_] [_] [_] [_] [_] | put (yourself|me) on mute
        """,
        When.AFTER_KEYWORD: "go to sleep | sleep",
    }),
    Command(Route.UNMUTE, None, lambda call: call.say(about_listener.LISTENING), Consent.NONE, {
        When.AFTER_KEYWORD: "wake up | listen",
        When.ALWAYS: """
            (unmute|unmuted|(on|an|un) (mute|newt)) [yourself|me|[the|my|your] microphone] [i'm back|it's me]
        (start|resume) listening [to me] [again] | listen [to me] again | mute off | (come|take (me|yourself)) off mute
            (turn|switch) ([back] on (the|my|your) microphone|(the|my|your) microphone [back] on) | microphone [back] on
            unmute [and] (start listening|listen to me) [again]
        """,
    }),
    Command(Route.GO_ON, None, go_on, Consent.OWN_QUESTION, """
        go on | carry on | continue | keep (going|reading|talking) | resume | as you were saying | you were saying
        (continue|resume|carry on|go on) (reading|talking|speaking|working|with (it|that|what you were saying))
        what were you saying | finish (what you were saying|your (sentence|thought|answer)) | read the rest
        (continue|carry on|pick up|resume|go on) [from] where you (left off|were|stopped) | i'm listening
    """),
    Command(Route.HANG_ON, None, lambda call: None, Consent.NONE, """
        (hang|hold) on [[for] <moment>] | wait [[for] <moment>] | [give me] <moment> | hold (up|that thought)
        pause [<it>] [[for] <moment>] | bear with me [<moment>] | let me think [about (it|that)] [[for] <moment>]
        [i'll] be right back | stand by | hang tight | i need <moment> | i'm [still|just] thinking
    """),
    Command(Route.REPEAT, None, repeat, Consent.NONE, """
        (say|tell me) [<it>|<last>] (again|one more time|once more) | come again | pardon [me] | i beg your pardon
        repeat [<it>|yourself|the question|<last>|what you [just] said|(your|the) [last] answer] [again|one more time]
        what (did you [just] say|was that|was the question|was the last thing you said) [again] | say what | what | huh
        i (didn't|couldn't) [quite] (catch|hear|get) (that|you|it|what you said) | i missed (that|what you said)
        say <it> [again] [<a_bit>] (louder|again (slower|slowly|more slowly)) | repeat what you said about _ [_] [_]
        what (was that|did you [just] say) about _ [_] [_] again
        one more time | once more | again | read that again | run that by me again | (can|could) i hear that again
    """),
    Command(Route.RECAP, None, recap, Consent.NONE, """
        [remind me] where (were|are) we [at|up to] [again] | [remind me] where was i [again] | recap | catch me up
        [remind me] where did (we|i) (leave off|get to|leave things) | (give me|can i (have|get)|do) a [quick] recap
        [remind me] what (were we|was i) (doing|working on|talking about|in the middle of) [again] | quick recap
        (remind|tell) me (where (we|i) (were|was|are|left off)|what (we were|i was) (doing|working on))
        (bring|get) me up to (speed|date) | fill me in | what did i miss | where do (we|things) stand
    """),
    Command(Route.QUESTION, Act.HEAR_ME, lambda call: call.reply(about_listener.I_HEAR_YOU), Consent.NONE, """
        [hello] (can|do) you [still] hear me [okay|all right]
        [hello] are you [still] (there|listening|awake|with me|on)
        is (this|this thing|the microphone|my microphone) (on|working) | [testing]+ testing [one two [three]|1 2 [3]]
        microphone check | you there | are you hearing me
    """),
    Command(Route.QUESTION, Act.EXACT_COMMAND, exact_command, Consent.NONE, """
        (what's|what was|read [me|out]|tell me|say|give me|show me) the (exact|full|actual|whole) command
        exact command | (what's|read [me|out]|tell me) the command [exactly]
        (what|which) command [exactly|is (it|that)] | what [exactly|command] does <worker> want to (run|do) [exactly]
        what [exactly] is <worker> (asking [for]|trying to run)
    """),
    Command(Route.SETTING, Act.LIST_COMMANDS, lambda call: call.reply(about_listener.COMMANDS), Consent.NONE, {
        When.ALWAYS: """
            (what|which) [voice] commands (are there|are available|can i (use|say)|do you (have|know|understand))
            what are (the|your|my) [voice] commands | what can i say
            (list|tell me|read me) [all] [the|your] voice commands | list [the|your] commands | help | what can you do
        """,
        When.AFTER_KEYWORD: "list | commands | options",
    }),
    Command(Route.SETTING, Act.KEYWORD_ALONE, list_commands_if_silent, Consent.NONE),
    Command(Route.SETTING, Act.UNKNOWN_COMMAND, unknown, Consent.NONE),
    Command(Route.SETTING, Act.SKIP, unknown, Consent.NONE, """
        skip [<it>|(this|that) (one|sentence)] | next (one|sentence)
    """),
)  # fmt: skip
