"""The real mixer, echo removal, recognisers and conversation in one loop on a virtual clock, in a simulated room.

Stand-ins: the agents; the classifier, which takes all open-ended speech for dictation; the settling of dictation;
and the time that a transcript takes.
"""

from collections import deque
from dataclasses import replace
from functools import partial
from queue import SimpleQueue

import numpy as np
import soxr

from tests.support.cache import MODELS
from tests.support.hearing import PATIENCE_S, Anyone
from tests.support.loudspeaker import STEP, Air, Loudspeaker
from tests.support.recordings import rms, room_tone, trim
from tests.support.replay import Replay
from tests.support.speech import LJSPEECH, synthesise
from voice_agent.audio.echo.canceller import Echo
from voice_agent.audio.io.mixer import BLOCK, Mixer
from voice_agent.audio.speech_input import SpeechInput
from voice_agent.audio.tts.cues import cue_sound
from voice_agent.audio.tts.voice import PEAK
from voice_agent.domain import effects as fx
from voice_agent.domain import events as ev
from voice_agent.domain.agents import Permission
from voice_agent.domain.audio import PLAY_RATE, SAMPLE_RATE, Chime, CutPlayback, End, Lower, PlaybackBegan, Samples, Say
from voice_agent.storage.models import ModelStore
from voice_agent.storage.settings import default_settings

STEP_S = BLOCK / PLAY_RATE
TRANSCRIPT_S = 0.15
SPEAKING_LEVEL = 0.05  # root mean square; what we play is about 0.09
REPLY = ("The upload client now retries three times.", "Yes, stop worrying about it.", "No other file was changed.")
SETTINGS = default_settings(stt={"live_words": False})


class Listener:
    """The parts that are slow to load, or that learn the room. Without a loudspeaker, it wears earbuds."""

    def __init__(self, loudspeaker: Loudspeaker | None = None, *, second_opinions: bool = True) -> None:
        self.air = Air(loudspeaker) if loudspeaker else None
        self.echo = Echo(cancel=True, suspected=loudspeaker is not None)
        self.events: SimpleQueue[ev.Event] = SimpleQueue()
        settings = SETTINGS if second_opinions else SETTINGS.changed("stt", "accurate_model", "")
        self.speech_input = SpeechInput(settings, ModelStore(MODELS), self.events.put, Anyone(), self.echo)
        self.speech_input.load()

    def close(self) -> None:
        self.speech_input.close()


class Scene(Replay):
    """One conversation from its start. Time passes only in `play` and what calls it."""

    def __init__(self, listener: Listener) -> None:
        self.sentences: dict[int, str] = {}
        self.finished: list[str] = []
        self.transcripts: list[str] = []
        self.lowered_at: list[float] = []
        self.cuts = 0
        self._listener, self._mixer = listener, Mixer()
        self._hiss = deque(room_tone(2).reshape(-1, STEP))
        self._open_utterances = 0
        listener.echo.sentence_ended(whole=False)  # the scene before may have stopped in the middle of one
        super().__init__(SETTINGS)

    @property
    def speaking(self) -> bool:
        return self.conversation.view().activity == "speaking"

    @property
    def routes(self) -> list[str]:
        return [heard["route"] for heard in self.published("heard")]

    def play(self, sound: Samples) -> None:
        """Make this sound in the room."""
        for block in np.pad(sound, (0, -len(sound) % STEP)).reshape(-1, STEP):
            self._step(block)

    def pause(self, seconds: float) -> None:
        self.play(np.zeros(round(seconds * SAMPLE_RATE), np.float32))

    def hear_us_out(self, quiet_s: float = 0) -> None:
        """Until we have finished, and nobody has spoken for `quiet_s`; or for a minute, if that never comes."""
        until, busy_at = self.now + 60, self.now
        while self.now < until:
            self.pause(STEP_S)
            if self.speaking or self._open_utterances:
                busy_at = self.now
            elif self.now - busy_at >= quiet_s:
                return

    def ask_permission(self) -> None:
        self.start_turn()
        self.request(Permission("1", "run the unit tests", "pytest", destructive=False))

    def cue(self, cue: fx.Cue) -> None:
        self._mixer.order(Chime(cue_sound(cue) * np.float32(SETTINGS.audio.cue_volume)))

    def ask_to_send(self) -> None:
        self.post(ev.Typed("Add a retry to the upload client."))
        self.post(ev.Typed("send it"))
        self.pause(1)

    def begin_reply(self) -> None:
        self.start_turn()
        self.end_turn(" ".join(REPLY))

    @property
    def reply_was_heard(self) -> bool:
        return all(any(sentence in finished for finished in self.finished) for sentence in REPLY)

    def _step(self, sound: Samples) -> None:
        listener = self._listener
        played, marks = self._mixer.render(BLOCK)
        listener.echo.played(played)
        for mark in marks:
            if isinstance(mark, PlaybackBegan):
                listener.echo.sentence_began(self.sentences[mark.speech])
                self.post(ev.VoiceStarted(mark.speech))
            else:
                listener.echo.sentence_ended(whole=True)
                self.finished.append(self.sentences[mark.speech])
                self.post(ev.VoiceFinished(mark.speech))
        self._hiss.rotate()
        heard = sound + self._hiss[0]
        if listener.air:
            heard += listener.air.carry(played.reshape(STEP, -1).mean(axis=1))
        self.wait(STEP_S)
        listener.speech_input.feed(listener.echo.remove(heard.clip(-1, 1)))
        self._pass_on_events()

    def _pass_on_events(self) -> None:
        """The clock stands still while a transcript is awaited."""
        awaited = 0
        while awaited or not self._listener.events.empty():
            match event := self._listener.events.get(timeout=PATIENCE_S):
                case ev.SpeechStarted():
                    self._open_utterances += 1
                    self.post(replace(event, began_at=self.now))
                case ev.SpeechEnded():
                    awaited += 1
                    self.post(event)
                case ev.Transcribed():
                    awaited -= 1
                    self._after(TRANSCRIPT_S, partial(self._transcribed, event))
                case _:
                    self.post(event)

    def _transcribed(self, event: ev.Transcribed) -> None:
        self._open_utterances -= 1
        self.transcripts += [event.text] if event.text else []
        self._listener.speech_input.forget([event.utterance])
        self.post(event)

    def _perform(self, effect: fx.Effect) -> None:
        match effect:
            case fx.Speak(speech, sentence):
                self.sentences[speech] = sentence
                voice = soxr.resample(synthesise(sentence, LJSPEECH), SAMPLE_RATE, PLAY_RATE)
                self._mixer.order(Say(speech, voice * np.float32(PEAK / np.abs(voice).max())))
                self._mixer.order(End(speech))
            case fx.CutSpeech():
                self.cuts += 1
                self._listener.echo.sentence_ended(whole=False)
                self._mixer.order(CutPlayback())
            case fx.Duck(lowered):
                self.lowered_at += [self.now] if lowered else []
                self._mixer.order(Lower(lowered))
            case fx.PlayCue(cue):
                self.cue(cue)
            case _:
                super()._perform(effect)


def at_speaking_level(speech: Samples) -> Samples:
    """Trimmed to its onset, and as loud as someone at the laptop."""
    speech = trim(speech)
    return speech * np.float32(SPEAKING_LEVEL / rms(speech))


def report(figure: str, value: str, target: str, met: bool) -> bool:
    print(f"{figure:<58} {value:>12}   target {target:<10} {'ok' if met else 'MISSED'}")
    return met
