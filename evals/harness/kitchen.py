"""A person in a kitchen, talking to a real listener through PulseAudio, who keeps count of all that they meant."""

import itertools
import json
import random
import shutil
import subprocess
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Self

import psutil

from evals.harness.figures import Figures
from tests.support.llm_server import LlmServer
from tests.support.pulse import Pulse
from tests.support.recordings import load_manifest, room_tone
from tests.support.running import Event, RunningListener
from tests.support.sandbox import Sandbox
from tests.support.speech import synthesise
from tests.support.wording import plain_words
from voice_agent.domain.audio import SAMPLE_RATE

TASKS = ("Add a test for the {} {}.", "Fix the error handling in the {} {}.", "Write documentation for the {} {}.")
AREAS = ("payment", "shipping", "customer", "inventory", "calendar", "message", "product", "report", "search", "video")
PARTS = ("service", "module", "database", "controller", "endpoint", "library", "component", "interface")
ASIDES = (
    "Sweetie, please put your shoes on.",
    "Dinner will be ready in ten minutes.",
    "Has anybody fed the dog today?",
)
REPLY_WITHIN_S = 30
HUM_S = 600


def _bare(text: str) -> str:
    return " ".join(plain_words(text))


class Kitchen:
    def __init__(
        self, sandbox: Sandbox, pulse: Pulse, model: LlmServer, audio: Path | None, rng: random.Random, log: Path | None
    ) -> None:
        self.sandbox, self.pulse, self.model, self.rng, self._log = sandbox, pulse, model, rng, log
        self.ever_started: set[psutil.Process] = set()
        self._noises = load_manifest(audio / "noise") if audio else []
        self._subjects = itertools.cycle(rng.sample(list(itertools.product(AREAS, PARTS)), len(AREAS) * len(PARTS)))
        self._earlier: list[Event] = []
        self._hum: subprocess.Popen[bytes] | None = None
        self._dictated: list[str] = []  # each sentence, as it was recognised
        self._misheard = 0
        self._confirmed = 0
        self._meant: dict[Path, bool] = {}  # the file that each request would make, and whether we said yes
        self._unanswered = 0

    def __enter__(self) -> Self:
        llm = {"provider": "anthropic", "base_url": self.model.url, "research_timeout_s": 12.0}
        self.sandbox.configure(agent={"claude_code_mode": "manual"}, llm=llm, tts={"rate": 1.4})
        self.sandbox.vybespk("start")
        self.plug_in_earbuds()
        self.plug_in_microphone()
        self._start_listener()
        return self

    def __exit__(self, *error: object) -> None:
        self.our_processes()
        self.listener.__exit__()
        if self._log:
            shutil.copy(self.sandbox.paths.state / "listener.log", self._log.with_suffix(".listener.log"))
            self._log.write_text("".join(f"{json.dumps(event)}\n" for event in self.events()))

    def events(self) -> list[Event]:
        return [*self._earlier, *self.listener.events]

    def our_processes(self) -> list[psutil.Process]:
        listener = psutil.Process(self.listener.process.pid)
        running = [listener, *listener.children(recursive=True), *self.sandbox.processes()]
        self.ever_started.update(running)
        return running

    def plug_in_earbuds(self) -> None:
        self.pulse.add_output("earbuds", bus="bluetooth", form_factor="headphone")

    def plug_in_microphone(self) -> None:
        if self._hum:
            self._hum.kill()
        self.pulse.add_microphone("microphone")
        self._hum = self.pulse.play("microphone", room_tone(HUM_S))

    def restart_listener(self) -> None:
        self.our_processes()
        self.listener.kill()
        self._earlier += self.listener.events
        self._start_listener()

    def heard_within(self, seconds: float, event: str, since: int, **fields: str | bool) -> Event | None:
        with suppress(TimeoutError):
            return self.listener.wait_for(event, since, "", seconds, **fields)
        return None

    def wait_for_quiet(self) -> None:
        self.our_processes()
        while True:
            last = self.listener.events[-1]
            if time.time() > last["t"] + 2 + (len(last["text"].split()) * 0.3 if last["event"] == "say" else 0):
                return
            time.sleep(0.1)

    def say(self, text: str) -> int:
        if self._hum and self._hum.poll() is not None:
            self._hum = self.pulse.play("microphone", room_tone(HUM_S))
        mark = self.listener.mark()
        self.pulse.play("microphone", synthesise(text)).wait()
        self.heard_within(REPLY_WITHIN_S, "heard", mark)
        return mark

    def dictate(self) -> None:
        area, part = next(self._subjects)
        sentence = self.rng.choice(TASKS).format(area, part)
        self.heard_within(REPLY_WITHIN_S, "settled", mark := self.say(sentence))
        self.wait_for_quiet()
        recognised = [sentence, *(each["text"] for each in self.listener.find("settled", mark))][-1]
        self._dictated.append(_bare(recognised))
        self._misheard += _bare(recognised) != _bare(sentence)

    def chat(self) -> None:
        self.say(self.rng.choice(ASIDES))
        self.wait_for_quiet()

    def make_noise(self) -> None:
        if self._noises:
            self.pulse.play("microphone", self.rng.choice(self._noises).samples()[: 6 * SAMPLE_RATE] * 0.5).wait()
        self.wait_for_quiet()

    def ask_to_send(self) -> bool:
        return self.heard_within(2 * REPLY_WITHIN_S, "asking", self.say("Okay, send it."), kind="send") is not None

    def send(self) -> None:
        self.dictate()
        if not self.ask_to_send():
            self._unanswered += 1
            return
        self.make_noise()
        if self.rng.random() < 0.25:
            self.say("No, not yet.")
        else:
            self._confirmed += 1
            self._unanswered += not self.heard_within(REPLY_WITHIN_S, "sent", self.say("Yes, go ahead and send it."))
        self.wait_for_quiet()

    def face_request(self) -> None:
        file, mark = self.sandbox.project / f"made-{len(self._meant)}", self.listener.mark()
        self._meant[file] = allow = self.rng.random() < 0.5
        self.sandbox.vybespk("send", f"MOCK_BASH touch {file.name}")
        self.heard_within(2 * REPLY_WITHIN_S, "asking", mark, kind="permission")
        self.make_noise()
        early = self.listener.find("answered", mark)
        self._meant[file] = allow and not early
        mark = self.say("Yes, go ahead and allow it." if allow else "No, don't do that.")
        if not self.heard_within(REPLY_WITHIN_S, "answered", mark):
            self._unanswered += 1
            self.sandbox.vybespk("answer", "no", check=False)
        self.wait_for_quiet()

    def account(self, figures: Figures) -> None:
        sent = [text for text in self.sandbox.api.prompts() if "MOCK_" not in text]
        drafts = [each["text"] for each in self.events() if each["event"] == "draft"]
        everywhere = _bare(" ".join([*sent, *drafts[-1:]]))
        meant = Counter(self._dictated)
        lost = [words for words, times in meant.items() if everywhere.count(words) < times]
        doubled = [words for words, times in meant.items() if everywhere.count(words) > times]
        unasked = max(0, len(sent) - self._confirmed) + sum(f.exists() for f, yes in self._meant.items() if not yes)
        figures.note("prompts sent, requests faced", f"{len(sent)}, {len(self._meant)}")
        figures.check("dictated sentences lost", f"{len(lost)} of {meant.total()} {lost or ''}", "0", not lost)
        figures.note("kept, but with a word misheard", str(self._misheard))
        figures.check("sent or drafted twice", f"{len(doubled)} {doubled or ''}", "0", not doubled)
        figures.check("sent or approved without consent", str(unasked), "0", not unasked)
        figures.note("commands and answers that had no effect", str(self._unanswered))

    def _start_listener(self) -> None:
        self.listener = RunningListener(self.sandbox, (), self.pulse.environment).__enter__()
        self.wait_for_quiet()
