"""What the conversation says aloud of secrets, and what it offers for sharing."""

import pytest

from tests.support.replay import Replay
from voice_agent.core.input.utterance_log import KEPT_FOR_S
from voice_agent.domain import effects as fx
from voice_agent.domain import events as ev
from voice_agent.domain.intents import Route, Speaker

KEY = "ghp_" + "Zq7xWv3Kp9" * 4
RETRY, TESTS = "Add a retry to the upload.", "Then cover it with a test."


def heard(replay):
    return " ".join([*replay.said, *(each.sentence for each in replay.given(fx.Speak))]).lower()


def send(replay):
    replay.say("Send it.")
    replay.say("Yes.")


def shared(replay):
    replay.wait(KEPT_FOR_S + 1)
    return [offer.text for offer in replay.given(fx.OfferToShare) if offer.utterances]


@pytest.mark.parametrize("padding", ["", "Look at all of it with care. " * 9])
def test_a_secret_in_a_prompt_is_never_spoken_and_reaches_the_agent_whole(padding):
    replay = Replay()
    prompt = f"{padding}Log in with {KEY} and the password is swordfish7 so use it for all of the nightly jobs."
    for words in (prompt, "read it back", "where were we?"):
        replay.tell(words)
    assert replay.draft == prompt
    replay.tell("send it")
    replay.tell("yes")
    assert replay.sent == [prompt]
    assert "hidden" in heard(replay)
    assert not any(part in heard(replay) for part in ("zq7", "swordfish"))


@pytest.mark.parametrize("more", ["", " The rest of the work is described here at some length." * 9])
def test_a_secret_from_an_agent_is_never_spoken(more):
    replay = Replay()
    replay.start_turn()
    replay.post(ev.AgentNotice("shop", "needs DB_PASSWORD=swordfish to go on"))
    replay.end_turn(f"I added `DB_PASSWORD=swordfish` and {KEY} to the settings.{more}")
    replay.post(ev.Problem(f"The server refused {KEY}."))
    replay.listen()
    assert "I added DB password equals hidden and hidden to the settings." in " ".join(replay.said)
    assert not any(part in heard(replay) for part in ("zq7", "swordfish"))


def test_what_was_dictated_and_sent_is_shared():
    replay = Replay()
    replay.say("Um, add a retry to the upload", pause_s=0.5)
    replay.say("with a limit of three.")
    send(replay)
    assert shared(replay) == ["Um, add a retry to the upload with a limit of three.", "Send it.", "Yes."]


@pytest.mark.parametrize(("speaker", "route"), [(Speaker.UNSURE, Route.DICTATION), (Speaker.ME, Route.ASIDE)])
def test_a_piece_that_was_unsure_or_an_aside_keeps_the_whole_from_being_shared(speaker, route):
    replay = Replay()
    replay.say("Add a retry to the", pause_s=0.5)
    replay.say("kettle please", route, speaker=speaker)
    send(replay)
    assert replay.sent == ["Add a retry to the kettle please"]
    assert shared(replay) == ["Send it.", "Yes."]


@pytest.mark.parametrize(
    ("pause_s", "words", "route"),
    [
        (None, "Scratch that.", None),
        (0.5, "Scratch that.", None),
        (None, "Start over.", None),
        (None, "Take out the part about the test.", Route.EDIT),
        (None, "I was talking to my son.", None),
    ],
)
def test_dictation_that_was_taken_back_is_not_shared(pause_s, words, route):
    replay = Replay()
    replay.say(RETRY, pause_s=pause_s)
    replay.say(TESTS)
    replay.say(words, route)
    replay.say("Rename the module.")
    send(replay)
    assert "test" not in replay.sent[0]
    offered = shared(replay)
    assert "Rename the module." in offered
    assert "test" not in " ".join(offered)
    assert not any(2 in offer.utterances for offer in replay.given(fx.OfferToShare))  # nor its audio


def test_dictation_that_may_yet_be_taken_back_is_not_shared():
    replay = Replay()
    replay.say(RETRY)
    assert shared(replay) == []


@pytest.mark.parametrize(
    ("speaker", "then", "is_shared"),
    [(Speaker.ME, "", True), (Speaker.UNSURE, "", False), (Speaker.ME, "I was talking to my son.", False)],
)
def test_an_answer_is_shared_only_if_its_question_is(speaker, then, is_shared):
    replay = Replay()
    replay.post(ev.LlmChanged(available=True, label="Claude"))
    replay.say("Where did you leave the keys?", Route.QUESTION, speaker=speaker)
    replay.post(ev.JobDone(replay.given(fx.Research)[-1].job, "I have no idea."))
    replay.listen()
    if then:
        replay.say(then)
    assert ("Where did you leave the keys?" in shared(replay)) == is_shared
    answers = [offer.answer for offer in replay.given(fx.OfferToShare) if offer.answer]
    assert answers == ["Where did you leave the keys?\nI have no idea."] * is_shared
