"""Speaking the opening of an answer while the rest is still being written."""

import re
from collections.abc import Callable, Iterator

from voice_agent.english.narration.speakable import gist, speakable
from voice_agent.english.sentences import about_models
from voice_agent.text.secrets import masked
from voice_agent.text.tokens import whole_sentences

_MOST_WORDS = 60
_ENOUGH_WORDS = 3  # a first paragraph of only "Yes." is followed by the next
_OPENING_CHARS = 1500
_PREAMBLE = re.compile(
    r"(?:now )?(?:let me|let's|i'll) (?:\w+ly |first )?(?:see|check|look|search|read|take|find)\b", re.I
)
_NOT_PROSE = re.compile(r"(?m)^ *(?:```|~~~|\|)")


class SpokenOpening:
    """A sentence waits for the start of the next, so "I'll look at the file." before a tool call is never spoken."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self._opening = ""
        self._spoken = 0

    def add(self, text: str) -> None:
        if len(self._opening) < _OPENING_CHARS:
            self._opening += text
            self._speak(finished=False)

    def restart(self) -> None:
        self._opening, self._spoken = "", 0

    def finish(self, answer: str) -> None:
        self._speak(finished=len(self._opening) < _OPENING_CHARS)
        if not self._spoken:
            self._say(gist(answer) or about_models.ANSWER_ON_SCREEN)

    def _speak(self, finished: bool) -> None:
        for sentence in list(_short_answer(masked(self._opening)[:_OPENING_CHARS], finished))[self._spoken :]:
            self._spoken += 1
            if spoken := speakable(sentence):
                self._say(spoken)


def _short_answer(opening: str, finished: bool) -> Iterator[str]:
    prose, *rest = _NOT_PROSE.split(opening, maxsplit=1)
    paragraphs = re.split(r"\n *\n(?=\s*\S)", re.sub(r"(?m)^#+ .*", "", prose).strip())
    words = 0
    for number, paragraph in enumerate(paragraphs, start=1):
        said = list(whole_sentences(paragraph))
        if number == len(paragraphs) and not (finished or rest):
            said = said[:-1]
        for sentence in said:
            if words and words + len(sentence.split()) > _MOST_WORDS:
                return
            if not _PREAMBLE.match(sentence):
                words += len(sentence.split())
                yield sentence
        if words >= _ENOUGH_WORDS and not paragraph.rstrip().endswith(":"):
            return
