"""What becomes of a reply that is talked over: each kind of interruption, and the races between them."""

import sys
from collections.abc import Callable

from evals.harness.scenarios import Scenario, expect, run_scenarios
from tests.support.replay import Replay
from voice_agent.domain import effects as fx
from voice_agent.domain import events as ev
from voice_agent.domain.agents import Allow, Permission
from voice_agent.domain.intents import Route, Speaker

FIRST = "Backoff spreads retries out."
SECOND = "It doubles the wait after each failed attempt, up to a limit that you choose."
THIRD = "Jitter keeps clients apart."
WHOLE = [FIRST, SECOND, THIRD]
RESUMED = [FIRST, SECOND, SECOND, THIRD]
RESUMED_POLITELY = [FIRST, SECOND, f"As I was saying: {SECOND}", THIRD]
DROPPED = [FIRST, SECOND]
ASIDE = "Sweetie, put your shoes on."
TESTS = Permission("tests", "run the tests", "pytest", destructive=False)
Step = Callable[[Replay], object]


def start() -> Replay:
    """Just into the second sentence of a side answer, whose third has not yet arrived."""
    talk = Replay()
    talk.post(ev.LlmChanged(available=True, label="a model"))
    talk.say("What is exponential backoff for?", Route.QUESTION, pause_s=2)
    talk.post(ev.JobSaid(talk.given(fx.Research)[0].job, f"{FIRST} {SECOND}"))
    talk.wait(1.5)
    return talk


def spoken(talk: Replay) -> list[str]:
    return [each.sentence for each in talk.given(fx.Speak)]


def rest_arrives(talk: Replay) -> None:
    job = talk.given(fx.Research)[0].job
    talk.post(ev.JobSaid(job, THIRD))
    talk.post(ev.JobDone(job, " ".join(WHOLE)))


def says(text: str, route: Route | None = None, speaker: Speaker = Speaker.ME, pause_s: float = 0.6) -> Step:
    return lambda talk: talk.say(text, route, speaker=speaker, pause_s=pause_s)


def waits(seconds: float) -> Step:
    return lambda talk: talk.wait(seconds)


def policy(value: str) -> Step:
    return lambda talk: talk.post(ev.SettingsChanged(talk.settings.changed("tts", "resume_after_interrupt", value)))


def wordless(verdict_after_s: float) -> Step:
    """A sound that passes for the person's voice, and so stops us."""

    def step(talk: Replay) -> None:
        talk.post(ev.SpeechStarted(50, talk.now, 9))
        talk.post(ev.VoiceChecked(50, Speaker.UNSURE))
        talk.wait(1)
        talk.post(ev.SpeechEnded(50))
        talk.wait(verdict_after_s)
        talk.post(ev.Transcribed(50, "", Speaker.UNSURE))

    return step


def then(*steps: Step, hear: list[str]) -> Scenario:
    def scenario(talk: Replay) -> None:
        for step in (*steps, rest_arrives, waits(15)):
            step(talk)
        ducks = [each.lowered for each in talk.given(fx.Duck)]
        expect("the sentences spoken", spoken(talk), hear)
        expect("the volume was lowered first, and restored last", ducks[:1] + ducks[-1:], [True, False])

    return scenario


def resumes_between(step: Step, earliest_s: float, latest_s: float) -> Scenario:
    def scenario(talk: Replay) -> None:
        step(talk)
        talk.wait(earliest_s)
        expect(f"sentences spoken after {earliest_s} s", len(spoken(talk)), 2)
        talk.wait(latest_s - earliest_s)
        expect(f"sentences spoken after {latest_s} s", len(spoken(talk)), 3)

    return scenario


def no_resume_before_the_verdict(talk: Replay) -> None:
    wordless(verdict_after_s=6)(talk)
    expect("the sentences spoken", spoken(talk), RESUMED[:3])  # only now, though it had long been quiet


def cut_question_is_asked_again(talk: Replay) -> None:
    talk.say("Stop.")
    talk.request(TESTS)
    talk.wait(0.3)
    talk.say(ASIDE, Route.ASIDE)
    expect("times it was asked", talk.times_said("Claude wants to run the tests. Allow it?"), 2)
    talk.say("Yes.")
    expect("the answers given", talk.answers, [("tests", Allow())])


def cut_update_gives_way_to_a_fresh_one(talk: Replay) -> None:
    talk.say("Stop.")
    talk.start_turn()
    talk.post(ev.StepTaken("shop", "running the unit tests of the upload client"))
    talk.wait(12.3)
    talk.say(ASIDE, Route.ASIDE, pause_s=2.5)
    talk.post(ev.StepTaken("shop", "editing the client"))
    expect("fresh updates before the quiet", talk.times_said("Editing"), 0)
    talk.wait(1)
    expect("times the cut update was begun", talk.times_said("Running"), 1)
    expect("the last line said", talk.said[-1], "Editing the client.")


def summary_is_steered(talk: Replay) -> None:
    rest_arrives(talk)
    for step in (says("Faster.", pause_s=1), says("Hang on.", pause_s=1), says("Go on.", pause_s=1)):
        step(talk)
    talk.say("Say that again.")
    expect("the rate rose", talk.settings.tts.rate > 1)
    expect("the sentences spoken", spoken(talk), [FIRST, SECOND, SECOND, SECOND, *WHOLE])


SCENARIOS: dict[str, Scenario] = {
    "a noise only lowers the volume": then(says(""), hear=WHOLE),
    "another voice only lowers the volume": then(says("And now the weather.", speaker=Speaker.OTHER), hear=WHOLE),
    "a sound with no words resumes": then(wordless(0.1), hear=RESUMED),
    "... once it is quiet": resumes_between(wordless(0.1), 1.4, 1.8),
    "an aside resumes, politely": then(says(ASIDE, Route.ASIDE), hear=RESUMED_POLITELY),
    "... after quiet": resumes_between(says(ASIDE, Route.ASIDE), 1.2, 1.6),
    "'hang on' resumes, politely": then(says("Hang on."), hear=RESUMED_POLITELY),
    "'go on' resumes": then(says("Hang on."), says("Go on."), hear=RESUMED),
    "... at once": resumes_between(says("What were you saying?", pause_s=0.3), 0, 0.1),
    "dictation drops the reply, and what is still arriving": then(says("Add a retry to the upload."), hear=DROPPED),
    "so does a new topic": then(says("New topic."), hear=[*DROPPED, "New topic."]),
    "so does another question": then(
        says("How long should it wait?", Route.QUESTION), hear=[*DROPPED, "One sec.", "Still waiting for the model."]
    ),
    "so does 'stop'": then(says("Stop."), hear=DROPPED),
    "so does an unsure voice's dictation": then(says("Add a retry to it.", speaker=Speaker.UNSURE), hear=DROPPED),
    "'never' resumes nothing unasked": then(policy("never"), says(ASIDE, Route.ASIDE), hear=DROPPED),
    "'always' resumes after dictation": then(policy("always"), says("Add a retry to it."), hear=RESUMED_POLITELY),
    "race: the verdict comes after the quiet": no_resume_before_the_verdict,
    "race: an aside, then dictation before the resume": then(
        says(ASIDE, Route.ASIDE, pause_s=1.8), says("Add a retry to the upload."), hear=DROPPED
    ),
    "race: an aside, then a noise before the resume": then(says(ASIDE, Route.ASIDE), says(""), hear=RESUMED_POLITELY),
    "race: a wordless sound, then 'stop'": then(wordless(0.1), says("Stop."), hear=DROPPED),
    "race: the rest arrives while we are paused": then(says("Hang on."), rest_arrives, hear=RESUMED_POLITELY),
    "race: a request arrives while we are paused": then(
        says("Hang on."),
        rest_arrives,
        lambda talk: talk.request(TESTS),
        hear=[*RESUMED_POLITELY, "Claude wants to run the tests.", "Allow it?"],
    ),
    "race: a television does not put off the resume": then(
        says("Hang on."), says("And now " + "the weather " * 20, speaker=Speaker.OTHER), hear=RESUMED_POLITELY
    ),
    "a question that was cut off is asked again": cut_question_is_asked_again,
    "an update stops at once, and a fresh one follows": cut_update_gives_way_to_a_fresh_one,
    "'faster', 'hang on', 'go on' and 'say that again' over a reply": summary_is_steered,
}

if __name__ == "__main__":
    sys.exit(run_scenarios(SCENARIOS, start))
