"""The whole product from outside: real models, real agent CLIs, real tmux."""

import json
import signal
import subprocess
import sys

import numpy as np
import pytest

from tests.support.llm_server import Hang, LlmServer, Say
from tests.support.pulse import pulse_server
from tests.support.recordings import room_tone, silence
from tests.support.running import RunningListener
from tests.support.sandbox import Sandbox
from tests.support.speech import synthesise
from tests.support.waiting import until
from voice_agent.audio.io.recordings import to_pcm

RETRY = "Add a retry to the database client."


@pytest.fixture
def sandbox():
    with Sandbox("claude_code", project='Bob\'s "new" shop') as sandbox:
        sandbox.configure(agent={"claude_code_mode": "manual"}, tts={"rate": 2.0})
        yield sandbox


def typed_only(sandbox):
    sandbox.configure(stt={"accurate_model": ""}, llm={"decisions": "none"})


@pytest.mark.skipif(sys.platform == "darwin", reason="needs PulseAudio")
def test_a_spoken_prompt_reaches_claude_once_after_yes_and_the_reply_is_heard(sandbox):
    sandbox.vybespk("start")
    with pulse_server() as pulse:
        pulse.add_output("earpiece", form_factor="headphone")
        pulse.add_microphone("microphone")
        pulse.play("microphone", room_tone(200))
        earpiece = pulse.record("earpiece")
        with RunningListener(sandbox, (), pulse.environment) as listener:
            until(lambda: earpiece.samples.any())  # the cue that says the microphone is live
            pulse.play("microphone", synthesise(RETRY))
            draft = listener.wait_for("draft", settled=True)["text"]
            assert "retry to the database client" in draft
            pulse.play("microphone", synthesise("Okay, send it."))
            listener.wait_for("asking", kind="send")
            assert sandbox.api.prompts() == []

            pulse.play("microphone", np.concatenate([silence(0.5), synthesise("Yes, go ahead.")]))
            listener.wait_for("sent")
            quiet_until = len(earpiece.samples)
            listener.wait_for("say", saying="Claude finished. OK.")
            until(lambda: np.sum(np.abs(earpiece.samples[quiet_until:]) > 0.05) > 4000)
    assert sandbox.api.prompts() == [draft]


def test_piped_audio_is_finished_before_the_listener_exits(sandbox):
    audio = to_pcm(np.concatenate([synthesise(RETRY), silence(60), synthesise("Read it back.")]))
    command = [sys.executable, "-m", "voice_agent", "listen", "--headless", "--input", "-", "--output", "out.wav"]
    done = subprocess.run(command, input=audio, env=sandbox.env, cwd=sandbox.project, capture_output=True, check=True)
    events = [json.loads(line) for line in done.stdout.splitlines()]
    assert [each["route"] for each in events if each["event"] == "heard"] == ["dictation", "read_back"]
    assert any(each["event"] == "say" and "retry to the database client" in each["text"] for each in events)
    assert (sandbox.project / "out.wav").stat().st_size > 40_000


def test_a_yes_piped_in_a_rush_the_moment_the_question_ends_counts(sandbox):
    typed_only(sandbox)
    sandbox.vybespk("start")
    yes = to_pcm(np.concatenate([synthesise("Yes."), silence(2)]))
    with RunningListener(sandbox) as listener:
        listener.tell(RETRY)
        listener.wait_for("asking", listener.tell("send it"), kind="send")
        listener.process.stdin.write(yes)
        listener.process.stdin.flush()
        assert listener.wait_for("sent", patience_s=30)["text"] == RETRY


def test_kill_9_loses_nothing_and_sends_nothing(sandbox):
    typed_only(sandbox)
    sandbox.vybespk("start")
    prompt = "!touch ran.txt\n/clear ✓\nline three\nline four"
    with RunningListener(sandbox) as listener:
        sandbox.vybespk("tell", prompt)
        listener.wait_for("asking", listener.tell("send it"), kind="send")
        refused = sandbox.vybespk("listen", "--headless", check=False)
        assert (refused.returncode, f"process {listener.process.pid}" in refused.stderr) == (1, True)
        listener.process.send_signal(signal.SIGKILL)
    with RunningListener(sandbox) as listener:
        assert listener.wait_for("draft")["text"] == prompt
        listener.wait_for("asking", kind="send")
        assert sandbox.api.prompts() == []
        listener.wait_for("say", listener.tell("yes"), saying="finished")
    assert [text.strip() for text in sandbox.api.prompts()] == [prompt]
    assert not (sandbox.project / "ran.txt").exists()


@pytest.mark.skipif(sys.platform == "darwin", reason="needs PulseAudio to have no microphone")
def test_with_no_microphone_and_a_damaged_session_typing_works(sandbox):
    typed_only(sandbox)
    (sandbox.paths.state / "session.json").write_text("{half")
    with pulse_server() as pulse, RunningListener(sandbox, (), pulse.environment) as listener:
        listener.wait_for("say", saying="you can type")
        listener.wait_for("problem", saying="session was damaged")
        following = subprocess.Popen(
            [sys.executable, "-m", "voice_agent", "events"], env=sandbox.env, stdout=subprocess.PIPE
        )
        assert json.loads(following.stdout.readline())["event"] == "ready"
        listener.wait_for("draft", listener.tell(RETRY), text=RETRY)
        assert "1 MB" in sandbox.vybespk("tell", "-", stdin="x" * 1_000_001, check=False).stderr
        listener.wait_for("heard", listener.tell("command, faster"), route="setting")
        sandbox.vybespk("reset")
        listener.wait_for("draft", text="")
    assert RETRY in following.communicate()[0].decode()
    assert "rate = 2.15" in sandbox.paths.settings_file.read_text()
    assert [file.read_text() for file in sandbox.paths.state.glob("session.damaged-*")] == ["{half"]


def test_a_turn_is_approved_checked_reviewed_undone_and_recalled(sandbox):
    typed_only(sandbox)
    subprocess.run(["git", "init", "-q", "-b", "trunk"], cwd=sandbox.project, check=True)
    sandbox.vybespk("start")
    notes = sandbox.project / "notes.txt"
    with RunningListener(sandbox) as listener:
        listener.tell(f"MOCK_WRITE {notes}\nMOCK_THEN I wrote the caching notes. All tests pass.")
        listener.wait_for("asking", listener.confirm("send it"), kind="permission")
        result = listener.wait_for("say", listener.tell("yes"), saying="finished")["text"]
        assert "test" in result.partition("Claude finished")[0]
        assert notes.exists()
        for words, reply in [
            ("what changed?", "It added notes"),
            ("which branch are we on?", "trunk"),
            ("what's on the screen?", "caching notes"),
            ("what did we decide about caching today?", "I wrote the caching notes"),
        ]:
            listener.wait_for("say", listener.tell(words), saying=reply)
        listener.wait_for("say", listener.confirm("undo that turn", "confirm", "yes, I'm sure"), saying="I undid")
        assert not notes.exists()
        listener.wait_for("say", listener.confirm("permission mode", "choice", "plan"), saying="Now in plan mode")
    assert sandbox.vybespk("mode").stdout.split()[0] == "plan"
    assert "caching notes" in sandbox.vybespk("history", "caching").stdout


def test_a_model_answers_aloud_and_its_hang_leaves_the_rest_working(sandbox):
    with LlmServer() as server:
        server.script(Say("A mutex has one owner."), Hang())
        llm = {"provider": "anthropic", "base_url": server.url, "research_timeout_s": 5.0}
        sandbox.configure(llm=llm, stt={"accurate_model": ""})
        sandbox.env["VYBESPK_LLM_API_KEY"] = sandbox.env["ANTHROPIC_API_KEY"]
        with RunningListener(sandbox) as listener:
            listener.wait_for("say", saying="Your questions and drafts go to")
            listener.tell("Sweetie, please go and put your shoes on.")
            listener.wait_for("say", listener.tell("What is a mutex?"), saying="A mutex has one owner.")
            listener.tell("What's the difference between TCP and UDP?")
            listener.wait_for("draft", listener.tell(RETRY), text=RETRY)
            listener.wait_for("problem")
            listener.wait_for("say", listener.tell("read it back"), saying=RETRY)
        assert "shoes" not in json.dumps(server.requests)
    logs = "".join(file.read_text() for file in sandbox.paths.state.glob("*.log"))
    assert sandbox.env["ANTHROPIC_API_KEY"] not in logs + json.dumps(listener.events)


def test_four_agents_are_each_named_and_get_only_their_own_answers():
    kinds = {"shop": "claude_code", "billing": "codex", "docs": "claude_code", "mobile": "codex"}
    allowed = {"shop", "billing"}
    with Sandbox("claude_code", "codex", project="shop") as sandbox:
        typed_only(sandbox)
        sandbox.configure(agent={"claude_code_mode": "manual", "codex_mode": "read_only"}, tts={"rate": 2.5})
        sandbox.configure(pauses={"bare_yes_s": 2.0})
        folders = {name: sandbox.add_project(name) for name in kinds if name != "shop"} | {"shop": sandbox.project}
        sandbox.vybespk("start")
        with RunningListener(sandbox) as first:
            for name in ("billing", "docs", "mobile"):
                title = "Codex" if kinds[name] == "codex" else "Claude"
                first.wait_for("say", first.tell(f"start {title} in the {name} project"), saying=f"Started {name}")
            for name in kinds:
                sandbox.vybespk("send", "--agent", name, f"MOCK_BASH touch made.txt\nMOCK_THEN Report of {name}.")
            first.wait_for("asking", kind="permission")
            first.process.send_signal(signal.SIGKILL)

        with RunningListener(sandbox) as listener:
            mark = 0
            for _ in kinds:
                asked = listener.wait_for("asking", mark, kind="permission")
                assert asked["text"].startswith(f"{asked['agent']} wants to")
                mark = listener.tell("yes" if asked["agent"] in allowed else "no")
            for name in kinds:
                listener.wait_for("say", saying=f"{name} finished.")
            listener.wait_for("sent", listener.confirm("tell docs to fix the links"), agent="docs")
        assert {name for name, folder in folders.items() if (folder / "made.txt").exists()} == allowed
        assert sorted(each["agent"] for each in listener.find("answered")) == sorted(kinds)
        for name in kinds:
            assert len(listener.find("say", saying=f"{name} finished. Report of {name}.")) == 1
