"""Phrases that steer the draft and the conversation, correct a routing, or ask what needs no model."""

from voice_agent.domain.intents import Act, Route
from voice_agent.language.phrases.phrase import Phrase, When
from voice_agent.language.phrases.vocabulary import ORDINALS
from voice_agent.language.quantities import NUMBERS

_NUMBER = "|".join([*list(NUMBERS)[1:11], *"123456789"])

CONTROLS = (
    Phrase(Route.SEND, None, """
        <send> [<it>|<draft>|the message|what (i|we) have] [off|over|through|along|away|out] [to <worker>] [as [it] is]
        sendit | send it in | fire <it> off | (give|hand|pass) (<it>|<draft>) [over|on] to <the_agent> | hit send
        [i'm|it's|we're] ready to (send|submit) [<it>] | time to send [<it>] | i (want|would like) to send <it>
    """),
    Phrase(Route.SEND, Act.SEND_NOW, """
        <send> [<it>|<draft>] (now|right now|right away|immediately|straight away)
        interrupt [<worker>] and send [<it>] [now]
    """),
    Phrase(Route.SEND, None, """
        [just] (put|type) {text} (in [there]|(in|into|as) <draft>) and [then] [just] <send> [<it>] [off]
        (just (put [in]|say|tell it [to])|type [in]|put in) {text} and [then] [just] <send> <it> [off]
        (put|type|say) {nudge} and [then] <send> [<it>] | just send {nudge}
    """),
    Phrase(Route.READ_BACK, None, """
        (read|red|reed|play) [me] [<it>|<draft>|everything|it all|the whole thing|what (i|we) have] back [to me] [again]
        (read|red) [me] [back|out] (<draft>|what (i|we|you) ([have] got|have|said|dictated) [so far]) [out|to me]
        read (<it>|<draft>) (out [loud]|aloud|to me) | read it [again] | read back (everything|the whole thing)
        what does <draft> say [so far] | what's in <draft> [so far] | what's <draft> [so far] | repeat <draft>
        what (do (i|we|you) have|have (i|we|you) got|have i (said|dictated)) (so far|in <draft> [so far])
        (let me|can i|could i|i want to|i'd like to) hear (<draft>|it [back]|what (i|we) have [so far])
    """),
    Phrase(Route.RECAP, None, """
        [remind me] where (were|are) we [at|up to] [again] | [remind me] where was i [again] | recap | catch me up
        [remind me] where did (we|i) (leave off|get to|leave things) | (give me|can i (have|get)|do) a [quick] recap
        [remind me] what (were we|was i) (doing|working on|talking about|in the middle of) [again] | quick recap
        (remind|tell) me (where (we|i) (were|was|are|left off)|what (we were|i was) (doing|working on))
        (bring|get) me up to (speed|date) | fill me in | what did i miss | where do (we|things) stand
    """),
    Phrase(Route.SCRATCH, None, """
        (scratch|scrap|strike|scratched|scrub) (<that>) [out] | scratch | undo [<it>|<last>] | take (that|it) back
        (delete|remove|erase|forget|drop|ignore|disregard|get rid of|take out|take back|never mind) <last>
        (erase|forget|disregard|ignore|delete) that | i take (that|it) back | forget i said that
        take <last> (out|back)
    """),
    Phrase(Route.START_OVER, None, """
        (start|begin) [<it>|<draft>] [all] (over [again]|again|afresh|fresh) [from (scratch|the (top|beginning))]
        start from scratch | (clear|empty|wipe|erase|delete|discard|scrap|trash|reset|scratch|throw (away|out)) <draft>
        (scrap|scratch|forget|clear|erase|discard) (everything|it all|all [of] (that|this|it)|the whole thing)
        (delete|wipe) (the whole thing|everything i (said|have said|dictated))
        throw (<draft>|it all|all [of] (that|it)|everything) (away|out)
        clean slate | clear it | i (want|would like|need) to start (over|again)
    """),
    Phrase(Route.BRING_BACK, None, """
        (bring|get|put) (it|that|<draft>|the (old|last|previous) draft) back | undo [the] start over
        (restore|recover|bring back|unpark) (<draft>|(the|my) (old|last|previous|parked) (draft|prompt|topic))
        i want (it|<draft>) back | [go] back to the (last|previous|old) (topic|draft)
    """),
    Phrase(Route.NEW_TOPIC, None, """
        [start|on to|onto|time for] [a] (new|different|fresh) (topic|subject) | (next|another) (topic|subject)
        (change|switch|changing|switching) [of] [the] (topic|topics|subject|subjects|gears) | [start] [a] new draft
        (move on|moving on|switch) to (something (else|different|new)|(a new|another|a different) topic)
        (talk about|work on) something (else|different) | park (<it>|<draft>) [for now] | moving on
    """),
    Phrase(Route.STOP, None, """
        [<giving_up>+] <stopping> [immediately|at once] [<giving_up>+] | that's enough [of that] | enough talking
        interrupt [<worker>] | (make|tell|get) <worker> [to] stop | shut up | be quiet | silence | emergency stop
        i (want|need|would like) [<worker>] to (stop|abort) [<it>] | abort mission | no more talking
        don't (say|do) (anything (else|more)|any more|anymore)
    """),
    Phrase(Route.STOP, None, """
        [<giving_up>+] [i (want|need|would like) to] <cancelling> [<giving_up>+]
    """, When.NOT_ASKING),
    Phrase(Route.STOP, Act.STOP_EVERYONE, """
        (stop|interrupt|halt|abort) (everyone|everybody|them all|all of them|(all|both) [[of] the] agents|every agent)
        (everyone|everybody|all agents|all of you) stop | tell (everyone|everybody) to stop
    """),
    Phrase(Route.STOP, None, """
        (stop|interrupt|halt) ({agent}|the {agent} (agent|session)) | tell {agent} to stop
    """),
    Phrase(Route.MUTE, None, """
        mute [yourself|me|[the|my|your] microphone] [for (now|<moment>|a while)] | mute on
        go [on] mute [for (now|<moment>|a while)]
        (stop|pause|quit) listening [to me] [for (now|<moment>|a while)] | don't listen for (now|<moment>|a while)
        (turn|switch) (off (the|my|your) microphone|(the|my|your) microphone off) | microphone off | muted | mewt | newt
        (mute [yourself]|(stop|don't) (listening|listen)) i (have|have got|got|need to take|am on) a [phone] call
        (mute [yourself]|stop listening) (while|until) i _ [_] [_] [_] [_] [_] | put (yourself|me) on mute
    """),
    Phrase(Route.MUTE, None, "go to sleep | sleep", When.AFTER_KEYWORD),
    Phrase(Route.UNMUTE, None, "wake up | listen", When.AFTER_KEYWORD),
    Phrase(Route.UNMUTE, None, """
        (unmute|unmuted|(on|an|un) (mute|newt)) [yourself|me|[the|my|your] microphone] [i'm back|it's me]
        (start|resume) listening [to me] [again] | listen [to me] again | mute off | (come|take (me|yourself)) off mute
        (turn|switch) ([back] on (the|my|your) microphone|(the|my|your) microphone [back] on) | microphone [back] on
        unmute [and] (start listening|listen to me) [again]
    """),
    Phrase(Route.USE_ANSWER, None, """
        (use|go with) (that|this) [answer|suggestion|approach|idea|one] [(in|for) <draft>] | use it [in <draft>]
        (use|go with) (your|the) (answer|suggestion|recommendation) | (use|go with|do) what you [just] (said|suggested)
        (put|add|work|include|fold) (<it>|(that|your|the) (answer|suggestion)|what you [just] said) (in|into|to) <draft>
        (put|work) that in | add that [in] | include that
    """),
    Phrase(Route.GO_ON, None, """
        go on | carry on | continue | keep (going|reading|talking) | resume | as you were saying | you were saying
        (continue|resume|carry on|go on) (reading|talking|speaking|working|with (it|that|what you were saying))
        what were you saying | finish (what you were saying|your (sentence|thought|answer)) | read the rest
        (continue|carry on|pick up|resume|go on) [from] where you (left off|were|stopped) | i'm listening
    """),
    Phrase(Route.HANG_ON, None, """
        (hang|hold) on [[for] <moment>] | wait [[for] <moment>] | [give me] <moment> | hold (up|that thought)
        pause [<it>] [[for] <moment>] | bear with me [<moment>] | let me think [about (it|that)] [[for] <moment>]
        [i'll] be right back | stand by | hang tight | i need <moment> | i'm [still|just] thinking
    """),
    Phrase(Route.REPEAT, None, """
        (say|tell me) [<it>|<last>] (again|one more time|once more) | come again | pardon [me] | i beg your pardon
        repeat [<it>|yourself|the question|<last>|what you [just] said|(your|the) [last] answer] [again|one more time]
        what (did you [just] say|was that|was the question|was the last thing you said) [again] | say what | what | huh
        i (didn't|couldn't) [quite] (catch|hear|get) (that|you|it|what you said) | i missed (that|what you said)
        say <it> [again] [<a_bit>] (louder|again (slower|slowly|more slowly)) | repeat what you said about _ [_] [_]
        what (was that|did you [just] say) about _ [_] [_] again
        one more time | once more | again | read that again | run that by me again | (can|could) i hear that again
    """),
    Phrase(Route.WAS_QUESTION, None, """
        <that> (was|is) [just|only|<meant>] a [side] question [(for|to) you] [<not_prompt>]
        <that> (was|is) [meant] for you [<not_prompt>] | i meant <that> as a question [for you]
        i (was|am) [just] asking (you [a question|that]|a question) [<not_prompt>] | i was just asking
    """),
    Phrase(Route.WAS_PROMPT, None, """
        <that> (was|is) [meant|<meant>] (for|part of|in|to|into) (<draft>|<the_agent>) [not ([for] you|a question)]
        <that> (wasn't|isn't) (a question|for you [to answer]) <it> (was|is|goes) (for|in) (<draft>|<the_agent>)
        <that> (was|is) [<meant>] (dictation|a prompt|an instruction) [not a question] | i was dictating [that]
        <that> (goes|belongs|should go|should have gone) (in|into|to) <draft> | i meant <that> for (<draft>|<the_agent>)
    """),
    Phrase(Route.WAS_ASIDE, None, """
        [i (was|am)] [just] (talking|speaking) (to|with) (<someone>|myself) [not [to] you]
        i (wasn't|am not) (talking|speaking) to you | not (you|talking to you|for you) | i was on the phone
        <that> (wasn't|isn't) [meant] for you | <that> (was|is) [meant] (for|to) <someone> [not [for] you]
        <that> was [just] an aside | i was [just] thinking (out loud|aloud)
    """),
    Phrase(Route.WAS_ME, None, """
        <that> (was|is) [actually|really|just|still] (me [talking|speaking]|my voice) [not (someone|somebody) else]
        i (said that|was the one (talking|speaking|who said that))
    """),
    Phrase(Route.CHOICE, None, f"""
        [the] ({"|".join(ORDINALS)}|last) [one|option|choice] | (option|number|choice) ({_NUMBER})
    """, When.ASKING_TO_CHOOSE),
    Phrase(Route.QUESTION, Act.HEAR_ME, """
        [hello] (can|do) you [still] hear me [okay|all right]
        [hello] are you [still] (there|listening|awake|with me|on)
        is (this|this thing|the microphone|my microphone) (on|working) | [testing]+ testing [one two [three]|1 2 [3]]
        microphone check | you there | are you hearing me
    """),
    Phrase(Route.QUESTION, Act.WHICH_FOLDER, """
        (what|which) <folder> [(are (we|you)|am i|is <worker>) [working|running] (in|on)|is this]
        what's the (current|working|current working) <folder>
        tell me (what|which) <folder> (we're|i'm|you're) in
    """),
    Phrase(Route.QUESTION, Act.WHICH_BRANCH, """
        (what|which) [git] branch [(are (we|you)|am i|is <worker>) [currently] [working] (on|in)|is (this|checked out)]
        what's the [current] [git] branch [name] | tell me (what|which) branch (we're|i'm|you're) on
    """),
    Phrase(Route.QUESTION, Act.AGENT_STATUS, """
        what (is <worker>|are you) (doing|working on|up to) [at the moment] | how is <worker> (doing|going|getting on)
        is <worker> [still] (done|finished|working|busy|running|going|stuck) [yet]
        (has|did) <worker> (finished|finish) [yet]
        [what's the] status | what's the progress | what's (happening|going on) | any (progress|news|update|updates)
        status (update|report) | are you (done|finished) [yet]
    """),
    Phrase(Route.QUESTION, Act.AGENT_STATUS, """
        what is {agent} (doing|working on|up to) | how is {agent} (doing|going|getting on)
        is {agent} [still] (done|finished|busy) [yet] | (has|did) {agent} (finished|finish) [yet]
    """),
    Phrase(Route.QUESTION, Act.EVERYONE_STATUS, """
        (what|how) (is (everyone|everybody|each agent)|are (they [all]|[all] [the|my] agents)) (doing|working on|up to)
        (which|what) agents are (there|running|busy|open) | who is (running|busy|working) | list [the|my|all] agents
        is (everyone|everybody) (done|finished) [yet]
    """),
    Phrase(Route.QUESTION, Act.EXACT_COMMAND, """
        (what's|what was|read [me|out]|tell me|say|give me|show me) the (exact|full|actual|whole) command
        exact command | (what's|read [me|out]|tell me) the command [exactly]
        (what|which) command [exactly|is (it|that)] | what [exactly|command] does <worker> want to (run|do) [exactly]
        what [exactly] is <worker> (asking [for]|trying to run)
    """),
    Phrase(Route.QUESTION, Act.READ_SCREEN, """
        what's (on|showing on) (the|its|their) (screen|terminal) | read [me|out] (the|its) (screen|terminal) [to me]
        what does (the|its) (screen|terminal) (say|show) | (read|tell) me what's on (the|its) screen
    """),
    Phrase(Route.QUESTION, Act.WHAT_CHANGED, """
        what [has|just] changed [in (that|this|the last) turn] | what (did|has) (<worker>|you) [just] (change|changed)
        (what|which) files (changed|did (<worker>|you) (change|touch|edit)) | what's changed
        what (were|are) the changes | (walk|talk|take) me through (the|its|that) (diff|changes)
        (read|tell) me (the (diff|changes)|what changed)
    """),
)  # fmt: skip

# These open a question about the past. The whole utterance is what to look for.
RECALL_OPENING = """
    [remind me] what (did|had) (we|i) (decide|decided|say|agree [on]|settle on|conclude|discuss|choose|pick) _
    [remind me] what did i (ask|tell|send) [<worker>|you] (about|yesterday|earlier|last|this|on|to do)
    what did (<worker>|you) (say|tell me|answer|find|suggest|recommend) (about|yesterday|earlier|last|this morning)
    (remind me|do you remember) (what|why|how) (we|i) (decided|said|agreed|chose|picked|settled) _
    (did|have|when did) we [ever|already] (decide|decided|discuss|discussed|talk about|talked about) _
    search (the|my|our) history for _
"""
