"""One utterance, from its onset to its fast transcript. Work starts as a pause begins, in case it is the end."""

import re
from dataclasses import dataclass, field

from voice_agent.audio.stt.final_transcriber import FinalTranscriber
from voice_agent.audio.stt.first_pass import first_pass
from voice_agent.audio.stt.frame_buffer import FrameBuffer
from voice_agent.audio.stt.live import LiveWords
from voice_agent.audio.stt.segments import Segment, as_one
from voice_agent.audio.stt.serial_worker import Job, SerialWorker
from voice_agent.audio.vad.activity import FRAME, FRAME_S
from voice_agent.domain.audio import Checkpoint, OwnVoice, Recogniser, SpeakerCheck
from voice_agent.domain.events import Problem, SpeechEnded, Transcribed, VoiceChecked, WordsGuessed
from voice_agent.domain.intents import Speaker
from voice_agent.domain.ports import Post
from voice_agent.english.sentences import about_speech_models as say

COMMAND_FRAMES = round(1.2 / FRAME_S)
ENDS_IN_PLOSIVE = re.compile(r"[ptk]e?\W*$", re.IGNORECASE)


@dataclass
class SharedByUtterances:
    post: Post
    speakers: SpeakerCheck
    own_voice: OwnVoice
    final: FinalTranscriber
    buffer: FrameBuffer = field(default_factory=FrameBuffer)
    words_worker: SerialWorker = field(default_factory=lambda: SerialWorker("recogniser"))
    speaker_worker: SerialWorker = field(default_factory=lambda: SerialWorker("speaker"))
    fast: Recogniser = field(init=False)  # once loaded


class UtteranceRecorder:
    def __init__(self, number: int, onset: int, shared: SharedByUtterances) -> None:
        self.number = number
        self.onset = onset
        self.segments: list[Segment] = []  # during a pause, the last is tentative
        self.early_verdict: Speaker | None = None
        self._shared = shared
        self._jobs: list[Job[None]] = []  # one for each segment
        self._voice_jobs: list[Job[Speaker]] = []  # likewise
        self._checks_made = 0
        self._live = LiveWords(shared.words_worker, shared.fast, onset - 2, self._show)

    @property
    def may_end_silently(self) -> bool:
        """Whether the pause may have begun inside the last word, so that a mere breath would look like the end.

        The "p" of "stop" is a tenth of a second of silence, and "stop" must not be cut from "the server".
        """
        if not self.segments or self.segments[-1].end - self.onset > COMMAND_FRAMES:
            return False
        return not self._jobs[-1].future.done() or bool(ENDS_IN_PLOSIVE.search(self.segments[-1].heard.text))

    def check_voice(self, every_s: float) -> None:
        """Twice at most, and only until we know that it is someone who may interrupt."""
        buffer = self._shared.buffer
        if self._checks_made < 2 and (buffer.end - self.onset) * FRAME_S >= every_s * (self._checks_made + 1):
            self._checks_made += 1
            segment, last = buffer.open_segment(), self._checks_made == 2
            self._shared.speaker_worker.submit(lambda: self._report_voice(segment, last))

    def guess_words(self) -> None:
        self._live.follow(self._shared.buffer)

    def add(self, segment: Segment) -> None:
        self._live.cancel()
        speakers = self._shared.speakers
        self._voice_jobs.append(Job(self._shared.speaker_worker, lambda _: speakers.judge(segment.samples)))
        self.segments.append(segment)
        self._jobs.append(Job(self._shared.words_worker, lambda checkpoint: self._recognise(segment, checkpoint)))

    def drop_last_segment(self) -> Segment:
        """The pause was not the end."""
        self._jobs.pop().cancel()
        self._voice_jobs.pop().cancel()
        return self.segments.pop()

    def end(self) -> None:
        self._shared.post(SpeechEnded(self.number))
        self._shared.words_worker.submit(self._report_words)

    def _recognise(self, segment: Segment, checkpoint: Checkpoint) -> None:
        segment.heard = first_pass(self._shared.fast, self._shared.final.model, segment, checkpoint)

    def _report_voice(self, segment: Segment, last: bool) -> None:
        if self.early_verdict and self.early_verdict.may_consent:
            return
        self.early_verdict = self._shared.speakers.judge(segment.samples)
        if last or self.early_verdict is not Speaker.UNSURE:
            self._shared.post(VoiceChecked(self.number, self.early_verdict))

    def _report_words(self) -> None:
        """Whatever failed, the conversation gets its one Transcribed, or it would wait for ever."""
        if any(job.failed for job in self._jobs):
            self._shared.post(Problem(say.RECOGNISER_FAILED))
        heard = as_one(segment.heard for segment in self.segments)
        text, confident = heard.text, False  # if it may have been our own voice, it must not consent
        try:
            text, confident = "" if self._is_our_own(text, self.segments[-1].end) else text, heard.confident
        finally:
            self._shared.post(Transcribed(self.number, text, self._speaker(), confident))

    def _speaker(self) -> Speaker:
        """The first segment decides, as the last may be very short, unless the person and another both spoke."""
        verdicts = [job.result_or(Speaker.UNSURE) for job in self._voice_jobs]
        return Speaker.UNSURE if {Speaker.ME, Speaker.OTHER} <= set(verdicts) else verdicts[0]

    def _show(self, text: str) -> None:
        if self.early_verdict is not Speaker.OTHER and not self._is_our_own(text, self._shared.buffer.end):
            self._shared.post(WordsGuessed(self.number, text))

    def _is_our_own(self, text: str, end: int) -> bool:
        return bool(text) and self._shared.own_voice.said(text, self.onset * FRAME, end * FRAME)
