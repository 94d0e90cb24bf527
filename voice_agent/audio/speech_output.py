"""Sentences and cues in, orders for an `AudioOutput` out. It tells echo cancellation what is played, and when."""

import threading

import numpy as np

from voice_agent.audio.echo.canceller import Echo
from voice_agent.audio.tts.cues import cue_sound
from voice_agent.audio.tts.sentence_player import Sentence, SentencePlayer
from voice_agent.domain.audio import AudioOutput, Chime, Lower, Mark, PlaybackBegan, PlaybackObserver, Samples
from voice_agent.domain.effects import Cue
from voice_agent.domain.events import VoiceFinished, VoiceStarted
from voice_agent.domain.ports import Post
from voice_agent.domain.settings import Settings
from voice_agent.storage.models import ModelStore


class SpeechOutput(PlaybackObserver):
    """Only `load` and `close` block."""

    def __init__(self, settings: Settings, models: ModelStore, post: Post, output: AudioOutput, echo: Echo) -> None:
        self._settings, self._post, self._output, self._echo = settings, post, output, echo
        self._player = SentencePlayer(settings.tts, models, post, output.order)
        self._speaking: Sentence | None = None
        self._started = False  # a sentence that starts again is not announced again
        self._lowered = False
        self._lock = threading.RLock()  # a sentence that was cut must not finish
        output.open(self, post)

    def load(self) -> None:
        self._player.load()

    def speak(self, speech: int, sentence: str) -> None:
        with self._lock:
            self._speaking, self._started = Sentence(speech, sentence), False
            self._player.play(speech, sentence)

    def cut(self) -> None:
        with self._lock:
            self._speaking = None
            self._echo.sentence_ended(whole=False)
            self._player.cut()

    def duck(self, lowered: bool) -> None:
        self._lowered = lowered
        self._output.order(Lower(lowered))

    def cue(self, cue: Cue) -> None:
        if volume := self._settings.audio.cue_volume:
            self._output.order(Chime(cue_sound(cue) * np.float32(volume)))

    def configure(self, settings: Settings) -> None:
        self._settings = settings
        self._player.configure(settings.tts)

    def close(self) -> None:
        self._player.close()
        self._output.close()

    @property
    def speaking(self) -> bool:
        return self._speaking is not None

    def played(self, samples: Samples, silence: int = 0) -> None:
        self._echo.played(samples, silence)

    def marked(self, mark: Mark) -> None:
        with self._lock:
            speaking = self._speaking
            if not speaking or speaking.speech != mark.speech:
                return
            if isinstance(mark, PlaybackBegan):
                self._echo.sentence_began(speaking.text)
                if not self._started:
                    self._started = True
                    self._post(VoiceStarted(mark.speech))
            else:
                self._speaking = None
                self._echo.sentence_ended(whole=True)
                self._post(VoiceFinished(mark.speech))

    def rerouted(self, route: object, *, may_echo: bool, suspended: bool) -> None:
        self._echo.rewire(route, suspected=may_echo)
        with self._lock:
            self._output.order(Lower(self._lowered))
            if suspended:
                self.cut()
            elif self._speaking:
                self._player.play(self._speaking.speech, self._speaking.text)
