import hashlib
import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants as hub_settings

from tests.support.cache import MODELS
from voice_agent.audio.stt.whisper.files import fetch_whisper
from voice_agent.domain.failure import Failure
from voice_agent.storage import models
from voice_agent.storage.models import ModelStore

WEIGHTS = bytes(range(256)) * 2000
ENCODER = "/Xenova/all-MiniLM-L6-v2/resolve/main"


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.looked_up.append(self.path)
        self.answer()

    def do_GET(self):
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.server.fetched.append((self.path, start))
        self.wfile.write(self.answer(start)[: self.server.drops_after])

    def answer(self, start=0):
        self.server.user_agents.append(self.headers["User-Agent"])
        whole = self.server.files.get(self.path)
        body = (whole or b"")[start:]
        self.send_response(403 if whole is None else 206 if start else 200)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", hashlib.sha256(whole or b"").hexdigest())
        self.send_header("X-Repo-Commit", "0" * 40)
        self.end_headers()
        return body

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files = {f"{ENCODER}/onnx/model_quantized.onnx": WEIGHTS, f"{ENCODER}/tokenizer.json": b"{}"}
        server.looked_up, server.fetched, server.user_agents, server.drops_after = [], [], [], None
        address = f"http://127.0.0.1:{server.server_port}"
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(hub_settings, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setenv("HF_TOKEN", "dummy")
        monkeypatch.setattr(hub_settings, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(models, "WESPEAKER_URL", f"{address}/speaker.onnx")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def store(tmp_path):
    return ModelStore(tmp_path / "models")


def test_a_model_is_fetched_once_however_many_ask(hub, store):
    with ThreadPoolExecutor(4) as pool:
        [folder] = set(pool.map(lambda _: ModelStore(store.folder).sentence_encoder(), range(4)))
    assert (folder / "model.onnx").read_bytes() == WEIGHTS
    store.sentence_encoder()
    assert len(hub.fetched) == len(hub.looked_up) == 2


def test_an_interrupted_download_goes_on_where_it_stopped(hub, store):
    hub.drops_after = 100_000
    with pytest.raises(Failure, match="routing model"):
        store.sentence_encoder()
    hub.drops_after, hub.fetched = None, []
    assert (store.sentence_encoder() / "model.onnx").read_bytes() == WEIGHTS
    assert hub.fetched[0][1] == 300_000


def test_the_converted_whisper_comes_first_and_the_original_is_tried_after(hub, store):
    with pytest.raises(Failure, match=r"tiny\.en: 127\.0\.0\.1 answered with error 403"):
        fetch_whisper("tiny.en", store)
    assert [path.split("/")[1] for path in hub.looked_up] == ["Systran", "Systran", "openai"]
    for name in ("model.bin", "config.json", "tokenizer.json", "vocabulary.txt"):
        hub.files[f"/Systran/faster-whisper-tiny.en/resolve/main/{name}"] = name.encode()
    folder = fetch_whisper("tiny.en", store)
    assert (folder / "model.bin").read_bytes() == b"model.bin"
    assert fetch_whisper(str(folder), store) == folder.resolve()


def test_a_speaker_model_with_the_wrong_checksum_is_not_kept(hub, store):
    hub.files["/speaker.onnx"] = WEIGHTS
    with pytest.raises(Failure, match="checksum"):
        store.speaker("wespeaker")
    assert not list(store.folder.rglob("*.onnx*"))


@pytest.mark.parametrize(
    "fetch", [lambda store, name: fetch_whisper(name, store), ModelStore.voice, ModelStore.speaker]
)
@pytest.mark.parametrize("name", ["../../nowhere", "no such thing", "missing.onnx"])
def test_a_bad_name_is_refused_without_a_request(hub, store, fetch, name):
    with pytest.raises(Failure, match=name):
        fetch(store, name)
    assert hub.looked_up == hub.fetched == []


@pytest.fixture
def vybespk(hub, store, paths, tmp_path):
    """With small real models, which the hub has too. There is no agent CLI and no sound server."""
    real, voice = ModelStore(MODELS), "en_US-john-medium"
    for folder, place in (
        (fetch_whisper("base.en", real), "/Systran/faster-whisper-base.en/resolve/main"),
        (real.voice(voice).parent, "/rhasspy/piper-voices/resolve/main/en/en_US/john/medium"),
        (real.sentence_encoder(), ENCODER),
    ):
        (store.folder / folder.name).mkdir(parents=True)
        for file in folder.iterdir():
            (store.folder / folder.name / file.name).symlink_to(file)
            hub.files[f"{place}/{file.name.replace('model.onnx', 'onnx/model_quantized.onnx')}"] = file.read_bytes()
    paths.settings_file.write_text(
        f'[stt]\naccurate_model = ""\n[tts]\nvoice = "{voice}"\n[speaker_id]\nmodel = "{tmp_path}/none.onnx"\n'
    )
    environment = {
        "HOME": str(tmp_path),
        "PATH": "/usr/bin:/bin",
        "TMUX_TMPDIR": str(tmp_path),
        "PULSE_SERVER": f"unix:{tmp_path}/none",
        "VYBESPK_HOME": os.environ["VYBESPK_HOME"],
        "VYBESPK_MODELS": str(store.folder),
        "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
        "AI_AGENT": "claude-code",
    }

    def run(*arguments):
        command = [sys.executable, "-m", "voice_agent", *arguments]
        return subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True)

    return run


def truncate(store, *patterns):
    """Returns what each file held."""
    whole = {file: file.read_bytes() for pattern in patterns for file in store.folder.glob(pattern)}
    for file, content in whole.items():
        file.unlink()
        file.write_bytes(content[: len(content) // 2])
    assert len(whole) == len(patterns)
    return whole


@pytest.mark.parametrize(
    ("command", "damaged"),
    [
        (["doctor"], ["whisper-*/model.bin", "voice-*/*.onnx", "all-*/model.onnx"]),
        (["setup", "--yes"], ["whisper-*/vocabulary.*", "voice-*/*.json", "all-*/tokenizer.json"]),
    ],
)
def test_doctor_and_setup_fetch_a_truncated_model_again_and_send_no_telemetry(vybespk, hub, store, command, damaged):
    whole = truncate(store, *damaged)
    told = vybespk(*command)
    assert [file.name for file, content in whole.items() if file.read_bytes() != content] == [], told
    assert all("/resolve/main/" in path for path, _ in hub.fetched)
    assert not any("agent/" in user_agent for user_agent in hub.user_agents)


def test_a_model_that_does_not_load_is_kept_until_another_has_come(vybespk, hub, store):
    [file] = truncate(store, "whisper-*/model.bin")
    hub.files = {}
    [finding] = [each for each in json.loads(vybespk("doctor", "--json").stdout) if each["name"] == "models"]
    assert finding["status"] == "failed" and "does not load" in finding["detail"] and "403" in finding["detail"]
    assert file.exists()
