"""The recent input, addressed by frame number, and cut into segments from the front."""

from voice_agent.audio.stt.segments import MAX_SEGMENT_FRAMES, Frame, Segment, best_cut
from voice_agent.audio.vad.activity import FRAME_S

PRE_ROLL_FRAMES = 8
MAX_GAP_FRAMES = round(1.5 / FRAME_S)


class FrameBuffer:
    def __init__(self) -> None:
        self._frames: list[Frame] = []
        self._first = 0  # the number of the oldest frame kept
        self._open: int | None = None  # where the segment being recorded starts

    @property
    def end(self) -> int:
        return self._first + len(self._frames)

    @property
    def is_full(self) -> bool:
        return self._open is not None and self.end - self._open >= MAX_SEGMENT_FRAMES

    def record(self, frame: Frame) -> None:
        self._frames.append(frame)
        if self._open is None:
            self._drop_before(self.end - MAX_GAP_FRAMES)

    def open(self, onset: int) -> None:
        self._open = max(self._first, onset - PRE_ROLL_FRAMES)

    def since(self, start: int) -> list[Frame]:
        return self._frames[max(0, start - self._first) :]

    def open_segment(self, end: int | None = None) -> Segment:
        """The segment being recorded, up to `end` or now. Recording goes on."""
        assert self._open is not None
        start = self._open - self._first
        stop = None if end is None else end - self._first
        return Segment.of(self._open, self._frames[start:stop], gap=self._frames[:start])

    def cut(self) -> Segment:
        """End the open segment at its best pause, and carry on with a new one from there."""
        assert self._open is not None
        segment = self.open_segment(self._open + best_cut(self.since(self._open)))
        self._drop_before(segment.end)
        self._open = segment.end
        return segment

    def close(self, segment: Segment) -> None:
        self._drop_before(segment.end)
        self._open = None

    def _drop_before(self, number: int) -> None:
        if number > self._first:
            del self._frames[: number - self._first]
            self._first = number
