"""How long a person waits, timed from outside the running listener and from the last sample of speech.

    python -m evals.latency --audio DIR [--peer PYTHON] [--speaker-model FILE] [--only PART ...] [--clips N]

commands   yes, no and stop, until `heard`
sentences  3 to 8 s of speech, until its first text and its settled text
long       the settled text after 60 s of continuous speech, against 8 s
agent      with the real Claude Code: a send and an approval, our first audio after its events, and `vybespk state`
launch     from starting the listener to `ready`

The baseline is 0.6 s of closing silence plus stock faster-whisper. `--peer` is the Python of an environment that has
RealtimeSTT, faster-whisper and silero-vad. Both use our weights and take their turn in the same run. One speaker of
DIR/speech is enrolled, so every utterance pays for the speaker check. In the first three parts our own voice comes
back through DIR/rooms' living room, so they pay for echo cancellation too. Run it on an otherwise idle machine.
"""

import argparse
import contextlib
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np

from evals.harness.figures import Figures
from evals.harness.rivals import time_baseline, time_peer
from evals.harness.talker import Talker
from tests.support.cache import MODELS
from tests.support.loudspeaker import LiveEcho, Loudspeaker
from tests.support.recordings import Recording, load_manifest, room_tone, spread, trim
from tests.support.running import RunningListener
from tests.support.sandbox import Sandbox
from tests.support.speech import synthesise
from tests.support.waiting import until
from voice_agent.domain.audio import SAMPLE_RATE, Samples
from voice_agent.storage.models import ModelStore
from voice_agent.storage.settings import default_settings

Say = Callable[[Samples], tuple[int, float]]  # the mark from before a clip, and the time of its last sample

STT = default_settings().stt
COMMANDS = ("yes", "no", "stop")
COMMAND_CLIPS, SENTENCE_CLIPS, ROUNDS = 21, 10, 3
LOADING_S = 3  # the accurate recogniser loads after `ready`
UNHEARD_AFTER_S = 5
AFTER_COMMAND_S = 0.6
AFTER_OUR_SOUND_S = 0.5
ROOM = "living_room"
PAST_CONTINUATION_S = 1.6
BETWEEN_SENTENCES_S = 0.1
PEER_REST_S = {STT.model: 0.4, STT.accurate_model: 2.5}


@dataclass
class Run:
    options: argparse.Namespace
    figures: Figures
    sandbox: Sandbox
    own_speech: list[Recording]  # by the enrolled speaker

    def count(self, usual: int) -> int:
        return int(min(usual, self.options.clips or usual))


@contextlib.contextmanager
def talking(sandbox: Sandbox) -> Iterator[tuple[RunningListener, Talker]]:
    with RunningListener(sandbox) as listener, Talker(listener.process.stdin) as talker:
        time.sleep(LOADING_S)
        yield listener, talker


@contextlib.contextmanager
def talking_by_a_loudspeaker(run: Run) -> Iterator[tuple[RunningListener, Say]]:
    """Each clip follows closely on a sound of ours, so the echo canceller is at work as it begins."""
    [room] = [each for each in load_manifest(run.options.audio / "rooms") if each.path.stem == ROOM]
    output = run.sandbox.project / "played.wav"
    with RunningListener(run.sandbox, ("--input", "-", "--output", str(output))) as listener, output.open("rb") as wav:
        echo = LiveEcho(wav, Loudspeaker(room.samples()))
        with Talker(listener.process.stdin, echo) as talker:

            def say(clip: Samples) -> tuple[int, float]:
                listener.wait_for("say", listener.tell("Can you hear me?"))
                until(lambda: AFTER_OUR_SOUND_S < echo.quiet_s < 2 * AFTER_OUR_SOUND_S)
                return listener.mark(), talker.play(clip)

            time.sleep(LOADING_S)
            yield listener, say


def measure_commands(run: Run) -> None:
    words = [each for each in load_manifest(run.options.audio / "words") if each.text in COMMANDS]
    clips = [trim(each.samples()) for each in spread(words, run.count(COMMAND_CLIPS))]
    ours = []
    with talking_by_a_loudspeaker(run) as (listener, say):
        for clip in clips:
            mark, ended = say(clip)
            with contextlib.suppress(TimeoutError):
                ours.append(listener.wait_for("heard", mark, patience_s=UNHEARD_AFTER_S)["t"] - ended)
            time.sleep(AFTER_COMMAND_S)
    run.figures.note(f"command decided ({len(ours)} of {len(clips)} heard)", _spread(ours))
    _compare(run, "the baseline", median(ours), median(time_baseline(STT.model, clips)), times=2)
    if peer := _peer(run, STT.model, clips):
        _compare(run, f"the peer ({len(peer)} heard), median", median(ours), median(peer), times=3)
        _compare(run, "the peer, 95th percentile", _p95(ours), _p95(peer), times=2)


def measure_sentences(run: Run) -> None:
    clips = [trim(each.samples()) for each in spread(_sentences(run.own_speech), run.count(SENTENCE_CLIPS))]
    with talking_by_a_loudspeaker(run) as (listener, say):
        first, settled = zip(*[_time_dictation(listener, *say(clip)) for clip in clips], strict=True)
    baseline, peer = time_baseline(STT.accurate_model, clips), _peer(run, STT.accurate_model, clips)
    run.figures.note(f"first text after a sentence ({len(clips)} clips)", _spread(first))
    _compare(run, "the baseline", median(first), median(baseline), times=3)
    if peer:
        _compare(run, "the peer", median(first), median(peer), times=4)
    run.figures.note("settled text after a sentence", _spread(settled))
    if peer:
        _compare(run, "the peer", median(settled), median(peer), times=2)


def measure_long(run: Run) -> None:
    """Both end in the same words, so that only the length differs."""
    parts = [part for each in run.own_speech for part in (room_tone(BETWEEN_SENTENCES_S), trim(each.samples()))]
    speech = np.concatenate(parts)
    with talking_by_a_loudspeaker(run) as (listener, say):
        short, long = (_time_dictation(listener, *say(speech[-seconds * SAMPLE_RATE :]))[1] for seconds in (8, 60))
    figure = f"{_ms(long)}, after 8 s {_ms(short)}"
    run.figures.check("settled text after 60 s of speech", figure, "at most 25% later", long <= 1.25 * short)


def measure_agent(run: Run) -> None:
    """Nobody is enrolled here, since the voice that says yes is synthetic."""
    with Sandbox("claude_code") as sandbox:
        sandbox.configure(agent={"claude_code_mode": "manual"}, tts={"rate": 2.0})
        sandbox.vybespk("start")
        with talking(sandbox) as (listener, talker):
            turns = [_time_turn(listener, talker, sandbox, f"file{turn}") for turn in range(run.count(ROUNDS))]
            state = [_time_command(sandbox, "state") for _ in range(run.count(2 * ROUNDS))]
    send, question, approval, result = map(median, zip(*turns, strict=True))
    run.figures.note("from yes until the agent has the prompt", _ms(send))
    run.figures.note("from yes until the agent has the approval", _ms(approval))
    _at_most(run, "first audio of a permission question", question, 0.3)
    _at_most(run, "first audio of a short result", result, 0.3)
    _at_most(run, "vybespk state", median(state), 0.25)


def measure_launch(run: Run) -> None:
    delays = []
    for _ in range(run.count(ROUNDS)):
        launched = time.time()
        with RunningListener(run.sandbox) as listener:
            delays.append(listener.wait_for("ready")["t"] - launched)
    _at_most(run, "launch to ready", median(delays), 2.5)


def _time_dictation(listener: RunningListener, mark: int, ended: float) -> tuple[float, float]:
    """Until the last piece of it is heard, and until that is settled."""

    def latest(event: str) -> float:
        return max((float(each["t"]) for each in listener.find(event, mark)), default=0)

    until(
        lambda: ended < latest("heard") <= latest("settled") < time.time() - PAST_CONTINUATION_S,
        what=lambda: f"The speech was never settled: {listener.events[mark:]}",
    )
    return latest("heard") - ended, latest("settled") - ended


def _time_turn(listener: RunningListener, talker: Talker, sandbox: Sandbox, file: str) -> tuple[float, ...]:
    yes = synthesise("Yes.")
    # The command takes a second, or its result would have to wait for our own "Allowed" to end.
    mark = listener.tell(f"Just put MOCK_BASH touch {file} && sleep 1 in and send that")
    listener.wait_for("asking", mark, kind="send")
    ended = talker.play(yes)
    send = listener.wait_for("sent", mark)["t"] - ended
    question = _first_audio(listener, sandbox, mark, saying=" wants ")
    listener.wait_for("asking", mark, kind="permission")
    mark, ended = listener.mark(), talker.play(yes)
    approval = listener.wait_for("answered", mark)["t"] - ended
    result = _first_audio(listener, sandbox, mark, saying="finished")
    time.sleep(PAST_CONTINUATION_S)
    return send, question, approval, result


def _first_audio(listener: RunningListener, sandbox: Sandbox, mark: int, saying: str) -> float:
    """From the model call that led to the agent's event, so the agent's own time counts against us."""
    said_at = listener.wait_for("say", mark, saying)["t"]
    return float(said_at - max(each["t"] for each in sandbox.api.requests if not each["title"] and each["t"] < said_at))


def _time_command(sandbox: Sandbox, *arguments: str) -> float:
    began = time.perf_counter()
    sandbox.vybespk(*arguments)
    return time.perf_counter() - began


def _peer(run: Run, model: str, clips: Sequence[Samples]) -> list[float]:
    if not run.options.peer:
        return []
    delays = time_peer(run.options.peer, model, clips, PEER_REST_S[model])
    if not delays:
        raise SystemExit(f"The peer under {run.options.peer} heard nothing.")
    return delays


def _compare(run: Run, rival: str, ours: float, theirs: float, times: float) -> None:
    figure = f"{theirs / ours:.1f}x sooner than {_ms(theirs)}"
    run.figures.check(f"  against {rival}", figure, f"at least {times}x", theirs >= times * ours)


def _at_most(run: Run, name: str, seconds: float, limit_s: float) -> None:
    run.figures.check(name, _ms(seconds), f"at most {_ms(limit_s)}", seconds <= limit_s)


def _spread(delays: Sequence[float]) -> str:
    return f"median {_ms(median(delays))}, 95th percentile {_ms(_p95(delays))}"


def _p95(delays: Sequence[float]) -> float:
    return float(np.percentile(delays, 95))


def _ms(seconds: float) -> str:
    return f"{seconds * 1000:,.0f} ms"


def _sentences(recordings: Sequence[Recording]) -> list[Recording]:
    return [each for each in recordings if 3.5 <= each.seconds <= 8.5]  # with the silence at either end


def _enrol(sandbox: Sandbox, options: argparse.Namespace) -> list[Recording]:
    """The speaker with the most sentences of the length that we time."""
    speech = load_manifest(options.audio / "speech")
    [(speaker, _)] = Counter(each.speaker for each in _sentences(speech)).most_common(1)
    own = [each for each in speech if each.speaker == speaker]
    if options.speaker_model:
        sandbox.configure(speaker_id={"model": str(options.speaker_model.resolve())})
    else:
        ModelStore(MODELS, progress=True).speaker("wespeaker")
    sandbox.vybespk("enroll", *(str(each.path.resolve()) for each in own if each.details["role"] == "enrol"))
    return own


PARTS = {
    "commands": measure_commands,
    "sentences": measure_sentences,
    "long": measure_long,
    "agent": measure_agent,
    "launch": measure_launch,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--audio", type=Path, required=True, metavar="DIR")
    parser.add_argument("--peer", type=Path, metavar="PYTHON")
    parser.add_argument("--speaker-model", type=Path, metavar="FILE", help="in place of WeSpeaker")
    parser.add_argument("--only", choices=PARTS, nargs="+", default=list(PARTS))
    parser.add_argument("--clips", type=int, metavar="N", help="at most this many for each figure")
    options, figures = parser.parse_args(), Figures()
    with Sandbox("terminal") as sandbox:
        run = Run(options, figures, sandbox, _enrol(sandbox, options))
        for part in options.only:
            PARTS[part](run)
    return figures.exit_status


if __name__ == "__main__":
    sys.exit(main())
