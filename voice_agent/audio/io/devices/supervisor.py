"""Keeps streams open on the right devices as they come, go and die, and tells the person what they need to know.

Everything that opens or closes happens on one thread, which wakes when the system reports a change and once a second.
"""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from voice_agent.audio.io.devices.choice import (
    AUTOMATIC,
    EARBUDS,
    LAPTOP,
    Device,
    DeviceChoice,
    DevicePreferences,
    Link,
    choose,
    find_microphone,
)
from voice_agent.audio.io.devices.health import MicrophoneHealth, OutputHealth, Retries
from voice_agent.audio.io.devices.streams import Streams
from voice_agent.audio.io.devices.system import SoundSystem, sound_system
from voice_agent.audio.io.stream_messages import NO_PORTAUDIO, Exchanged, Opened
from voice_agent.domain.audio import SAMPLE_RATE, Feed, Mark, Order, PlaybackEnded, PlaybackObserver
from voice_agent.domain.events import MicrophoneChanged, Notice, OutputChanged, Problem
from voice_agent.domain.ports import Post
from voice_agent.domain.settings import Settings
from voice_agent.english.sentences import about_devices as say

log = logging.getLogger(__name__)

CHECK_S = 1
SETTLE_S = 0.25  # one plug or profile switch comes as a burst of changes
MAX_OUTPUT_FAILURES = 2
CLOSING_SILENCE_S = 2
RECOVERED_AFTER_S = 30


class DeviceSupervisor:
    """The microphone and the output share one stream process. Each is opened only if its callback is set by `start`."""

    _system: SoundSystem
    _playback: PlaybackObserver

    def __init__(self, settings: Settings, post: Post, on_signal: Callable[[], None]) -> None:
        self.choice = DeviceChoice()
        self.feed: Feed | None = None
        self.on_reopened: Callable[[Device | None, Device | None], None] | None = None  # the microphone and the output
        self._settings, self._post, self._on_signal = settings, post, on_signal
        self._preferences = self._preferences_in(settings)
        self._streams: Streams | None = None
        self._microphone: Device | None = None  # the one that is open
        self._announced: Device | None = None  # the one that the person has just chosen, and so knows of
        self._health: MicrophoneHealth | None = None
        self._output_health, self._output_failures = OutputHealth(), 0
        self._retries = Retries()
        self._awaits_signal = self._stop_waiting = self._started = self._closed = False
        self._last_problem, self._problem_at = "", 0.0
        self._changed = threading.Event()
        self._thread = threading.Thread(target=self._supervise, name="devices", daemon=True)

    def start(self, playback: PlaybackObserver) -> None:
        """Returns once the streams are open, or are known not to open."""
        if not (self.feed or self.on_reopened):
            return
        self._system, self._playback, self._preferences = sound_system(), playback, self._preferences_in(self._settings)
        self._follow_devices()
        self._started = True
        self._system.watch(self._changed.set)
        self._thread.start()

    def close(self) -> None:
        self._closed = True
        self._changed.set()
        if self._started:
            self._system.close()
            self._thread.join()
        if self._streams:
            self._streams.close()

    def play(self, order: Order) -> bool:
        """False if there is no output at all. While earbuds are awaited, orders are taken and dropped."""
        streams = self._streams
        if streams and streams.output:
            self._output_health.ordered(time.monotonic())
            streams.order(order)
            return True
        return self.choice.awaited is not None

    def configure(self, settings: Settings) -> None:
        before, self._settings = self._settings, settings
        if self._preferences_in(settings) != self._preferences_in(before):  # otherwise a choice made by voice stands
            self._preferences = self._preferences_in(settings)
            self._changed.set()

    def describe_microphone(self) -> str:
        microphone, output = self.choice.microphone, self.choice.output
        if not (self._microphone and microphone):
            return say.NO_MICROPHONE if self.feed else say.PIPED
        sentence = self.choice.reason.value.format(name=microphone.name)
        if output and output.may_be_earbuds:
            return f"{sentence} {say.HEADSET_MODE if output.in_headset_mode else say.MUSIC_MODE}"
        return sentence

    def use_microphone(self, which: str) -> str:
        """`which` is "auto", "laptop", "earbuds" or part of a name. It lasts for this run."""
        self._stop_waiting = which != EARBUDS  # any other choice also means going on without the earbuds
        devices = self.choice.devices
        if self._preferences.microphone is None:
            answer = say.PIPED
        elif which != AUTOMATIC and not find_microphone(devices.microphones, which):
            answer = (say.NO_SUCH_KIND if which in (LAPTOP, EARBUDS) else say.NO_SUCH_NAME).format(which=which)
        else:
            self._preferences = replace(self._preferences, microphone=which)
            self._announced = chosen = choose(devices, self._preferences, self.choice.without_waiting()).microphone
            using = say.USING_BLUETOOTH if chosen and chosen.link is Link.BLUETOOTH else say.USING
            answer = using.format(name=chosen.name) if chosen else say.NO_MICROPHONE
        self._changed.set()
        return answer

    def _preferences_in(self, settings: Settings) -> DevicePreferences:
        microphone = settings.audio.microphone if self.feed else None
        return DevicePreferences(microphone, tuple(settings.audio.output_only_devices), bool(self.on_reopened))

    def _supervise(self) -> None:
        while True:
            changed = self._changed.wait(CHECK_S)
            if self._closed:
                return
            try:
                if changed:
                    time.sleep(SETTLE_S)
                    self._changed.clear()
                    self._follow_devices()
                self._check_streams()
            except Exception:  # without this thread the streams would never be reopened; the next check tries again
                log.exception("The sound devices could not be checked")

    def _follow_devices(self) -> None:
        before = self.choice
        stop_waiting, self._stop_waiting = self._stop_waiting, False
        choice = choose(self._system.devices(), self._preferences, before.without_waiting() if stop_waiting else before)
        if choice.awaited and not before.awaited:
            if self._streams:
                self._streams.kill()
            self._post(OutputChanged(available=False))
        if choice.wiring != before.wiring or not self._started:
            self._retries, self._output_failures = Retries(), 0
            self._switch_to(choice, self._open(choice))
        self.choice = choice
        if before.awaited and not choice.awaited:
            self._post(OutputChanged(available=True))

    def _check_streams(self) -> None:
        now, streams, health = time.monotonic(), self._streams, self._health
        if streams is None or self._changed.is_set():
            return
        if (streams.ended and (streams.microphone or streams.output)) or self._output_health.stalled(now):
            if self._playback.speaking or self._retries.due(now):
                log.warning("The streams on %s died", self.choice.wiring)
                self._output_failures += 1
                self._reopen(now)
                self._report_once(say.RESTARTED)
        elif self._playback.speaking:
            return  # reopening would start the sentence again
        elif (self.choice.microphone and not streams.microphone) or (self.choice.output and not streams.output):
            if self._retries.due(now):
                self._output_failures = 0
                self._reopen(now)
        elif health and health.wants_reopening(now):
            self._reopen_microphone(health, now)
        elif self._all_is_well(now) and now - self._problem_at > RECOVERED_AFTER_S:
            self._last_problem = ""  # so that the same problem is reported if it comes back

    def _all_is_well(self, now: float) -> bool:
        has_output = self.choice.output or self.choice.awaited or not self._preferences.output
        hears = not self._health.dead(now) if self._health else self._preferences.microphone is None
        return bool(has_output and hears)

    def _reopen(self, now: float) -> None:
        self._retries.tried(now)
        self._switch_to(self.choice, self._open(self.choice))

    def _reopen_microphone(self, health: MicrophoneHealth, now: float) -> None:
        if health.stalled(now):
            self._close_utterance()
        if health.dead(now) and (microphone := self.choice.microphone) and health.retries.count:
            self._awaits_signal = True
            silent = (say.MUTED if microphone.muted else say.SILENT).format(name=microphone.name)
            self._report_once(self._system.permission_problem() or silent)
        fresh = self._open(self.choice)
        # The old stream runs until the new one does, and stays if someone has begun to speak meanwhile.
        if fresh and not (health.wants_reopening(time.monotonic()) and not self._playback.speaking):
            fresh.close()
        else:
            self._switch_to(self.choice, fresh)
            health.reopened(time.monotonic())

    def _open(self, choice: DeviceChoice) -> Streams | None:
        output = choice.output if self._output_failures <= MAX_OUTPUT_FAILURES else None
        return Streams(self._system, choice.microphone, output) if choice.microphone or output else None

    def _switch_to(self, choice: DeviceChoice, streams: Streams | None) -> None:
        if self._streams:
            self._streams.close()
        self.choice, self._streams, self._output_health = choice, streams, OutputHealth()
        microphone, output = (streams.microphone, streams.output) if streams else (None, None)
        log.info("Microphone %s, output %s, %s", microphone, output, streams and streams.opened)
        if self.on_reopened:
            self.on_reopened(microphone, output)
        if self._preferences.microphone is not None:
            self._announce_microphone(microphone)
        self._report_missing(streams.opened if streams else Opened(), microphone, output)
        if streams:
            streams.forward_reports(self._receive)

    def _announce_microphone(self, microphone: Device | None) -> None:
        before, self._microphone = self._microphone, microphone
        if self._started and (before and before.id) == (microphone and microphone.id):
            return
        self._health = MicrophoneHealth(microphone.link is Link.VIRTUAL, time.monotonic()) if microphone else None
        self._awaits_signal, self._last_problem = True, ""
        self._post(MicrophoneChanged(microphone.name if microphone else None))
        if before and not microphone:
            self._close_utterance()
        if microphone and self._started and microphone != self._announced:
            self._post(Notice(say.LISTENING_ON.format(name=microphone.name)))
        self._announced = None

    def _report_missing(self, opened: Opened, microphone: Device | None, output: Device | None) -> None:
        if NO_PORTAUDIO in (opened.microphone_error, opened.output_error):
            self._report_once(say.NO_PORTAUDIO)
        elif self.choice.microphone and (problem := self._system.permission_problem()):
            self._report_once(problem)  # the stream may well open, and give zeros
        elif self._preferences.microphone is not None and not microphone:
            self._report_once(say.NO_MICROPHONE)
        elif self._preferences.output and not (output or self.choice.awaited):
            self._report_once(say.NO_OUTPUT)

    def _report_once(self, problem: str) -> None:
        self._problem_at = time.monotonic()
        if problem != self._last_problem:
            self._last_problem = problem
            self._post(Problem(problem))

    def _close_utterance(self) -> None:
        """Pauses are counted in samples, so with none coming, whoever was speaking would seem to go on for ever."""
        if self.feed:
            self.feed(np.zeros(CLOSING_SILENCE_S * SAMPLE_RATE, np.float32))

    def _receive(self, report: Exchanged | Mark) -> None:
        if not isinstance(report, Exchanged):
            if isinstance(report, PlaybackEnded):
                self._output_failures = 0
            self._playback.marked(report)
            return
        now = time.monotonic()
        if report.played or report.silence:
            self._output_health.played(now, idle=report.silence > 0)
            self._playback.played(np.frombuffer(report.played, np.float32), report.silence)
        if report.heard and self._health and self.feed:
            heard = np.frombuffer(report.heard, np.float32)
            if self._health.heard(heard, now) and self._awaits_signal:
                self._awaits_signal = False
                self._on_signal()
            self.feed(heard)
