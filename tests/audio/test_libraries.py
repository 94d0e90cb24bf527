"""What the speech libraries would do if left alone: report to their makers, log over the window, or exit."""

import os
import subprocess
import sys
from pathlib import Path

import piper
import pytest

from tests.support.cache import MODELS
from tests.support.sandbox import Sandbox
from tests.support.waiting import until

SWITCH = "ORT_DISABLE_TELEMETRY"
# Prints what C code sees as the library is about to load, and stops there.
BEFORE_LOADING = f"""
import ctypes, os, sys
getenv = ctypes.CDLL(None).getenv
getenv.restype = ctypes.c_char_p
def report(event, arguments):
    if event == "import" and arguments[0].split(".")[0] in ("onnxruntime", "sherpa_onnx"):
        print(getenv(b"{SWITCH}"), flush=True)
        os._exit(0)
sys.addaudithook(report)
"""
STORE = f"""
from pathlib import Path
from voice_agent.storage.models import ModelStore
store = ModelStore(Path({str(MODELS)!r}))
"""


def python(program, **variables):
    command = [sys.executable, "-c", program]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


@pytest.mark.parametrize(
    "program",
    [
        "import voice_agent.routing.encoder",
        "import voice_agent.audio.tts.piper_voice",
        "from voice_agent.audio.speaker_id.embedding import SpeakerModel; SpeakerModel(None, None)",
    ],
)
def test_telemetry_is_off_before_onnxruntime_loads(program):
    assert python(BEFORE_LOADING + program, **{SWITCH: "0"}).stdout == "b'1'\n"


@pytest.mark.parametrize("own", [{}, {SWITCH: "0"}])
def test_the_agent_gets_only_the_persons_own_telemetry_settings(own):
    with Sandbox("terminal") as sandbox:
        sandbox.env |= own
        sandbox.configure(agent={"command": "sh -c 'env >part; mv part seen; exec cat'"})
        sandbox.vybespk("start")
        until((seen := sandbox.project / "seen").exists)
        got = {line for line in seen.read_text().splitlines() if "TELEMETRY" in line}
        assert got == {f"{name}={value}" for name, value in sandbox.env.items() if "TELEMETRY" in name}


def test_ctranslate2_writes_nothing_over_the_window():
    """Only Apple silicon logs a warning, so the level is lowered to one at which every processor logs."""
    load = "from voice_agent.audio.stt.whisper.model import Whisper as W; W(W.fetch('base.en', store), store.derived)"
    done = python(f"{STORE}{load}; import ctranslate2; assert ctranslate2.get_log_level() > 30", CT2_VERBOSE="1")
    assert (done.returncode, done.stderr) == (0, "")


def test_piper_speaks_from_a_deep_folder(tmp_path):
    """The Linux build has room for any path, so the real espeak-ng is given the 159 bytes that the Mac's keeps."""
    (deep := tmp_path / ("é" * 70)).mkdir()
    (deep / "piper").symlink_to(Path(piper.__file__).parent)
    speak = """
from piper import espeakbridge
initialize = espeakbridge.initialize
espeakbridge.initialize = lambda path: initialize(path.encode()[:159].decode(errors="ignore"))
from voice_agent.audio.tts.piper_voice import steady_speech
from voice_agent.audio.tts.voice import load_voice
name = "en_US-john-medium"
"""
    for last in ("next(load_voice(store, name).synthesise('Hello.'))", "steady_speech(store.voice(name), 'Hello.')"):
        done = python(f"{STORE}{speak}assert {last}.any()", PYTHONPATH=str(deep))
        assert done.returncode == 0, done.stderr
