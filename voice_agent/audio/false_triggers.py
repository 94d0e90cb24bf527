"""Counts how often a room in which nobody is talking to us would be taken for speech."""

from contextlib import closing
from dataclasses import dataclass
from queue import SimpleQueue

from voice_agent.audio.echo.canceller import Echo
from voice_agent.audio.speaker_id.speakers import Speakers
from voice_agent.audio.speech_input import SpeechInput
from voice_agent.audio.vad.activity import level_db
from voice_agent.domain.audio import SAMPLE_RATE, Samples
from voice_agent.domain.events import Event, SpeechStarted, Transcribed, VoiceChecked
from voice_agent.domain.intents import Speaker
from voice_agent.domain.settings import Settings
from voice_agent.storage.models import ModelStore
from voice_agent.storage.paths import Paths


@dataclass(frozen=True)
class FalseTriggers:
    seconds: float
    level_db: float
    lowered: int
    cut_off: int
    words: int


def count_false_triggers(samples: Samples, microphone: str, settings: Settings, paths: Paths) -> FalseTriggers:
    settings = settings.changed("stt", "accurate_model", "").changed("stt", "live_words", False)
    models = ModelStore(paths.models, progress=True)
    events: SimpleQueue[Event] = SimpleQueue()
    speakers = Speakers(settings, paths, models, events.put)
    speakers.load()
    speakers.use_microphone(microphone)
    began, cut_off, worded, judged = 0, set(), set(), 0
    speech_input = SpeechInput(settings, models, events.put, speakers, Echo(cancel=False, suspected=False))
    with closing(speech_input):
        speech_input.load()
        speech_input.feed(samples)
        speech_input.flush()
        while judged < began or not events.empty():
            match events.get():
                case SpeechStarted():
                    began += 1
                case VoiceChecked(utterance, speaker) if speaker is not Speaker.OTHER:
                    cut_off.add(utterance)
                case Transcribed(utterance, text, speaker):
                    judged += 1
                    if text and speaker is not Speaker.OTHER:
                        worded.add(utterance)
    return FalseTriggers(len(samples) / SAMPLE_RATE, level_db(samples), began, len(cut_off | worded), len(worded))
