"""Agreeing and refusing. An answer is any run of the pieces below, with no other word in it.

That is what keeps it safe while being broad: "yes, go ahead and allow it" is three pieces, whereas "yes sweetie" and
"yes, but use pnpm" hold words that no piece explains, and so are no answer at all.
"""

from collections.abc import Container
from enum import Enum, auto

from voice_agent.domain.intents import Act, Intent, Route
from voice_agent.english.grammar.phrase import When
from voice_agent.english.grammar.shared_rules import RULES
from voice_agent.english.grammar.templates import Grammar
from voice_agent.english.grammar.wording import Wording


class Piece(Enum):
    YES = auto()
    MILD = auto()  # agrees when alone, but is also how people begin any sentence
    SURE = auto()
    ALLOW = auto()
    SEND = auto()
    ECHO = auto()  # counts only beside a plain yes
    DEED = auto()  # the same, and only once: "yes, push it" agrees, but "yes, commit it and push" asks for more
    NO = auto()
    DENY = auto()
    DOUBT = auto()
    WAIT = auto()
    PADDING = auto()


_RULES = {
    "very": """
        absolutely | definitely | certainly | totally | completely | really | very [much] | quite | perfectly | so | all
        entirely | exactly | indeed | most (definitely|certainly) | (100|a hundred|one hundred|hundred) percent | surely
        obviously | clearly | positively | actually | just | in fact | for sure | undoubtedly | utterly | factually
    """,
    "subject": """
        that | it | this | that one | (the|my) (answer|response|vote) [to (that|this|your question)] | everything
        (that|the|this|your) (statement|answer|information) | what you [just] said | all [of] that
    """,
    "is": """
        <subject> [<very>] (is|(would|will|must|has to) be|sounds [like]|looks)
        <subject> [<very>] (seems|appears) [to be]
    """,
    "true": """
        true | correct | right | accurate | the case | [a] fact | the truth | factual | valid | spot on | on point
        [a|the] (true|correct|right|accurate|factual) (statement|answer|one|response) | about right
        what i (want|wanted|meant|said|asked for|need|think|thought|would like)
    """,
    "good": "good | fine | great | okay | perfect | all right | acceptable | a (good|great) (idea|plan)",
    "false": """
        false | wrong | incorrect | inaccurate | untrue | a lie | erroneous | invalid | mistaken | a bad idea
        [a|an|the] (false|wrong|incorrect|untrue) (statement|answer|one|response)
    """,
    "think": """
        i [<very>|do|would] (think|believe|guess|suppose|reckon|feel like|know) | i (said|vote|meant|choose|pick)
        i [will|would|must|can|am going to|want to|would like to] [have to] (say|go with|answer|respond [with])
        i'm (saying|thinking|going with) | let's (say|go with)
    """,
    "sending": """
        <send> [<it>|<draft>|the message] [off|over|through|along|away|in|on|out] [to <worker>] [as [it] is]
        sendit | fire (<it> off|away)
    """,
    "allowing": """
        (allow|approve|permit|grant|accept|authorize|authorise) [<it>|<request>|permission] [once|this (time|once)]
        let <worker> [run [it]|do (it|that)|through|go ahead] | allow <worker> to [do (it|that)|run (it|that)]
    """,
    "request": "(the|that|this) (request|command|edit|change|plan)",
    "acting": "(do|<work_verb>|touch|try) (<it>|them|those|anything) | <work_verb> | go ahead | proceed | bother",
    "not": """
        don't [you] [ever|actually] | never | let's not | (i|we) don't (want|need) [you|it] to | no need to
        (you|it|we) (should|must|may|can) not | i'd (rather|prefer) (not [to]|you (didn't|not))
    """,
}
_GRAMMAR = Grammar(RULES | _RULES)

_PIECES: tuple[tuple[Piece, When, str], ...] = (
    (Piece.YES, When.ALWAYS, """
        yes | yeah | yep | yup | yea | yah | yeh | yess | yas | yay | aye | yessir | yeppers | yepp | uhhuh | mhm
        yeap | yuh | yes siree | yessiree | indeedy | affirmatively | okeydokey
        bingo | no (wait|sorry|i mean|i meant|actually)+ (yes|yeah|yep) | i'm sure (<is> (<good>|<true>)|you're right)
        affirmative | affirmed | confirm [<it>] | confirmed | i (can|do) confirm [<it>] | i confirm [<it>] | agreed
        approved | accepted | sure [thing] | for sure | of course | by all means | indeed | certainly | definitely
        absolutely | totally | most (definitely|certainly) | exactly | precisely | positive | naturally | obviously
        undoubtedly | [<very>]+ (correct|true|accurate) | <very> right | spot on | facts | true (that|enough) | right on
        you bet | you betcha | you got it [right] | you have (got it|it right)
        (hell|heck) (yes|yeah) | roger [that] | 10 4 | ten four | okey (dokey|doke) | okie dokie | okay dokey
        go [right] ahead [with (<it>|the plan)] | go for it | [let's] do (it|that|so) | please do | make it so
        let's go | proceed [with (<it>|the plan)] | [i] don't see why not | without a doubt
        no (doubt|question) [about it] | (100|a hundred|one hundred|hundred) percent | thumbs up | green light
        good to go | be my guest | feel free | <is> [<very>]+ (<true>|<good>) | <is> (confirmed|approved|so)
        that's [exactly] (it|the one) | i (believe|know) <it> to be <true> | you nailed it
        you hit the nail on the head | i'm in agreement | (that|what you [just] said) was [<very>] <true>
        [the plan] (sounds|looks|seems) [<very>] (<good>|<true>|like (a plan|<good>))
        you (are|would be) [<very>] (right|correct|spot on) | right you are | you're not wrong
        (yes|yeah|yep|yup|indeed|of course) (i|you|it|we|that) (are|is|was|do|does|did|can|may|will|would|should)
        i'm sure (<is>|(that|it) (works|will (work|do))) | it is indeed | you may
        you (may|can) (go ahead|proceed) | i [<very>|do] (agree|concur|approve|accept|consent) [with (you|that|this)]
        <think> so | [that|it] works [for me] | that (will|would) (work|do) | fine (by|with) me
        i'm (fine|okay|good|happy) with <it> | <is> (fine|okay) (by|with) me | i (would like|want|do want) (that|it|to)
        i'd love (that|to) | that makes sense | [that] checks out | no (objection|objections)
        you have my (permission|approval|blessing) | it (sure|really) is | sure is
    """),
    (Piece.MILD, When.ALWAYS, "okay | o k | all right | fine | very well | all good"),
    (Piece.MILD, When.ASKING, "great | perfect"),  # a clipped "go" or "no" comes out as "good"
    (Piece.YES, When.ASKING, "y | go on then | (okay|fine) no (problem|worries)"),
    (Piece.ECHO, When.ALWAYS, "go | right | why not"),  # too near "no", thinking aloud, or a real question
    (Piece.SURE, When.ALWAYS, "i [<very>] am [<very>]+ (sure|certain|positive) [(about|of) <it>]"),
    (Piece.ALLOW, When.ALWAYS, "(allow|approve) <it> | allow | allowed | approve | permission granted"),
    (Piece.ALLOW, When.ASKING_PERMISSION, """
        [i'll|you (can|may)] <allowing> | granted | aloud | [you (can|may)] (run|execute) (it|that|the command)
    """),
    (Piece.SEND, When.ASKING_TO_SEND, "[you (can|may)|let's] <sending> | off it goes"),
    (Piece.ECHO, When.ASKING_TO_SEND, "<sending> [right] now"),
    (Piece.DEED, When.ASKING_PERMISSION, """
        <work_verb> [it|them|those] [all] [anyway] | (run|push|install|apply|deploy|commit) (that|this)
        [i] trust (<it>|(the|this|that) folder) | go ahead with <request>
        (undo|revert|switch|close|build|implement|start) [it] | make (the|that) (change|edit)
    """),
    (Piece.ECHO, When.ALWAYS, """
        continue | carry on | go on | keep going | no (problem|worries) | now | right (now|away) | i am
        that's all | good | great | perfect | cool | awesome | excellent | nice | lovely | brilliant | got it | ready
        i'm ready | i (know|understand) | i know what i'm doing | as is | <very>
        i (want|need) you to | <is> [<very>] (safe|harmless|expected|allowed|everything|ready|all there)
    """),
    (Piece.NO, When.ALWAYS, """
        no | nope | nah | naw | nay | noo | nooo | nuhuh | negative | negatory | never | nada | nein | negation
        no way [jose] | no can do | (hell|heck|god|gosh) no
        (<very>|of course|probably|maybe|perhaps|preferably|better|afraid|i'm afraid) not
        not (yet|now|right now|just yet|quite [yet]|really|exactly|at all|today|this time|that|that one|so|a chance)
        not (at (the moment|this (time|point))|for now|happening|on your life|ever|necessary|like that)
        not [<very>] (<true>|<good>) | [<very>] <false> | <is> [<very>]+ <false> | no chance | by no means | no good
        <is> [<very>] not [<very>] (<true>|<good>|it|so|a yes|necessary|ready|done|finished|safe) [at all|yet]
        (that|it) was [<very>] (<false>|not <true>) | not so fast | i don't want (to|it sent)
        [a] (hard|definite) (no|pass) | (i|you) (am|are|do|did|will|would) not | under no circumstances
        i (don't|do not really) (think|believe) (so|<is> (<true>|<good>)) | <think> not | i doubt (it|that)
        i [<very>] (disagree|refuse|decline|object|don't agree|don't approve) [with (you|that|this)]
        you're [<very>] (<false>|not (right|correct)) [about that] | (that|it) (can not|could not) be <true>
        (that|it) (doesn't|won't|wouldn't) (work [for me]|do|(sound|look|seem) (right|good|correct)) | it is not
        <not> | <not> (do (<it>|so)|go ahead|proceed|bother) [yet|now|just yet] | i don't (want|need) (that|it|this)
        i'll pass | thumbs down | i'm not (ready|done|finished) [yet] | [it's] not ready [yet] | hold off [on (that|it)]
        never mind [that] | forget (it|about it) | i don't | no need | [i] (changed|have changed) my mind | far from it
    """),
    (Piece.NO, When.ASKING, """
        n | know | (cancel|cancelled|canceled) [<it>|the (send|request|command)] | leave (it|that) [alone|be]
        [maybe] later | skip (it|that) | pass | i (have|have got|got) more [to (add|say)] | there's more | hold it
        i (want|need) to (add|change) (something|more|one more thing) [first] | let me (add|change) something [first]
    """),
    (Piece.NO, When.ASKING_PERMISSION, "<not> <acting> [yet|now|just yet] | [i] don't trust (<it>|(the|this) folder)"),
    (Piece.NO, When.ALWAYS, "<not> (<sending>|<send> anything) [yet|now|just yet]"),
    (Piece.DENY, When.ALWAYS, "(deny|reject|decline|refuse) [<it>] | [permission] denied | <not> <allowing>"),
    (Piece.DENY, When.ASKING_PERMISSION, """
        (deny|reject|decline|refuse|block|disallow) [<it>|permission|<request>] | rejected
    """),
    (Piece.DOUBT, When.ALWAYS, """
        maybe | perhaps | possibly | probably | [i'm] not [<very>|too] (sure|certain) [about (that|this|it)|yet]
        i don't know | dunno | [i have] no idea | i'm unsure | [i'm] (pretty|fairly|almost) sure | it depends
        <think> i'm sure | i'm sure i think | (sort|kind) of | yes (and|or) no
    """),
    (Piece.WAIT, When.ALWAYS, "wait [<moment>] | (hang|hold) on [<moment>] | <moment>"),
    (Piece.PADDING, When.ALWAYS, """
        please | thanks | thank you [very much] | oh | well | so | and | then | just | sir | ma'am | <assistant> | hey
        <think> [that] | <is> | for now | this time | you know [what] | honestly | at all | really | i'm afraid | whoa
        god | gosh
        actually | i mean | sorry | on second (thought|thoughts) | oops | in fact | (to|on|about|with) that [one]
        (to|from|for|by|with) me | my friend | in my opinion | <is> (a|an) [definite|big|solid|firm|strong|resounding]
    """),
)  # fmt: skip

_REFUSING = {Piece.NO, Piece.DENY}
_PLAIN = {Piece.YES, Piece.SURE, Piece.ALLOW, Piece.SEND}
_NAMED_ACTS = {Piece.ALLOW: Act.ALLOW_IT, Piece.DENY: Act.ALLOW_IT, Piece.SEND: Act.SEND_IT}
_LONGEST_ANSWER = 30  # words


def match_answer(wording: Wording, now: Container[When]) -> Intent | None:
    if len(wording.words) > _LONGEST_ANSWER:
        return None
    pieces = _runs(wording.words, now).get(len(wording.words), ())
    meant: list[Piece] = [piece for piece in pieces if piece is not Piece.PADDING]
    if _REFUSING.intersection(meant):
        return _refusal(meant)
    return _agreement(meant, wording)


def opening_refusal(wording: Wording, now: Container[When]) -> int:
    """How many of the first words refuse, as "No, thanks" does in "No, thanks, use pnpm"."""
    allowed = _REFUSING | {Piece.PADDING, Piece.WAIT}
    refusals = [
        end
        for end, pieces in _runs(wording.words[:_LONGEST_ANSWER], now).items()
        if _REFUSING.intersection(pieces) and allowed.issuperset(pieces)
        if wording.pauses_after(end - 1) or wording.words[end - 1] in ("no", "nope", "nah")
    ]
    return max(refusals, default=0)


def _runs(words: tuple[str, ...], now: Container[When]) -> dict[int, tuple[Piece, ...]]:
    """For each opening of `words` that is all pieces, the fewest that make it: "absolutely not" is one, not two."""
    runs: dict[int, tuple[Piece, ...]] = {0: ()}
    for start in range(len(words)):
        if start not in runs:
            continue
        for piece, when, notation in _PIECES:
            for end, _ in _GRAMMAR[notation].reach(words, start) if when in now else ():
                if end not in runs or len(runs[start]) + 1 < len(runs[end]):
                    runs[end] = (*runs[start], piece)
    return runs


def _refusal(pieces: list[Piece]) -> Intent:
    last = max(index for index, piece in enumerate(pieces) if piece in _REFUSING)
    if _PLAIN.intersection(pieces[last:]):  # "no, go ahead"
        return Intent(Route.UNCLEAR)
    return Intent(Route.NO, Act.ALLOW_IT if Piece.DENY in pieces else None)


def _agreement(pieces: list[Piece], wording: Wording) -> Intent | None:
    if Piece.DOUBT in pieces:
        return Intent(Route.UNCLEAR)
    plain = _PLAIN.intersection(pieces)
    if (not plain and set(pieces) != {Piece.MILD}) or pieces.count(Piece.DEED) > 1:
        return None
    if Piece.WAIT in pieces and not _PLAIN.intersection(pieces[len(pieces) - pieces[::-1].index(Piece.WAIT) :]):
        return Intent(Route.HANG_ON)  # "yes, wait"
    if wording.text.endswith("?") and wording.words[-1] != "not":  # "Sure?" asks, though "sure, why not?" agrees
        return Intent(Route.UNCLEAR)
    act = next((_NAMED_ACTS[piece] for piece in pieces if piece in _NAMED_ACTS), None)
    return Intent(Route.YES_SURE if Piece.SURE in pieces else Route.YES, act)
