import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest

from tests.support.llm_server import Fail, LlmServer, Say
from voice_agent.audio.io.recordings import read_recording, write_recording
from voice_agent.cli.main import COMMANDS
from voice_agent.storage.keys import load_key
from voice_agent.storage.settings import load_settings

ROOT = Path(__file__).parents[2]
NAMES = [name for modules in COMMANDS.values() for names in modules.values() for name in names]


@pytest.fixture
def vybespk(tmp_path, paths):
    """With no agent CLI on the PATH, no sound server, and no model hub."""
    speaker_model = tmp_path / "speaker.onnx"
    speaker_model.touch()
    paths.settings_file.write_text(f'[speaker_id]\nmodel = "{speaker_model}"\n')
    own = {name: os.environ[name] for name in ("VYBESPK_HOME", "VYBESPK_MODELS")}
    environment = {"HOME": str(tmp_path), "PATH": "/usr/bin:/bin", "PULSE_SERVER": f"unix:{tmp_path}/none", **own}

    def run(*arguments, typed="", **variables):
        command = [Path(sys.executable).with_name("vybespk"), *arguments]
        options = {"capture_output": True, "text": True, "start_new_session": True, "cwd": tmp_path}
        done = subprocess.run(command, input=typed, env=environment | variables, **options)
        assert "Traceback" not in done.stderr
        return done

    return run


def test_help_and_the_docs_list_every_command(vybespk):
    shown, page = vybespk("--help", NO_COLOR="1").stdout, (ROOT / "docs/commands.md").read_text()
    assert "\x1b" not in shown
    assert [name for name in NAMES if not re.search(rf"│ {name} ", shown)] == []
    assert [name for name in NAMES if not re.search(rf"`{name}[ `]", page)] == []


def test_the_shell_completes_commands(vybespk):
    completed = vybespk(_VYBESPK_COMPLETE="complete_bash", COMP_WORDS="vybespk re", COMP_CWORD="1")
    assert sorted(completed.stdout.split()) == ["reset", "restart", "resume"]


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ([], 1, "needs a terminal"),
        (["tell", "hello"], 1, "No listener is running"),
        (["tell", "caf\udce9"], 1, "not UTF-8 text, from byte 4"),
        (["listen", "--headless", "--input", __file__], 1, "is not a recording"),
        (["events"], 1, "No listener is running"),
        (["listen", "--headless", "--input", "absent.wav"], 1, "absent.wav"),
        (["listen", "--input", "-"], 2, "--headless"),
        (["setup", "gemini"], 2, "gemini"),
        (["frobnicate"], 2, "frobnicate"),
    ],
)
def test_a_mistake_gets_its_cause_and_exit_status(vybespk, arguments, status, cause):
    done = vybespk(*arguments)
    assert (done.returncode, cause in done.stderr) == (status, True)


def test_a_recording_is_never_overwritten_by_the_output(vybespk, tmp_path):
    write_recording(tmp_path / "talk.wav", np.zeros(1600, np.float32))
    done = vybespk("listen", "--headless", "--input", "talk.wav", "--output", str(tmp_path / "talk.wav"))
    assert (done.returncode, len(read_recording(tmp_path / "talk.wav"))) == (2, 1600)


def test_a_home_that_cannot_be_used_is_named(vybespk):
    assert vybespk("config", VYBESPK_HOME=__file__).stderr == f"vybespk: I couldn't use {__file__}: Not a directory.\n"


def test_config_shows_a_loadable_file_with_the_changes_marked(vybespk, paths):
    paths.settings_file.write_text("[tts]\nrate = 1.5\n")
    shown = vybespk("config").stdout
    assert "rate = 1.5 # default: 1.0" in shown
    assert tomllib.loads(shown) == json.loads(vybespk("config", "--json").stdout)


def test_setup_asks_tests_the_key_and_never_shows_it(vybespk, paths):
    with LlmServer() as server:
        server.script(Say("Yes."), Fail(401))
        first = vybespk("setup", typed="2\n2\nsk-good-key\n1\nn\nn\nn\n", ANTHROPIC_BASE_URL=server.url)
        second = vybespk("setup", "anthropic", typed="sk-bad-key\nn\n\nn\nn\nn\n", ANTHROPIC_BASE_URL=server.url)
    assert "The Anthropic key works" in first.stdout
    assert "Agent           Codex" in first.stdout
    assert "did not pass" in second.stderr
    assert load_key(paths, "anthropic", server.url).value == "sk-good-key" and not load_key(paths, "anthropic")
    settings = load_settings(paths.settings_file)
    assert (settings.agent.name, settings.llm.provider, settings.llm.decisions) == ("claude_code", "anthropic", "local")
    shown = vybespk("setup", "show", OPENAI_API_KEY="sk-other-key", ANTHROPIC_BASE_URL=server.url).stdout
    assert "keys.json" in shown
    assert "from OPENAI_API_KEY" in shown
    assert "-key" not in first.stdout + first.stderr + second.stdout + second.stderr + shown


def test_doctor_gives_the_fix_for_each_failure(vybespk, paths):
    paths.settings_file.write_text("[tts]\nrate = 'fast'\n")
    done = vybespk("doctor", "--json")
    findings = {finding["name"]: finding for finding in json.loads(done.stdout)}
    assert done.returncode == 1
    assert "[tts] rate" in findings["settings"]["detail"]
    assert "install -g @anthropic-ai/claude-code" in findings["Claude Code"]["detail"]
    assert [findings[name]["status"] for name in ("models", "your voice", "relay")] == ["ok", "note", "ok"]


def test_link_makes_an_alias_but_replaces_nobody_elses(vybespk, tmp_path):
    assert vybespk("link").returncode == vybespk("link").returncode == 0
    alias = tmp_path / ".local/bin/voice"
    assert subprocess.run([alias, "state"], capture_output=True, text=True).stdout == "stopped\n"
    alias.unlink()
    alias.write_text("mine")
    assert (vybespk("link").returncode, alias.read_text()) == (1, "mine")
