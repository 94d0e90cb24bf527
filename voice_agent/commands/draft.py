"""Commands that send, read or change the draft, or move what was just said."""

from voice_agent.core.commands import Command, Consent, Invocation
from voice_agent.domain.intents import Act, Route
from voice_agent.domain.session import Change


def send(call: Invocation) -> None:
    if call.intent.text:
        call.session.draft.put(call.entry.id, Change("append", call.intent.text))
    call.machines.sending.send_draft(call.session, at_once=call.intent.act is Act.SEND_NOW)


def read_back(call: Invocation) -> None:
    call.machines.sending.read_back(call.session)


def scratch(call: Invocation) -> None:
    call.machines.editing.scratch(call.entry)


def start_over(call: Invocation) -> None:
    call.machines.editing.start_over(call.session)


def new_topic(call: Invocation) -> None:
    call.machines.side_questions.abandon_all()
    call.machines.editing.start_over(call.session, new_topic=True)


def bring_back(call: Invocation) -> None:
    call.machines.editing.bring_back(call.session)


def use_answer(call: Invocation) -> None:
    call.machines.editing.use_answer(call.entry)


def correct_route(call: Invocation) -> None:
    call.machines.corrections.correct(call.intent.route)


ROWS = (
    Command(Route.SEND, None, send, Consent.OWN_QUESTION, """
        <send> [<it>|<draft>|the message|what (i|we) have] [off|over|through|along|away|out] [to <worker>] [as [it] is]
        sendit | send it in | fire <it> off | (give|hand|pass) (<it>|<draft>) [over|on] to <the_agent> | hit send
        [i'm|it's|we're] ready to (send|submit) [<it>] | time to send [<it>] | i (want|would like) to send <it>
        [just] (put|type) {text} (in [there]|(in|into|as) <draft>) and [then] [just] <send> [<it>] [off]
        (just (put [in]|say|tell it [to])|type [in]|put in) {text} and [then] [just] <send> <it> [off]
        (put|type|say) {nudge} and [then] <send> [<it>] | just send {nudge}
    """),
    Command(Route.SEND, Act.SEND_NOW, send, Consent.OWN_QUESTION, """
        <send> [<it>|<draft>] (now|right now|right away|immediately|straight away)
        interrupt [<worker>] and send [<it>] [now]
    """),
    Command(Route.READ_BACK, None, read_back, Consent.NONE, """
        (read|red|reed|play) [me] [<it>|<draft>|everything|it all|the whole thing|what (i|we) have] back [to me] [again]
        (read|red) [me] [back|out] (<draft>|what (i|we|you) ([have] got|have|said|dictated) [so far]) [out|to me]
        read (<it>|<draft>) (out [loud]|aloud|to me) | read it [again] | read back (everything|the whole thing)
        what does <draft> say [so far] | what's in <draft> [so far] | what's <draft> [so far] | repeat <draft>
        what (do (i|we|you) have|have (i|we|you) got|have i (said|dictated)) (so far|in <draft> [so far])
        (let me|can i|could i|i want to|i'd like to) hear (<draft>|it [back]|what (i|we) have [so far])
    """),
    Command(Route.SCRATCH, None, scratch, Consent.NONE, """
        (scratch|scrap|strike|scratched|scrub) (<that>) [out] | scratch | undo [<it>|<last>] | take (that|it) back
        (delete|remove|erase|forget|drop|ignore|disregard|get rid of|take out|take back|never mind) <last>
        (erase|forget|disregard|ignore|delete) that | i take (that|it) back | forget i said that
        take <last> (out|back)
    """),
    Command(Route.START_OVER, None, start_over, Consent.NONE, """
        (start|begin) [<it>|<draft>] [all] (over [again]|again|afresh|fresh) [from (scratch|the (top|beginning))]
        start from scratch | (clear|empty|wipe|erase|delete|discard|scrap|trash|reset|scratch|throw (away|out)) <draft>
        (scrap|scratch|forget|clear|erase|discard) (everything|it all|all [of] (that|this|it)|the whole thing)
        (delete|wipe) (the whole thing|everything i (said|have said|dictated))
        throw (<draft>|it all|all [of] (that|it)|everything) (away|out)
        clean slate | clear it | i (want|would like|need) to start (over|again)
    """),
    Command(Route.BRING_BACK, None, bring_back, Consent.NONE, """
        (bring|get|put) (it|that|<draft>|the (old|last|previous) draft) back | undo [the] start over
        (restore|recover|bring back|unpark) (<draft>|(the|my) (old|last|previous|parked) (draft|prompt|topic))
        i want (it|<draft>) back | [go] back to the (last|previous|old) (topic|draft)
    """),
    Command(Route.NEW_TOPIC, None, new_topic, Consent.NONE, """
        [start|on to|onto|time for] [a] (new|different|fresh) (topic|subject) | (next|another) (topic|subject)
        (change|switch|changing|switching) [of] [the] (topic|topics|subject|subjects|gears) | [start] [a] new draft
        (move on|moving on|switch) to (something (else|different|new)|(a new|another|a different) topic)
        (talk about|work on) something (else|different) | park (<it>|<draft>) [for now] | moving on
    """),
    Command(Route.USE_ANSWER, None, use_answer, Consent.NONE, """
        (use|go with) (that|this) [answer|suggestion|approach|idea|one] [(in|for) <draft>] | use it [in <draft>]
        (use|go with) (your|the) (answer|suggestion|recommendation) | (use|go with|do) what you [just] (said|suggested)
        (put|add|work|include|fold) (<it>|(that|your|the) (answer|suggestion)|what you [just] said) (in|into|to) <draft>
        (put|work) that in | add that [in] | include that
    """),
    Command(Route.WAS_QUESTION, None, correct_route, Consent.NONE, """
        <that> (was|is) [just|only|<meant>] a [side] question [(for|to) you] [<not_prompt>]
        <that> (was|is) [meant] for you [<not_prompt>] | i meant <that> as a question [for you]
        i (was|am) [just] asking (you [a question|that]|a question) [<not_prompt>] | i was just asking
    """),
    Command(Route.WAS_PROMPT, None, correct_route, Consent.NONE, """
        <that> (was|is) [meant|<meant>] (for|part of|in|to|into) (<draft>|<the_agent>) [not ([for] you|a question)]
        <that> (wasn't|isn't) (a question|for you [to answer]) <it> (was|is|goes) (for|in) (<draft>|<the_agent>)
        <that> (was|is) [<meant>] (dictation|a prompt|an instruction) [not a question] | i was dictating [that]
        <that> (goes|belongs|should go|should have gone) (in|into|to) <draft> | i meant <that> for (<draft>|<the_agent>)
    """),
    Command(Route.WAS_ASIDE, None, correct_route, Consent.NONE, """
        [i (was|am)] [just] (talking|speaking) (to|with) (<someone>|myself) [not [to] you]
        i (wasn't|am not) (talking|speaking) to you | not (you|talking to you|for you) | i was on the phone
        <that> (wasn't|isn't) [meant] for you | <that> (was|is) [meant] (for|to) <someone> [not [for] you]
        <that> was [just] an aside | i was [just] thinking (out loud|aloud)
    """),
    Command(Route.WAS_ME, None, correct_route, Consent.NONE, """
        <that> (was|is) [actually|really|just|still] (me [talking|speaking]|my voice) [not (someone|somebody) else]
        i (said that|was the one (talking|speaking|who said that))
    """),
)  # fmt: skip
