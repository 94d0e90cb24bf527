"""One utterance, from its onset to its quick transcript. Work starts as a pause begins, in case it is the end."""

import re
from dataclasses import dataclass, field

from voice_agent.audio.stt.final_transcriber import FinalTranscriber
from voice_agent.audio.stt.first_pass import recognise_quickly
from voice_agent.audio.stt.frame_buffer import FrameBuffer
from voice_agent.audio.stt.live import LiveWords
from voice_agent.audio.stt.serial_worker import Checkpoint, Job, SerialWorker
from voice_agent.audio.stt.speech import Segment, as_one
from voice_agent.audio.stt.whisper import Whisper
from voice_agent.audio.vad.activity import FRAME, FRAME_S
from voice_agent.domain.audio import OwnVoice, SpeakerCheck
from voice_agent.domain.events import Problem, SpeechEnded, Transcribed, VoiceChecked, WordsGuessed
from voice_agent.domain.intents import Speaker
from voice_agent.domain.ports import Post

COMMAND_FRAMES = round(1.2 / FRAME_S)
ENDS_IN_PLOSIVE = re.compile(r"[ptk]e?\W*$", re.IGNORECASE)
RECOGNISER_FAILED = "The recogniser failed, so I missed that. Please say it again."


@dataclass
class Models:
    """What every utterance shares."""

    post: Post
    speakers: SpeakerCheck
    own_voice: OwnVoice
    settler: FinalTranscriber
    tape: FrameBuffer = field(default_factory=FrameBuffer)
    words_lane: SerialWorker = field(default_factory=lambda: SerialWorker("recogniser"))
    speaker_lane: SerialWorker = field(default_factory=lambda: SerialWorker("speaker"))
    whisper: Whisper = field(init=False)  # once loaded


class UtteranceRecorder:
    def __init__(self, number: int, onset: int, faculties: Models) -> None:
        self.number = number
        self.onset = onset
        self.pieces: list[Segment] = []  # during a pause, the last is tentative
        self.early_verdict: Speaker | None = None
        self._with = faculties
        self._jobs: list[Job[None]] = []  # one for each piece
        self._voice_jobs: list[Job[Speaker]] = []  # likewise
        self._checks_made = 0
        self._live = LiveWords(faculties.words_lane, faculties.whisper, onset - 2, self._show)

    @property
    def may_end_silently(self) -> bool:
        """Whether the pause may have begun inside the last word, so that a mere breath would look like the end.

        The "p" of "stop" is a tenth of a second of silence, and "stop" must not be cut from "the server".
        """
        if not self.pieces or self.pieces[-1].end - self.onset > COMMAND_FRAMES:
            return False
        return not self._jobs[-1].future.done() or bool(ENDS_IN_PLOSIVE.search(self.pieces[-1].heard.text))

    def check_voice(self, every_s: float) -> None:
        """Twice at most, and only until we know that it is someone who may interrupt."""
        tape = self._with.tape
        if self._checks_made < 2 and (tape.end - self.onset) * FRAME_S >= every_s * (self._checks_made + 1):
            self._checks_made += 1
            piece, last = tape.piece(), self._checks_made == 2
            self._with.speaker_lane.submit(lambda: self._report_voice(piece, last))

    def guess_words(self) -> None:
        self._live.follow(self._with.tape)

    def add(self, piece: Segment) -> None:
        self._live.give_way()
        self._voice_jobs.append(Job(self._with.speaker_lane, lambda _: self._with.speakers.judge(piece.samples)))
        self.pieces.append(piece)
        self._jobs.append(Job(self._with.words_lane, lambda checkpoint: self._recognise(piece, checkpoint)))

    def take_back(self) -> Segment:
        """The pause was not the end."""
        self._jobs.pop().cancel()
        self._voice_jobs.pop().cancel()
        return self.pieces.pop()

    def end(self) -> None:
        self._with.post(SpeechEnded(self.number))
        self._with.words_lane.submit(self._report_words)

    def _recognise(self, piece: Segment, checkpoint: Checkpoint) -> None:
        piece.heard = recognise_quickly(self._with.whisper, self._with.settler.model, piece, checkpoint)

    def _report_voice(self, piece: Segment, last: bool) -> None:
        if self.early_verdict and self.early_verdict.may_consent:
            return
        self.early_verdict = self._with.speakers.judge(piece.samples)
        if last or self.early_verdict is not Speaker.UNSURE:
            self._with.post(VoiceChecked(self.number, self.early_verdict))

    def _report_words(self) -> None:
        """Whatever failed, the conversation gets its one Transcribed, or it would wait for ever."""
        if any(job.failed for job in self._jobs):
            self._with.post(Problem(RECOGNISER_FAILED))
        heard = as_one(piece.heard for piece in self.pieces)
        text, confident = heard.text, False  # if it may have been our own voice, it must not consent
        try:
            text, confident = "" if self._is_our_own(text, self.pieces[-1].end) else text, heard.confident
        finally:
            self._with.post(Transcribed(self.number, text, self._speaker(), confident))

    def _speaker(self) -> Speaker:
        """The first piece decides, as the last may be a scrap, unless the person and another both spoke."""
        verdicts = [job.result_or(Speaker.UNSURE) for job in self._voice_jobs]
        return Speaker.UNSURE if {Speaker.ME, Speaker.OTHER} <= set(verdicts) else verdicts[0]

    def _show(self, text: str) -> None:
        if self.early_verdict is not Speaker.OTHER and not self._is_our_own(text, self._with.tape.end):
            self._with.post(WordsGuessed(self.number, text))

    def _is_our_own(self, text: str, end: int) -> bool:
        return bool(text) and self._with.own_voice.said(text, self.onset * FRAME, end * FRAME)
