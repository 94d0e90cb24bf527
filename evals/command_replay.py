"""Every spoken command and every correction, through the real phrases, the real local router and the real core."""

import sys

from evals.harness.scenarios import Scenario, expect, route_for_real, run_scenarios
from tests.support.replay import Replay
from voice_agent.domain import effects as fx
from voice_agent.domain import events as ev
from voice_agent.domain.agents import Permission
from voice_agent.domain.intents import Act, Speaker
from voice_agent.english.sentences.about_agents import CARRY_ON_PROMPT
from voice_agent.english.sentences.about_voices import SENTENCES, SENTENCES_FOR_OTHERS

RETRY = "Add a retry to the upload client."
LOGGING = "Log each failure with the request id."
QUESTION = "What's the difference between a mutex and a semaphore?"
ASIDE = "Sweetie, go and put your shoes on."


def start() -> Replay:
    talk = Replay(classify=route_for_real)
    talk.post(ev.LlmChanged(available=True, label="a model"))
    return talk


def after(*lines: str, check: Scenario) -> Scenario:
    def scenario(talk: Replay) -> None:
        for line in lines:
            talk.say(line)
        check(talk)

    return scenario


def both(first: Scenario, second: Scenario) -> Scenario:
    def scenario(talk: Replay) -> None:
        first(talk)
        second(talk)

    return scenario


def draft_is(text: str) -> Scenario:
    return lambda talk: expect("the draft", talk.draft, text)


def sent(*prompts: str) -> Scenario:
    return lambda talk: expect("the prompts sent", talk.sent, list(prompts))


def said(*lines: str) -> Scenario:
    return lambda talk: expect("all that was said", talk.said, list(lines))


def last_said(words: str) -> Scenario:
    return lambda talk: expect(f"{words!r} is in the last line said", words in "".join(talk.said[-1:]))


def saved(**settings: float | bool) -> Scenario:
    def check(talk: Replay) -> None:
        expect("the settings saved", {each.key: each.value for each in talk.given(fx.SaveSetting)}, settings)
        expect("something was said", bool(talk.said))

    return check


def ran(act: Act, name: str = "") -> Scenario:
    def check(talk: Replay) -> None:
        commands = [(each.intent.act, each.intent.name) for each in talk.given(fx.RunCommand)]
        expect("the last command run", commands[-1:], [(act, name)])

    return check


def researched(*questions: str) -> Scenario:
    def check(talk: Replay) -> None:
        cancelled = {each.job for each in talk.given(fx.Cancel)}
        still_asked = [each.question for each in talk.given(fx.Research) if each.job not in cancelled]
        expect("the questions with the model", still_asked, list(questions))

    return check


def learned(*words: str) -> Scenario:
    return lambda talk: expect("the words learned", [each.written for each in talk.given(fx.LearnWord)], list(words))


def keyword_alone(talk: Replay) -> None:
    talk.say("Command.", pause_s=1.5)
    expect("said before the wait is over", talk.said, [])
    talk.wait(2)
    last_said("read it back")(talk)


def keyword_then_phrase(talk: Replay) -> None:
    talk.say("Command.", pause_s=1)
    after("Faster.", check=said("Faster."))(talk)


def stop_and_carry_on(talk: Replay) -> None:
    talk.start_turn()
    after("Command, stop.", "Command, carry on.", check=sent(CARRY_ON_PROMPT))(talk)


def reminders_go_on(talk: Replay) -> None:
    talk.say("Command, status updates off.")
    talk.start_turn()
    talk.post(ev.StepTaken("shop", "running the tests"))
    talk.wait(60)
    talk.request(Permission("lint", "run the linter", "ruff check", destructive=False))
    talk.wait(40)
    expect("updates", talk.times_said("Running"), 0)
    expect("times the request was asked", talk.times_said("run the linter"), 2)


def filler_comes_sooner(talk: Replay) -> None:
    talk.say("Command, say one sec after one second.")
    talk.say(QUESTION, pause_s=2.5)
    expect("the last line said", talk.said[-1], "One sec.")


def mode_is_offered_and_picked(talk: Replay) -> None:
    talk.say("Command, permission mode.")
    talk.post(ev.JobDone(talk.given(fx.RunCommand)[0].job, "accept_edits"))
    talk.listen()
    both(last_said("is in accept edits mode"), last_said("plan"))(talk)
    after("Plan.", check=ran(Act.SET_MODE, "plan"))(talk)


def calibration(command: str, name: str, sentences: tuple[str, ...], speaker: Speaker) -> Scenario:
    def scenario(talk: Replay) -> None:
        talk.say(command)
        talk.say("Skip.", speaker=speaker)
        for sentence in sentences[1:]:
            talk.say(sentence, speaker=speaker)
        enrolled = [(each.name, len(each.utterances)) for each in talk.given(fx.Enroll)]
        expect("who was enrolled, on how many clips", enrolled, [(name, len(sentences) - 1)])
        expect("sentences never prompted", [each for each in sentences if not talk.times_said(each)], [])
        draft_is("")(talk)

    return scenario


def reclaimed(talk: Replay) -> None:
    talk.say(RETRY, speaker=Speaker.OTHER)
    both(draft_is(""), after("That was me.", check=draft_is(RETRY)))(talk)


def reclaimed_yes_is_not_consent(talk: Replay) -> None:
    talk.say(RETRY)
    talk.say("Send it.")
    talk.say("Yes.", speaker=Speaker.OTHER)
    after("That was me.", check=both(sent(), draft_is(RETRY)))(talk)


def aside_outlasts_a_send(talk: Replay) -> None:
    after(RETRY, ASIDE, "Send it.", "Yes.", check=sent(RETRY))(talk)
    talk.wait(540)
    after("No, that was for the prompt.", check=both(sent(RETRY), draft_is(ASIDE)))(talk)


def disowned_yes(talk: Replay) -> None:
    talk.say(RETRY)
    talk.say("Send it.")
    talk.say("Yes.", pause_s=0.5)
    after("I was talking to my son.", check=both(sent(), draft_is(RETRY)))(talk)


SCENARIOS: dict[str, Scenario] = {
    "the keyword alone waits, then lists the commands": keyword_alone,
    "the keyword, a breath, and the phrase": keyword_then_phrase,
    "what commands are there?": after("What commands are there?", check=last_said("read it back")),
    "an unknown command is never dictation": after("Command, polish the moon.", check=draft_is("")),
    "'command line' is dictation": after(
        "Command line flags should win.", check=draft_is("Command line flags should win.")
    ),
    "scratch that": after(RETRY, LOGGING, "Command, scratch that.", check=draft_is(RETRY)),
    "start over, bring it back": after(RETRY, "Command, start over.", "Command, bring it back.", check=draft_is(RETRY)),
    "new topic": after(RETRY, "Command, new topic.", check=draft_is("")),
    "read it back": after(RETRY, "Command, read it back.", check=said(RETRY)),
    "where were we?": after(RETRY, "Command, where were we?", check=last_said(f"{RETRY} Claude is idle.")),
    "send it": after(RETRY, "Command, send it.", "Yes.", check=sent(RETRY)),
    "fill and send": after("Just put continue in and send that.", "Yeah.", check=sent("continue")),
    "stop, carry on": stop_and_carry_on,
    "mute, unmute": after("Command, mute.", LOGGING, "Command, unmute.", RETRY, check=draft_is(RETRY)),
    "say that again": after(RETRY, "Read it back.", "Say that again.", check=said(RETRY, RETRY)),
    "pause settings": after("Command, pause settings.", check=last_said("Breath gap: 0.7 seconds.")),
    "set a pause": after("Command, answer wait two seconds.", check=saved(answer_wait_s=2)),
    "a longer pause": after("Command, breath gap longer.", check=saved(breath_gap_s=1)),
    "a shorter pause": after("Command, continuation shorter.", check=saved(continuation_s=1.1)),
    "a pause out of range": after("Command, breath gap 50 seconds.", check=both(saved(), last_said("10"))),
    "status updates off": after("Command, status updates off.", check=saved(status_updates=False)),
    "status updates on": after("Command, status updates on.", check=saved(status_updates=True)),
    "an interval turns them on": after(
        "Command, status updates every 30 seconds.", check=saved(progress_s=30, status_updates=True)
    ),
    "reminders go on regardless": reminders_go_on,
    "the filler's delay": filler_comes_sooner,
    "faster": after("Command, faster.", check=saved(rate=1.15)),
    "slower": after("Command, slower.", check=saved(rate=0.85)),
    "which microphone": after("Command, which microphone?", check=ran(Act.WHICH_MICROPHONE)),
    "laptop microphone": after("Command, use the laptop microphone.", check=ran(Act.USE_MICROPHONE, "laptop")),
    "earbuds microphone": after("Command, use the earbuds microphone.", check=ran(Act.USE_MICROPHONE, "earbuds")),
    "automatic microphone": after("Choose the microphone automatically.", check=ran(Act.USE_MICROPHONE, "auto")),
    "permission mode": mode_is_offered_and_picked,
    "permission mode auto": after("Command, permission mode auto.", check=ran(Act.SET_MODE, "auto")),
    "resume the last session": after("Command, resume the last session.", check=ran(Act.RESUME)),
    "resume by name": after("Command, resume the billing session.", check=ran(Act.RESUME, "billing")),
    "calibrate my voice": calibration("Command, calibrate my voice.", "", SENTENCES, Speaker.UNSURE),
    "learn another voice": calibration("Learn my wife's voice.", "wife", SENTENCES_FOR_OTHERS, Speaker.OTHER),
    "stop calibrating": after("Calibrate my voice.", SENTENCES[0], "Stop.", RETRY, check=draft_is(RETRY)),
    "teach a word": after("Command, spell Redis R E D I S.", check=learned("Redis")),
    "that was a question for you": after(
        RETRY, LOGGING, "That was a question for you.", check=both(draft_is(RETRY), researched(LOGGING))
    ),
    "a question was for the prompt": after(
        QUESTION, "No, that was for the prompt.", check=both(draft_is(QUESTION), researched())
    ),
    "an aside was for the prompt": after(
        RETRY, ASIDE, LOGGING, "No, that was for the prompt.", check=draft_is(f"{RETRY} {ASIDE} {LOGGING}")
    ),
    "an aside can be reclaimed after a send": aside_outlasts_a_send,
    "dictation was for my son": after(RETRY, LOGGING, "I was talking to my son.", check=draft_is(RETRY)),
    "a question was for my son": after(QUESTION, "I was talking to my son.", check=researched()),
    "an aside already dropped takes nothing with it": after(
        RETRY, ASIDE, "I was talking to my son.", check=draft_is(RETRY)
    ),
    "'start over' was for my son": after(RETRY, "Start over.", "I was talking to my son.", check=draft_is(RETRY)),
    "a yes was for my son": disowned_yes,
    "that was me": reclaimed,
    "'that was me' never consents": reclaimed_yes_is_not_consent,
}

if __name__ == "__main__":
    sys.exit(run_scenarios(SCENARIOS, start))
