"""Commands that read or change how Vybespk itself behaves. A change takes effect at once and is saved."""

from pydantic import ValidationError

from voice_agent.commands.tasks import Task, TaskCall
from voice_agent.core.commands import Command, Consent, Invocation
from voice_agent.core.speech.queue import Priority
from voice_agent.domain.effects import LearnWord
from voice_agent.domain.intents import Act, Route
from voice_agent.english.grammar import When
from voice_agent.english.sentences import about_settings, about_voices

PAUSE_STEP = 1.4
RATE_STEP = 0.15
_UPDATES = "[the|your] (status|progress) (updates|update|reports)"
_VOICE = "(learn|enroll|enrol|calibrate|recalibrate|relearn|train on|register|remember)"


def read_pauses(call: Invocation) -> None:
    pauses, name = call.machines.env.pauses.model_dump(), call.intent.name
    call.machines.speech.say(about_settings.pauses({name: pauses[name]} if name else pauses), Priority.REPLY)


def set_pause(call: Invocation) -> None:
    name, seconds = call.intent.name or "filler_s", call.intent.number
    if seconds is None:
        now = getattr(call.machines.env.pauses, name)
        longer, shorter = max(now * PAUSE_STEP, now + 0.1), min(now / PAUSE_STEP, now - 0.1)
        seconds = round(longer if call.intent.act is Act.LENGTHEN_PAUSE else shorter, 1)
    if _change(call, "pauses", name, float(seconds)):
        call.say(about_settings.pauses({name: seconds}))


def set_updates(call: Invocation) -> None:
    on, seconds = call.intent.act is Act.UPDATES_ON, call.intent.number
    if seconds is None or _change(call, "pauses", "progress_s", float(seconds)):
        _change(call, "tts", "status_updates", on)
        call.say(about_settings.updates_on(call.machines.env.pauses.progress_s) if on else about_settings.UPDATES_OFF)


def set_rate(call: Invocation) -> None:
    faster = call.intent.act is Act.FASTER
    rate = round(call.machines.env.settings.tts.rate + (RATE_STEP if faster else -RATE_STEP), 2)
    if _change(call, "tts", "rate", rate) and not call.machines.speech.midway:  # a reply shows the new rate itself
        call.say(about_settings.FASTER if faster else about_settings.SLOWER)


def _change(call: Invocation, section: str, key: str, value: float | bool) -> bool:
    try:
        call.machines.env.change_setting(section, key, value)
    except ValidationError as error:
        call.say(about_settings.out_of_range(error.errors()[0]["msg"]))
        return False
    return True


def enrol(call: Invocation) -> None:
    call.machines.enrolment.begin(call.intent.name)


def teach_word(call: Invocation) -> None:
    call.machines.env.effects.emit(LearnWord(call.intent.name, call.intent.text))
    call.say(about_settings.LEARNED.format(word=call.intent.text))


async def which_microphone(call: TaskCall) -> str:
    return call.adapters.devices.describe_microphone()


async def use_microphone(call: TaskCall) -> str:
    return call.adapters.devices.use_microphone(call.intent.name)


ROWS = (
    Command(Route.SETTING, Act.READ_PAUSES, read_pauses, Consent.NONE, {
        When.ALWAYS: """
        [what are|read [me|out]|tell me|list|show [me]] [the|my|your] [current] (pause|paws|pauses) (settings|setting)
            (what are|read [me]|tell me|list) (the|my|your) pauses
            (what's|how long is|tell me|read [me]) (the|my|your) {gap} [set to|setting]
        """,
        When.AFTER_KEYWORD: "pauses | settings | timings | {pause}",
    }),
    Command(Route.SETTING, Act.SET_PAUSE, set_pause, Consent.NONE, """
        [<set>|increase|decrease|reduce|lower|raise] [the|my|your] {pause} [to|at|of|every] {seconds}
    """),
    Command(Route.SETTING, Act.LENGTHEN_PAUSE, set_pause, Consent.NONE, """
        [make] [the|my|your] {pause} [<a_bit>] (longer|up|more)
        (lengthen|increase|extend|raise) [the|my|your] {pause} [<a_bit>] | [a] longer {pause}
    """),
    Command(Route.SETTING, Act.SHORTEN_PAUSE, set_pause, Consent.NONE, """
        [make] [the|my|your] {pause} [<a_bit>] (shorter|down|less)
        (shorten|decrease|reduce|lower) [the|my|your] {pause} [<a_bit>] | [a] shorter {pause}
    """),
    Command(Route.SETTING, Act.FILLER_DELAY, set_pause, Consent.NONE, """
        [only] say (one|1) (second|sack|sect) [only] after {seconds}
        wait {seconds} before (saying|you say) (one|1) second | [<set>] [the] filler [delay] [to|after] {seconds}
    """),
    Command(Route.SETTING, Act.UPDATES_ON, set_updates, Consent.NONE, {
        When.ALWAYS: f"""
            [turn|switch|put] {_UPDATES} [back] on
            ((turn|switch) [back] on|enable|resume|start|give me) {_UPDATES} [again]
            [give me [a]|<set>|i want] {_UPDATES} [to] [only] [once] every {{seconds}} | update me every {{seconds}}
            keep me (posted|updated)
        """,
        When.AFTER_KEYWORD: "[turn] updates on | turn on updates | updates every {seconds}",
    }),
    Command(Route.SETTING, Act.UPDATES_OFF, set_updates, Consent.NONE, {
        When.ALWAYS: f"""
            [turn|switch] {_UPDATES} (off|of)
            ((turn|switch) off|disable|stop [giving me]|no [more]|mute|silence) {_UPDATES}
            stop updating me | i don't (want|need) [any [more]] {_UPDATES}
        """,
        When.AFTER_KEYWORD: "[turn] updates off | (turn off|no [more]|stop) [the] updates",
    }),
    Command(Route.SETTING, Act.FASTER, set_rate, Consent.NONE, {
        When.ALWAYS: """
            [<speak>] [<a_bit>] (faster|quicker|more quickly) | speed up [<a_bit>] | speed up your (voice|speech)
        you're (talking|speaking|reading) too (slow|slowly) | (increase|raise) (the|your) (speaking|speech) (rate|speed)
        """,
        When.AFTER_KEYWORD: "(go|make it) [<a_bit>] faster | speed it up | too slow",
    }),
    Command(Route.SETTING, Act.SLOWER, set_rate, Consent.NONE, {
        When.ALWAYS: """
        [<speak>] [<a_bit>] (slower|more slowly) | <speak> slowly | slow down [<a_bit>] | slow down your (voice|speech)
            you're (talking|speaking|reading) too (fast|quickly) | don't <speak> so (fast|quickly)
            (decrease|lower|reduce) (the|your) (speaking|speech) (rate|speed)
        """,
        When.AFTER_KEYWORD: "(go|make it) [<a_bit>] slower | slow it down | too fast",
    }),
    Command(Route.SETTING, Act.WHICH_MICROPHONE, Task(which_microphone), Consent.NONE, {
        When.ALWAYS: """
            (which|what|witch) microphone [is (this|on|it|active|in use|being used)]
            (which|what) microphone (are (you|we)|am i) (using|on|listening (on|to|with|through))
            what's the [current] microphone | tell me (which|what) microphone (you're|i'm|we're) using
        """,
        When.AFTER_KEYWORD: "microphone",
    }),
    Command(Route.SETTING, Act.USE_MICROPHONE, Task(use_microphone), Consent.NONE, {
        When.ALWAYS: """
            (use|<switch> [back|over] to|listen (on|through|with|to)) [the|my] {microphone} microphone [instead|again]
            (use|<switch> [back] to) the microphone (on|in|of) (the|my) {microphone}
            listen (on|through) (the|my) {microphone}
            (choose|pick|select|<set>|switch) [the|my|a] microphone [to] [the|my] {microphone} [again]
            {microphone} microphone | microphone {microphone}
        """,
        When.AFTER_KEYWORD: "(use|<switch> to) (the|my) {microphone}",
    }),
    # Whoever enrols can consent from then on.
    Command(Route.SETTING, Act.ENROLL, enrol, Consent.KNOWN_VOICE, {
        When.ALWAYS: f"""
            {_VOICE} my (voice|boys) [again] | (enroll|enrol) me | [start] voice (calibration|enrolment|enrollment)
            {_VOICE} [my|our] {{person}} voice | {_VOICE} the voice of [my] {{person}}
        """,
        When.AFTER_KEYWORD: "calibrate | enroll | enrol",
    }, action=about_voices.ENROL_ACTION),
    Command(Route.SETTING, Act.TEACH_WORD, teach_word, Consent.NONE, {
        When.ALWAYS: "spell [the word] [{heard}] [as|like|it] {letters} | {heard} is (spelled|spelt) {letters}",
        When.AFTER_KEYWORD: """
            (spell|write) {heard} as {text} | when i say {heard} (write|i mean) {text}
            (learn|remember|add) the word {text}
        """,
    }),
)  # fmt: skip
