"""Our voice and the devices, as the listener sees them. Only `load`, `start` and `close` block."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from voice_agent.audio.echo.canceller import Echo
from voice_agent.audio.io.awake import Wakefulness
from voice_agent.audio.io.clocked_output import ClockedOutput, WavFile
from voice_agent.audio.io.devices import wording
from voice_agent.audio.io.devices.choice import Device, DevicePreferences
from voice_agent.audio.io.devices.once import wishes_from
from voice_agent.audio.io.devices.supervisor import DeviceSupervisor
from voice_agent.audio.io.devices.system import sound_system
from voice_agent.audio.tts.cues import cue_sound
from voice_agent.audio.tts.sentence_player import SentencePlayer
from voice_agent.domain.audio import Chime, CutPlayback, Lower, Mark, Order, OwnVoice, PlaybackBegan, Samples
from voice_agent.domain.effects import Cue
from voice_agent.domain.events import Problem, VoiceFinished, VoiceStarted
from voice_agent.domain.failure import Failure
from voice_agent.domain.ports import Post
from voice_agent.domain.settings import Settings
from voice_agent.storage.models import ModelStore


@dataclass
class Speaking:
    speech: int
    sentence: str
    started: bool = False


class SpeechOutput:
    def __init__(
        self,
        settings: Settings,
        models: ModelStore,
        post: Post,
        *,
        microphone: bool,
        output: Path | Literal["device", "none"],
    ) -> None:
        self._settings, self._post = settings, post
        self._has_microphone, self._has_speaker = microphone, output == "device"
        self._file = WavFile(output) if isinstance(output, Path) else None
        self._echo = Echo(cancel=settings.audio.echo_cancellation, suspected=self._file is not None)
        self._clocked = ClockedOutput(self._played_by_the_clock, self.marked)
        self._narrator = SentencePlayer(settings.tts, models, post, self._play)
        self._wakefulness = Wakefulness()
        self._keeper: DeviceSupervisor | None = None
        self._feed: Callable[[Samples], None] = lambda _: None
        self._speaking: Speaking | None = None
        self._lowered = False
        self._lock = threading.RLock()  # a sentence that was cut must not finish

    @property
    def own_voice(self) -> OwnVoice:
        return self._echo

    def load(self) -> None:
        self._narrator.load()

    def start(self, feed: Callable[[Samples], None]) -> None:
        self._feed = feed
        self._wakefulness.hold(self._settings.audio.keep_awake)
        if self._has_microphone or self._has_speaker:
            self._keeper = DeviceSupervisor(sound_system(), self._wishes(), self, self._post)
            self._keeper.start()

    def hear(self, samples: Samples) -> None:
        """Pass what a microphone, a pipe or a recording delivered to `feed`, without our echo."""
        if len(cleaned := self._echo.remove(samples)):
            self._feed(cleaned)

    def speak(self, speech: int, sentence: str) -> None:
        with self._lock:
            self._speaking = Speaking(speech, sentence)
            self._narrator.narrate(speech, sentence)

    def cut(self) -> None:
        with self._lock:
            self._speaking = None
            self._echo.sentence_ended(whole=False)
            self._narrator.cut()

    def duck(self, lowered: bool) -> None:
        self._lowered = lowered
        self._play(Lower(lowered))

    def cue(self, cue: Cue) -> None:
        if volume := self._settings.audio.cue_volume:
            self._play(Chime(cue_sound(cue) * np.float32(volume)))

    def configure(self, settings: Settings) -> None:
        wishes = self._wishes()
        self._settings = settings
        self._narrator.configure(settings.tts)
        self._echo.cancel = settings.audio.echo_cancellation
        self._wakefulness.hold(settings.audio.keep_awake)
        if self._keeper and self._wishes() != wishes:
            self._keeper.wish(self._wishes())

    def describe_microphone(self) -> str:
        return self._keeper.describe_microphone() if self._keeper and self._has_microphone else wording.PIPED

    def use_microphone(self, which: str) -> str:
        """`which` is "auto", "laptop", "earbuds" or part of a name. It lasts for this run."""
        return self._keeper.use_microphone(which) if self._keeper else wording.PIPED

    def close(self) -> None:
        self.cut()
        if self._keeper:
            self._keeper.close()
        self._narrator.close()
        self._clocked.close()
        self._wakefulness.hold(False)
        if self._file:
            self._file.close()

    # What the outputs report, from their own threads.

    @property
    def speaking(self) -> bool:
        return self._speaking is not None

    def played(self, samples: Samples, silence: int) -> None:
        self._echo.played(samples, silence)

    def marked(self, mark: Mark) -> None:
        with self._lock:
            speaking = self._speaking
            if not speaking or speaking.speech != mark.speech:
                return
            if isinstance(mark, PlaybackBegan):
                self._echo.sentence_began(speaking.sentence)
                if not speaking.started:
                    speaking.started = True
                    self._post(VoiceStarted(mark.speech))
            else:
                self._speaking = None
                self._echo.sentence_ended(whole=True)
                self._post(VoiceFinished(mark.speech))

    def signal_arrived(self) -> None:
        self.cue(Cue.READY)

    def rewired(self, microphone: Device | None, output: Device | None, *, awaiting_earbuds: bool) -> None:
        if not self._has_speaker:
            return
        wiring = (microphone and microphone.id, output and output.id)
        self._echo.rewire(wiring, suspected=bool(output and not output.is_worn))
        with self._lock:
            self._clocked.order(CutPlayback())  # it stands in while there is no output
            self._play(Lower(self._lowered))
            if awaiting_earbuds:
                self.cut()
            elif self._speaking:
                self._narrator.narrate(self._speaking.speech, self._speaking.sentence)

    def _played_by_the_clock(self, samples: Samples) -> None:
        self._echo.played(samples)
        try:
            if self._file:
                self._file.write(samples)
        except Failure as failure:
            self._file = None
            self._post(Problem(str(failure)))

    def _play(self, order: Order) -> None:
        if not (self._keeper and self._keeper.play(order)):
            self._clocked.order(order)

    def _wishes(self) -> DevicePreferences:
        wishes = replace(wishes_from(self._settings), output=self._has_speaker)
        return wishes if self._has_microphone else replace(wishes, microphone=None)
