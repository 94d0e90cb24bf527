import hashlib
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants as hub_settings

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
        server.looked_up, server.fetched, server.drops_after = [], [], None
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
        store.whisper("tiny.en")
    assert [path.split("/")[1] for path in hub.looked_up] == ["Systran", "Systran", "openai"]
    for name in ("model.bin", "config.json", "tokenizer.json", "vocabulary.txt"):
        hub.files[f"/Systran/faster-whisper-tiny.en/resolve/main/{name}"] = name.encode()
    folder = store.whisper("tiny.en")
    assert (folder / "model.bin").read_bytes() == b"model.bin"
    assert store.whisper(str(folder)) == folder.resolve()


def test_a_speaker_model_with_the_wrong_checksum_is_not_kept(hub, store):
    hub.files["/speaker.onnx"] = WEIGHTS
    with pytest.raises(Failure, match="checksum"):
        store.speaker("wespeaker")
    assert not list(store.folder.rglob("*.onnx*"))


@pytest.mark.parametrize("method", ["whisper", "voice", "speaker"])
@pytest.mark.parametrize("name", ["../../nowhere", "no such thing", "missing.onnx"])
def test_a_bad_name_is_refused_without_a_request(hub, store, method, name):
    with pytest.raises(Failure, match=name):
        getattr(store, method)(name)
    assert hub.looked_up == hub.fetched == []
