"""Keeps streams open on the right devices as they come, go and die, and tells the person what they need to know.

Everything that opens or closes happens on one thread, which wakes when the system reports a change and once a second.
"""

import logging
import threading
import time
from dataclasses import replace
from typing import Protocol

import numpy as np

from voice_agent.audio.io.devices import wording
from voice_agent.audio.io.devices.choice import (
    AUTOMATIC,
    EARBUDS,
    Device,
    DeviceChoice,
    DevicePreferences,
    Link,
    choose,
    find_microphone,
)
from voice_agent.audio.io.devices.health import MicrophoneHealth, OutputHealth, Retries
from voice_agent.audio.io.devices.streams import Streams
from voice_agent.audio.io.devices.system import SoundSystem
from voice_agent.audio.io.stream_messages import NO_PORTAUDIO, Exchanged, Opened
from voice_agent.domain.audio import SAMPLE_RATE, Mark, Order, PlaybackEnded, Samples
from voice_agent.domain.events import MicrophoneChanged, Notice, OutputChanged, Problem
from voice_agent.domain.ports import Post

log = logging.getLogger(__name__)

CHECK_S = 1
SETTLE_S = 0.25  # one plug or profile switch comes as a burst of changes
OUTPUT_FAILURES_BORNE = 2
CLOSING_SILENCE_S = 2
RECOVERED_AFTER_S = 30


class Owner(Protocol):
    """Called from the keeper's threads."""

    @property
    def speaking(self) -> bool: ...

    def played(self, samples: Samples, silence: int) -> None: ...

    def hear(self, samples: Samples) -> None: ...

    def marked(self, mark: Mark) -> None: ...

    def signal_arrived(self) -> None: ...

    def rewired(self, microphone: Device | None, output: Device | None, *, awaiting_earbuds: bool) -> None:
        """New streams have taken over. Whatever the old ones were playing is gone."""


class DeviceSupervisor:
    def __init__(self, system: SoundSystem, wishes: DevicePreferences, owner: Owner, post: Post) -> None:
        self.choice = DeviceChoice()
        self._system, self._wishes, self._owner, self._post = system, wishes, owner, post
        self._streams: Streams | None = None
        self._microphone: Device | None = None  # the one that is open
        self._announced: Device | None = None  # the one that the person has just chosen, and so knows of
        self._health: MicrophoneHealth | None = None
        self._output_health, self._output_failures = OutputHealth(), 0
        self._retries = Retries()
        self._awaits_signal = self._stop_waiting = self._started = self._closed = False
        self._complaint, self._complained_at = "", 0.0
        self._changed = threading.Event()
        self._thread = threading.Thread(target=self._keep, name="devices", daemon=True)

    def start(self) -> None:
        """Returns once the streams are open, or are known not to open."""
        self._follow_devices()
        self._started = True
        self._system.watch(self._changed.set)
        self._thread.start()

    def close(self) -> None:
        self._closed = True
        self._changed.set()
        self._system.close()
        if self._started:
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

    def wish(self, wishes: DevicePreferences) -> None:
        self._wishes = wishes
        self._changed.set()

    def describe_microphone(self) -> str:
        return wording.describe(self.choice) if self._microphone else wording.NO_MICROPHONE

    def use_microphone(self, which: str) -> str:
        """Choosing anything but the earbuds also means going on without them."""
        self._stop_waiting = which != EARBUDS
        devices = self.choice.devices
        if self._wishes.microphone is None:
            answer = wording.PIPED
        elif which != AUTOMATIC and not find_microphone(devices.microphones, which):
            answer = wording.no_such_microphone(which)
        else:
            self._wishes = replace(self._wishes, microphone=which)
            choice = choose(devices, self._wishes, self.choice.without_waiting())
            self._announced, answer = choice.microphone, wording.switching(choice)
        self._changed.set()
        return answer

    def _keep(self) -> None:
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
            except Exception:  # without this thread we would stay deaf for good; the next check tries again
                log.exception("The sound devices could not be checked")

    def _follow_devices(self) -> None:
        before = self.choice
        stop_waiting, self._stop_waiting = self._stop_waiting, False
        choice = choose(self._system.devices(), self._wishes, before.without_waiting() if stop_waiting else before)
        if choice.awaited and not before.awaited:
            if self._streams:
                self._streams.kill()
            self._post(OutputChanged(available=False))
        if choice.wiring != before.wiring or not self._started:
            self._retries, self._output_failures = Retries(), 0
            self._take_over(choice, self._open(choice))
        self.choice = choice
        if before.awaited and not choice.awaited:
            self._post(OutputChanged(available=True))

    def _check_streams(self) -> None:
        now, streams, health = time.monotonic(), self._streams, self._health
        if streams is None or self._changed.is_set():
            return
        if (streams.ended and (streams.microphone or streams.output)) or self._output_health.stalled(now):
            if self._owner.speaking or self._retries.due(now):
                log.warning("The streams on %s died", self.choice.wiring)
                self._output_failures += 1
                self._reopen(now)
                self._complain(wording.RESTARTED)
        elif self._owner.speaking:
            return  # reopening would start the sentence again
        elif (self.choice.microphone and not streams.microphone) or (self.choice.output and not streams.output):
            if self._retries.due(now):
                self._output_failures = 0
                self._reopen(now)
        elif health and health.wants_reopening(now):
            self._revive_microphone(health, now)
        elif self._all_is_well(now) and now - self._complained_at > RECOVERED_AFTER_S:
            self._complaint = ""  # so that the same trouble is news the next time

    def _all_is_well(self, now: float) -> bool:
        has_output = self.choice.output or self.choice.awaited or not self._wishes.output
        hears = not self._health.dead(now) if self._health else self._wishes.microphone is None
        return bool(has_output and hears)

    def _reopen(self, now: float) -> None:
        self._retries.tried(now)
        self._take_over(self.choice, self._open(self.choice))

    def _revive_microphone(self, health: MicrophoneHealth, now: float) -> None:
        if health.stalled(now):
            self._close_utterance()
        if health.dead(now) and self.choice.microphone and health.retries.count:
            self._awaits_signal = True
            self._complain(self._system.permission_problem() or wording.silent(self.choice.microphone))
        fresh = self._open(self.choice)
        # The old stream runs until the new one does, and stays if someone has begun to speak meanwhile.
        if fresh and not (health.wants_reopening(time.monotonic()) and not self._owner.speaking):
            fresh.close()
        else:
            self._take_over(self.choice, fresh)
            health.reopened(time.monotonic())

    def _open(self, choice: DeviceChoice) -> Streams | None:
        output = choice.output if self._output_failures <= OUTPUT_FAILURES_BORNE else None
        return Streams(self._system, choice.microphone, output) if choice.microphone or output else None

    def _take_over(self, choice: DeviceChoice, streams: Streams | None) -> None:
        if self._streams:
            self._streams.close()
        self.choice, self._streams, self._output_health = choice, streams, OutputHealth()
        microphone, output = (streams.microphone, streams.output) if streams else (None, None)
        log.info("Microphone %s, output %s, %s", microphone, output, streams and streams.opened)
        self._owner.rewired(microphone, output, awaiting_earbuds=choice.awaited is not None)
        if self._wishes.microphone is not None:
            self._tell_of_microphone(microphone)
        self._tell_what_is_missing(streams.opened if streams else Opened(), microphone, output)
        if streams:
            streams.hand_on(self._receive)

    def _tell_of_microphone(self, microphone: Device | None) -> None:
        before, self._microphone = self._microphone, microphone
        if self._started and (before and before.id) == (microphone and microphone.id):
            return
        self._health = MicrophoneHealth(microphone.link is Link.VIRTUAL, time.monotonic()) if microphone else None
        self._awaits_signal, self._complaint = True, ""
        self._post(MicrophoneChanged(microphone.name if microphone else None))
        if before and not microphone:
            self._close_utterance()
        if microphone and self._started and microphone != self._announced:
            self._post(Notice(wording.listening_on(microphone)))
        self._announced = None

    def _tell_what_is_missing(self, opened: Opened, microphone: Device | None, output: Device | None) -> None:
        if NO_PORTAUDIO in (opened.microphone_error, opened.output_error):
            self._complain(wording.NO_PORTAUDIO)
        elif self.choice.microphone and (problem := self._system.permission_problem()):
            self._complain(problem)  # the stream may well open, and give zeros
        elif self._wishes.microphone is not None and not microphone:
            self._complain(wording.NO_MICROPHONE)
        elif self._wishes.output and not (output or self.choice.awaited):
            self._complain(wording.NO_OUTPUT)

    def _complain(self, complaint: str) -> None:
        self._complained_at = time.monotonic()
        if complaint != self._complaint:
            self._complaint = complaint
            self._post(Problem(complaint))

    def _close_utterance(self) -> None:
        """Pauses are counted in samples, so with none coming, whoever was speaking would seem to go on for ever."""
        self._owner.hear(np.zeros(CLOSING_SILENCE_S * SAMPLE_RATE, np.float32))

    def _receive(self, report: Exchanged | Mark) -> None:
        if not isinstance(report, Exchanged):
            if isinstance(report, PlaybackEnded):
                self._output_failures = 0
            self._owner.marked(report)
            return
        now = time.monotonic()
        if report.played or report.silence:
            self._output_health.played(now, idle=report.silence > 0)
            self._owner.played(np.frombuffer(report.played, np.float32), report.silence)
        if report.heard and self._health:
            heard = np.frombuffer(report.heard, np.float32)
            if self._health.heard(heard, now) and self._awaits_signal:
                self._awaits_signal = False
                self._owner.signal_arrived()
            self._owner.hear(heard)
