"""Phrases that read or change how Vybespk itself behaves."""

from voice_agent.domain.intents import Act, Route
from voice_agent.language.phrases.phrase import Phrase, When

_UPDATES = "[the|your] (status|progress) (updates|update|reports)"
_MODE = "[the] (permission|permissions|approval) mode"
_VOICE = "(learn|enroll|enrol|calibrate|recalibrate|relearn|train on|register|remember)"


def _setting(act: Act, notation: str, when: When = When.ALWAYS) -> Phrase:
    return Phrase(Route.SETTING, act, notation, when)


SETTINGS = (
    _setting(Act.LIST_COMMANDS, """
        (what|which) [voice] commands (are there|are available|can i (use|say)|do you (have|know|understand))
        what are (the|your|my) [voice] commands | what can i say
        (list|tell me|read me) [all] [the|your] voice commands | list [the|your] commands | help | what can you do
    """),
    _setting(Act.LIST_COMMANDS, "list | commands | options", When.AFTER_KEYWORD),
    _setting(Act.READ_PAUSES, """
        [what are|read [me|out]|tell me|list|show [me]] [the|my|your] [current] (pause|paws|pauses) (settings|setting)
        (what are|read [me]|tell me|list) (the|my|your) pauses
        (what's|how long is|tell me|read [me]) (the|my|your) {gap} [set to|setting]
    """),
    _setting(Act.READ_PAUSES, "pauses | settings | timings | {pause}", When.AFTER_KEYWORD),
    _setting(Act.SET_PAUSE, """
        [<set>|increase|decrease|reduce|lower|raise] [the|my|your] {pause} [to|at|of|every] {seconds}
    """),
    _setting(Act.LENGTHEN_PAUSE, """
        [make] [the|my|your] {pause} [<a_bit>] (longer|up|more)
        (lengthen|increase|extend|raise) [the|my|your] {pause} [<a_bit>] | [a] longer {pause}
    """),
    _setting(Act.SHORTEN_PAUSE, """
        [make] [the|my|your] {pause} [<a_bit>] (shorter|down|less)
        (shorten|decrease|reduce|lower) [the|my|your] {pause} [<a_bit>] | [a] shorter {pause}
    """),
    _setting(Act.UPDATES_ON, f"""
        [turn|switch|put] {_UPDATES} [back] on
        ((turn|switch) [back] on|enable|resume|start|give me) {_UPDATES} [again]
        [give me [a]|<set>|i want] {_UPDATES} [to] [only] [once] every {{seconds}} | update me every {{seconds}}
        keep me (posted|updated)
    """),
    _setting(Act.UPDATES_ON, "[turn] updates on | turn on updates | updates every {seconds}", When.AFTER_KEYWORD),
    _setting(Act.UPDATES_OFF, f"""
        [turn|switch] {_UPDATES} (off|of)
        ((turn|switch) off|disable|stop [giving me]|no [more]|mute|silence) {_UPDATES}
        stop updating me | i don't (want|need) [any [more]] {_UPDATES}
    """),
    _setting(Act.UPDATES_OFF, "[turn] updates off | (turn off|no [more]|stop) [the] updates", When.AFTER_KEYWORD),
    _setting(Act.FILLER_DELAY, """
        [only] say (one|1) (second|sack|sect) [only] after {seconds}
        wait {seconds} before (saying|you say) (one|1) second | [<set>] [the] filler [delay] [to|after] {seconds}
    """),
    _setting(Act.FASTER, """
        [<speak>] [<a_bit>] (faster|quicker|more quickly) | speed up [<a_bit>] | speed up your (voice|speech)
        you're (talking|speaking|reading) too (slow|slowly) | (increase|raise) (the|your) (speaking|speech) (rate|speed)
    """),
    _setting(Act.FASTER, "(go|make it) [<a_bit>] faster | speed it up | too slow", When.AFTER_KEYWORD),
    _setting(Act.SLOWER, """
        [<speak>] [<a_bit>] (slower|more slowly) | <speak> slowly | slow down [<a_bit>] | slow down your (voice|speech)
        you're (talking|speaking|reading) too (fast|quickly) | don't <speak> so (fast|quickly)
        (decrease|lower|reduce) (the|your) (speaking|speech) (rate|speed)
    """),
    _setting(Act.SLOWER, "(go|make it) [<a_bit>] slower | slow it down | too fast", When.AFTER_KEYWORD),
    _setting(Act.WHICH_MICROPHONE, """
        (which|what|witch) microphone [is (this|on|it|active|in use|being used)]
        (which|what) microphone (are (you|we)|am i) (using|on|listening (on|to|with|through))
        what's the [current] microphone | tell me (which|what) microphone (you're|i'm|we're) using
    """),
    _setting(Act.WHICH_MICROPHONE, "microphone", When.AFTER_KEYWORD),
    _setting(Act.USE_MICROPHONE, """
        (use|<switch> [back|over] to|listen (on|through|with|to)) [the|my] {microphone} microphone [instead|again]
        (use|<switch> [back] to) the microphone (on|in|of) (the|my) {microphone}
        listen (on|through) (the|my) {microphone}
        (choose|pick|select|<set>|switch) [the|my|a] microphone [to] [the|my] {microphone} [again]
        {microphone} microphone | microphone {microphone}
    """),
    _setting(Act.USE_MICROPHONE, "(use|<switch> to) (the|my) {microphone}", When.AFTER_KEYWORD),
    _setting(Act.WHICH_MODE, f"""
        [what's|tell me|change|switch] {_MODE} | [list [the]] permission modes | what's the current [permission] mode
        (what|which) [permission|permissions] mode (are (we|you)|am i|is <worker>) (in|on|using)
        (what|which) permission mode
    """),
    _setting(Act.WHICH_MODE, "[what|which] mode | modes | permissions", When.AFTER_KEYWORD),
    _setting(Act.SET_MODE, f"""
        [<set>|switch] {_MODE} [to] {{mode}} [mode]
        (<switch> [back] (to|into)|enter|put <worker> (in|into)) {{mode}} [permission] mode | {{mode}} permission mode
    """),
    _setting(Act.SET_MODE, """
        [use|turn on] {mode} mode | [<set>|switch] [the] mode [to] {mode} | [<switch> to] {mode}
    """, When.AFTER_KEYWORD),
    _setting(Act.RESUME, """
        (resume|reopen|continue|go back to) [the|my|our] (last|previous|latest|most recent) (session|conversation)
        (resume|reopen) [the|my|our] (session|conversation)
    """),
    _setting(Act.RESUME, """
        (resume|reopen) [the|my|our] {name} (session|conversation)
        (resume|reopen) (the|my|our) (session|conversation) (about|on|for|called|named) [the] {name}
    """),
    _setting(Act.RESUME, "resume [the] {name}", When.AFTER_KEYWORD),
    _setting(Act.ENROLL, f"""
        {_VOICE} my (voice|boys) [again] | (enroll|enrol) me | [start] voice (calibration|enrolment|enrollment)
    """),
    _setting(Act.ENROLL, "calibrate | enroll | enrol", When.AFTER_KEYWORD),
    _setting(Act.ENROLL, f"{_VOICE} [my|our] {{person}} voice | {_VOICE} the voice of [my] {{person}}"),
    _setting(Act.SKIP, "skip [<it>|(this|that) (one|sentence)] | next (one|sentence)"),
    _setting(Act.TEACH_WORD, """
        spell [the word] [{heard}] [as|like|it] {letters} | {heard} is (spelled|spelt) {letters}
    """),
    _setting(Act.TEACH_WORD, """
        (spell|write) {heard} as {text} | when i say {heard} (write|i mean) {text}
        (learn|remember|add) the word {text}
    """, When.AFTER_KEYWORD),
)  # fmt: skip
