"""Text as the words that templates match, each remembering where it stood so that slots keep their spelling."""

import re
from dataclasses import dataclass
from functools import lru_cache

from voice_agent.text.tokens import Split, word_keys

# No phrase is this long, except for its closing free text. What lies beyond counts as one unknown word.
READ_CHARACTERS = 400
REST = "…"

_CHUNK = re.compile(r"\S+")
_HESITATION = re.compile(r"u+[mh]+|e+r+m*|a+h+|h+m+|m{2,}|eh")
_GRUNTS = {"uh huh": "uhhuh", "mm hmm": "mhm", "mm hm": "mhm", "uh uh": "nuhuh", "nuh uh": "nuhuh", "mm mm": "nuhuh"}
_ENDINGS = {"n't": "not", "'m": "am", "'re": "are", "'ll": "will", "'ve": "have", "'d": "would"}
_TAKES_IS = ("it", "that", "what", "where", "who", "how", "there", "here", "he", "she", "everyone", "everybody")
_SPELLINGS = {
    **{f"{word}'s": f"{word} is" for word in _TAKES_IS},
    **{f"{word}'d": f"{word} did" for word in ("what", "where", "how", "why")},
    "can't": "can not", "cant": "can not", "cannot": "can not", "won't": "will not", "ain't": "is not",
    "dont": "do not", "didnt": "did not", "isnt": "is not", "wasnt": "was not", "doesnt": "does not",
    "im": "i am", "thats": "that is", "whats": "what is", "its": "it is", "youre": "you are",
    "let's": "let us", "lets": "let us", "gonna": "going to", "wanna": "want to", "gimme": "give me",
    "lemme": "let me", "nevermind": "never mind", "alright": "all right", "alrighty": "all right",
    "ok": "okay", "kay": "okay", "pls": "please", "plz": "please", "ya": "yeah", "em": "them",
    "mic": "microphone", "mike": "microphone", "mics": "microphones", "readback": "read back",
    "sec": "second", "secs": "seconds", "min": "minute", "mins": "minutes", "%": "percent",
}  # fmt: skip


@dataclass(frozen=True, slots=True)
class Wording:
    text: str
    words: tuple[str, ...]
    spans: tuple[tuple[int, int], ...]  # of the run of non-blank characters that holds each word

    def quote(self, start: int, end: int) -> str:
        """These words as the person wrote them, less the punctuation that joined them to the phrase."""
        quoted = self.text[self.spans[start][0] : self.spans[end - 1][1]].rstrip(",")
        if quoted.endswith(".") and quoted[-2:-1] not in ". /":
            quoted = quoted[:-1]
        if quoted[0] in "\"“'" and quoted[-1] in "\"”'" and not set(quoted[1:-1]) & set('"“”'):
            quoted = quoted[1:-1].rstrip(",.")
        return quoted

    def pauses_after(self, word: int) -> bool:
        return self.text[self.spans[word][1] - 1] in ",.:;!…—"

    def since(self, word: int) -> "Wording":
        return Wording(self.text, self.words[word:], self.spans[word:])


def read_words(text: str) -> Wording:
    text = text.strip()
    words: list[str] = []
    spans: list[tuple[int, int]] = []
    for chunk in _CHUNK.finditer(text, 0, READ_CHARACTERS + 1):
        too_far = chunk.end() > READ_CHARACTERS
        for word in [REST] if too_far else plain_words(chunk[0]):
            if words and (grunt := _GRUNTS.get(f"{words[-1]} {word}")):
                words[-1] = grunt
            else:
                words.append(word)
                spans.append((chunk.start(), len(text) if too_far else chunk.end()))
    if len(text) > READ_CHARACTERS and REST not in words:
        words.append(REST)
        spans.append((READ_CHARACTERS, len(text)))
    kept = [index for index, word in enumerate(words) if not _HESITATION.fullmatch(word)]
    return Wording(text, tuple(words[index] for index in kept), tuple(spans[index] for index in kept))


@lru_cache(maxsize=2048)
def plain_words(chunk: str) -> tuple[str, ...]:
    """Lower case, with contractions written out: "Don't," gives "do" and "not"."""
    return tuple(part for word in word_keys(chunk, Split.BARE) for part in _written_out(word).split())


def _written_out(word: str) -> str:
    for ending, full in _ENDINGS.items():
        if word.endswith(ending) and word not in _SPELLINGS:
            return f"{word.removesuffix(ending)} {full}"
    return _SPELLINGS.get(word, word)
