"""How long other recognisers take from the end of speech to text, on our weights."""

import contextlib
import subprocess
import threading
import time
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

import psutil

from evals.harness.stock import load_stock, stock_text
from evals.harness.talker import Talker
from tests.support.cache import MODELS
from tests.support.waiting import until
from voice_agent.audio.stt.whisper.files import fetch_whisper
from voice_agent.domain.audio import Samples
from voice_agent.storage.models import ModelStore

CLOSING_SILENCE_S = 0.6
PEER_SCRIPT = Path(__file__).with_name("peer.py")
PEER_PATIENCE_S = 15


def time_baseline(model: str, clips: Sequence[Samples]) -> list[float]:
    """The usual recipe: wait out a closing silence, then run stock faster-whisper."""
    whisper, delays = load_stock(model), []
    for clip in (clips[0], *clips):
        began = time.perf_counter()
        stock_text(whisper, clip)
        delays.append(CLOSING_SILENCE_S + time.perf_counter() - began)
    return delays[1:]  # the first was to warm it up


def time_peer(python: Path, model: str, clips: Sequence[Samples], rest_s: float) -> list[float]:
    """To the text that completes each clip. Clips in which it hears nothing are left out."""
    command = [str(python), "-P", str(PEER_SCRIPT), str(fetch_whisper(model, ModelStore(MODELS)))]
    lines: list[bytes] = []
    delays = []

    def read(stream: Iterable[bytes]) -> None:
        for line in stream:
            lines.append(line)

    def last_text_after(moment: float) -> float | None:
        """It splits a sentence at a pause, so the first text after the end may be of an earlier part."""
        at = float(lines[-1].split()[0]) if lines[1:] else 0
        return at if at > moment and time.time() - at > rest_s else None

    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as peer:
        threading.Thread(target=read, args=[peer.stdout], daemon=True).start()
        try:
            until(lambda: lines, what=lambda: f"RealtimeSTT did not start under {python}")
            with Talker(peer.stdin) as talker:
                for clip in clips:
                    ended = talker.play(clip)
                    with contextlib.suppress(TimeoutError):
                        delays.append(until(partial(last_text_after, ended), PEER_PATIENCE_S) - ended)
        finally:
            for worker in psutil.Process(peer.pid).children(recursive=True):
                worker.kill()
            peer.kill()
    return delays
