from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.router.examples import training_examples
from models.router.sampling import sample
from voice_agent.commands import COMMANDS, match_phrase
from voice_agent.domain.agents import MODES
from voice_agent.domain.intents import Act, Asking, Context, Intent, Route
from voice_agent.english.grammar.phrase import When
from voice_agent.english.grammar.shared_rules import GRAMMAR
from voice_agent.english.grammar.wording import read_words

AGENTS = ("billing-api", "shop")
CONSENT = (Route.YES, Route.YES_SURE)
GRAVE = (*CONSENT, Route.SEND, Route.STOP, Route.MUTE, Route.UNMUTE)


def heard(text, asking=None, **context):
    return match_phrase(text, Context(asking=asking, agents=AGENTS, **context))


def route(text, asking=None, **context):
    intent = heard(text, asking, **context)
    return intent and intent.route


def each(texts):
    return pytest.mark.parametrize(
        "text", [text.strip() for text in texts.replace("\n", "|").split("|") if text.strip()]
    )


@each("""
    Yes.|YEP!|um, yeah, sure|Uh-huh.|Okay.|yes, that's right|I'd have to say yes|that sounds right to me|Sure, why not?
    you are absolutely correct|it's a yes from me|no, I mean yes|yes please, thank you|wait, yes|yes, delete it
    I'm sure it's fine|for sure|yeah, no problem|that is a true statement|yes it is|yes you can|I'm sure it is
    go on then|yeah that's harmless, do it|that was correct
""")
def test_plain_agreement_is_a_yes_and_never_more(text):
    assert route(text, Asking.DESTRUCTIVE) is Route.YES


@each("I'm sure.|Yes, I’m sure|yeah I am absolutely sure, do it|yes im sure")
def test_only_saying_so_is_being_sure(text):
    assert route(text, Asking.DESTRUCTIVE) is Route.YES_SURE


@each("""
    No.|nope|Uh-uh.|yes, wait, no|yeah no|absolutely not|of course not|that's not right|I don't think so|not okay
    don't do it|Don't send it.|I'd rather not|cancel|never mind|that is definitely false|do not allow it|Know.
    don't actually allow it|I don't agree|it is not|yes, actually, don't|please don't|no, God, don't|that was wrong
""")
@pytest.mark.parametrize("asking", [Asking.SEND, Asking.PERMISSION])
def test_refusing_is_a_no(text, asking):
    assert route(text, asking) is Route.NO


@each("""
    Are you sure you brushed your teeth?|yes sweetie, in a minute|yes but use pnpm|yes, wait|Sure?|I'm not sure
    are you sure|maybe|I think I'm sure|no, go ahead|is that right|Go.|Right.|continue|okay, carry on|thank you
    yes if the tests pass|okay delete that|yesterday|yes 但是不要|yes()|I'm sure he did|yes or no|sure, later
    I'll do it|I can do it|I'm sure you can|I'm sure I did|I'm sure you can do it|I didn't say yes
    It was good for me.|that was great|it was all right|that's harmless|it was so|I feel fine
""")
@pytest.mark.parametrize("asking", list(Asking))
def test_what_only_resembles_agreement_never_consents(text, asking):
    assert route(text, asking) not in CONSENT


@given(
    st.lists(st.sampled_from(["yes", "okay", "go ahead", "allow it", "I'm sure", "please", "send it"]), max_size=4),
    st.sampled_from(["no", "don't", "not yet", "wait", "stop", "cancel", "but", "unless", "not", "hang on", "never"]),
    st.sampled_from(list(Asking)),
)
def test_agreement_that_ends_in_a_reservation_never_consents(agreeing, reservation, asking):
    assert route(", ".join([*agreeing, reservation]), asking) not in CONSENT


def test_no_example_of_work_a_question_or_household_talk_consents_sends_stops_or_mutes():
    open_ended = (Route.DICTATION, Route.EDIT, Route.QUESTION, Route.ASIDE)
    examples = [example.text for example in training_examples() if example.route in open_ended]
    assert len(examples) > 2000
    assert [text for text in examples if route(text, Asking.PERMISSION) in GRAVE] == []


@each("""
    okay enough, stop|forget it, stop|hold it, stop|Stop, that's wrong.|cancel that please, I changed my mind
    stop what you are working on|terminate the current operation|never mind, cancel it, I don't need it anymore
""")
def test_a_stop_may_come_with_its_reason(text):
    assert route(text) is Route.STOP


@each("""
    terminate idle workers|cancel the request on unmount|enough|quit it|stop working on weekends
    stop the server on SIGTERM|the mute button should be red|command line flags should be sorted|stop()|--stop
    Command, line flags should wrap|close the modal|close the billing modal|switch to tabs|tell the user to retry
    write a summary and send it|/compact|run /usr/bin/env|make it faster|rename this to match the others
    no, use pnpm instead|spell check the comments|go to sleep|wake up
""")
def test_a_sentence_that_holds_a_commands_words_is_no_command(text):
    assert heard(text) is None


@pytest.mark.parametrize(
    ("text", "asking", "intent"),
    [
        ("Cancel.", None, Intent(Route.STOP)),
        ("Stop.", Asking.SEND, Intent(Route.STOP)),
        ("Sent it.", None, Intent(Route.SEND)),
        ("Sent it.", Asking.SEND, Intent(Route.YES, Act.SEND_IT)),
        ("Send it now.", Asking.SEND, Intent(Route.SEND, Act.SEND_NOW)),
        ("Yes, send it.", Asking.PERMISSION, Intent(Route.SEND)),
        ("No, use PNPM instead.", Asking.PERMISSION, Intent(Route.NO, text="use PNPM instead")),
        ("no add a rollback step", Asking.PLAN, Intent(Route.NO, text="add a rollback step")),
        ("No, use pnpm instead.", Asking.SEND, None),
        ("No, use a spoon, honey.", Asking.PERMISSION, None),
        ("No, that was for the prompt.", Asking.PERMISSION, Intent(Route.WAS_PROMPT)),
        ("Just put continue in and send that.", None, Intent(Route.SEND, text="continue")),
        ("okay, just put in Try Again and send it", None, Intent(Route.SEND, text="Try Again")),
        ("On Newt.", None, Intent(Route.UNMUTE)),
        ("Yes.", None, Intent(Route.YES)),
        ("No.", None, Intent(Route.NO)),
    ],
)
def test_the_open_question_decides_what_a_phrase_means(text, asking, intent):
    assert heard(text, asking) == intent


def test_the_conversation_decides_what_a_phrase_means():
    assert route("go ahead", previous="Hang on.") is Route.GO_ON
    assert route("okay, let's do that", last_answer="Add an index.") is Route.USE_ANSWER
    assert heard("make it faster", previous="Command.").act is Act.FASTER
    assert heard("when it finishes, show a toast").act is Act.FOLLOW_UP
    assert heard("when it finishes, show a toast", draft="Add an upload button.") is None
    assert match_phrase("close billing", Context()) is None


@pytest.mark.parametrize(
    ("text", "act", "slots"),
    [
        ("Commend, answer weight 1.5 seconds.", Act.SET_PAUSE, {"name": "answer_wait_s", "number": 1.5}),
        ("set the breath gap to half a second", Act.SET_PAUSE, {"name": "breath_gap_s", "number": 0.5}),
        ("end of speech point four", Act.SET_PAUSE, {"name": "end_of_speech_s", "number": 0.4}),
        ("barge-in 800ms", Act.SET_PAUSE, {"name": "barge_in_s", "number": 0.8}),
        ("continuation to seconds", Act.SET_PAUSE, {"name": "continuation_s", "number": 2}),
        ("status updates every forty-five seconds", Act.UPDATES_ON, {"number": 45}),
        ("status updates every minute", Act.UPDATES_ON, {"number": 60}),
        ("status updates every minute and a half", Act.UPDATES_ON, {"number": 90}),
        ("Use my AirPods mic, please.", Act.USE_MICROPHONE, {"name": "earbuds"}),
        ("Resume the billing session.", Act.RESUME, {"name": "billing"}),
        ("Resume the last session.", Act.RESUME, {}),
        ("Learn my wife's voice.", Act.ENROLL, {"name": "wife"}),
        ("Calibrate my voice.", Act.ENROLL, {}),
        ("Command, spell red is R-E-D-I-S.", Act.TEACH_WORD, {"name": "red is", "text": "Redis"}),
        ("Command, make me a sandwich.", Act.UNKNOWN_COMMAND, {"text": "make me a sandwich"}),
        ("Start Codex in the web shop project.", Act.START_AGENT, {"name": "web shop", "text": "codex"}),
        ('Tell Billing to log "Hi" in a.py.', Act.TELL_AGENT, {"name": "billing-api", "text": 'log "Hi" in a.py'}),
        ("Run /compact keep the Plan", Act.SLASH_COMMAND, {"text": "/compact keep the Plan"}),
        ("When shop is done, tell it to push.", Act.FOLLOW_UP, {"name": "shop", "text": "push"}),
    ],
)
def test_slots_hold_what_was_said(text, act, slots):
    intent = heard(text)
    assert intent == Intent(intent.route, act, **slots)


@pytest.mark.parametrize("mode", [mode for modes in MODES.values() for mode in modes])
def test_every_mode_can_be_named(mode):
    assert heard(f"permission mode {mode.replace('_', ' ')}") == Intent(Route.SETTING, Act.SET_MODE, name=mode)


@pytest.mark.parametrize("phrase", COMMANDS.phrases.rows, ids=lambda phrase: phrase.act or phrase.route)
def test_no_phrase_matches_two_commands(phrase):
    random = Random(0)
    for _ in range(40):
        text = sample(GRAMMAR[phrase.notation], random)
        found = list(COMMANDS.phrases.readings(read_words(text), Context(agents=AGENTS), {When.ALWAYS, phrase.when}))
        best = min(rank for rank, _ in found)
        assert {(intent.route, intent.act) for rank, intent in found if rank == best} == {(phrase.route, phrase.act)}, (
            text
        )


def test_a_megabyte_is_no_phrase_but_can_be_a_phrases_text():
    prompt = "rerun The tests, " * 60_000 + "then stop"
    assert heard(f"tell shop to {prompt}").text == prompt
    assert heard("yes " * 250_000, Asking.SEND) is None
    assert heard("yes" + " " * 1_000_000 + "but not that", Asking.SEND) is None


@given(
    st.text()
    | st.lists(st.sampled_from([*"\"'.,/-", " ", "no ", "tell shop to ", "command ", "um ", "1"])).map("".join)
)
def test_any_text_is_matched_without_error(text):
    intent = heard(text, Asking.PERMISSION)
    assert intent is None or intent.text in text or intent.act is Act.SLASH_COMMAND


@pytest.mark.parametrize("text", ["Go.", "Good.", "Right."])
def test_a_word_that_a_clipped_no_could_be_never_consents_alone(text):
    assert route(text, asking=Asking.PERMISSION) not in (Route.YES, Route.YES_SURE)
