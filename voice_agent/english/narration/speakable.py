"""Markdown turned into what a person would say if they read it out: the meaning, and none of the notation."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.token import Token

from voice_agent.english.sentences import about_replies as say
from voice_agent.text.printable import printable
from voice_agent.text.secrets import masked
from voice_agent.text.spoken import (
    SOURCE_SUFFIXES,
    count_in_words,
    file_words,
    host_words,
    identifier_words,
    is_hash,
    told_apart,
)
from voice_agent.text.tokens import whole_sentences, word_set

SHORT_REPLY_WORDS = 50
MAX_SENTENCE_CHARS = 200
GIST_WORDS = 45
GIST_READS_CHARS = 20_000  # from each end of a reply
MAX_INLINE_CHARS = 2_000  # Markdown's inline rules are quadratic in the worst case, so they get bounded pieces
MAX_LINKS = 50  # in one such piece
MAX_WORD_CHARS = 40
MAX_CODE_WORDS = 8

_SUFFIXES = SOURCE_SUFFIXES | word_set(
    "cfg conf css csv env gz html ini jpg json jsonl lock log pdf png scss sh sql svg toml txt vue xml yaml yml "
    "gradle graphql prisma proto rst svelte tf"
)
_PRODUCT_NAMES = frozenset({"node.js", "next.js", "vue.js", "nuxt.js", "three.js", "express.js", "d3.js", "chart.js"})
_FAILURE_MARKS = dict.fromkeys("❌✗✘", "failed:")
_SYMBOLS = {
    "->": "to", "=>": "to", "→": "to", "⇒": "to", "&&": "and", "||": "or", "==": "equals", "===": "equals",
    "!=": "is not", "!==": "is not", ">=": "at least", "<=": "at most", "≥": "at least", "≤": "at most",
    "<": "less than", ">": "more than", "=": "equals", "≈": "about",
    "*": "times", **_FAILURE_MARKS,
}  # fmt: skip
# In code these carry meaning, so they are put into words before the rest of the notation is dropped.
_OPERATORS = [
    (re.compile(pattern), words)
    for pattern, words in (
        (r"^\[\]$", "an empty list"), (r"^\{\}$", "an empty object"), (r"""^(?:""|'')$""", "an empty string"),
        (r"(?<![\w-])-(?=\d+(?:\.\d+)?$)", "minus "), (r"(?<![\w!])!(?=\w)", "not "),
        (r"(?<=[A-Za-z\]]) \| (?=None|null|undefined)", " or "),
    )
]  # fmt: skip
_COMPARISON = re.compile(r"(?:(?<=\w)|^)(?:[!=]==?|[<>]=|[<>≤≥](?=\d))(?=\w)")
_LINE_NUMBER = re.compile(r"(?::|#L)(\d+)(?:[-:]L?\d+)?$")
_ROUTE = re.compile(r"(?!/(?:usr|home|Users|etc|var|tmp|opt|private|Library)/)(?:/[\w:{}-]+){2,5}/?")
_DECORATION = re.compile("[\u2190-\u21ff\u2300-\u23ff\u2500-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff\ufe0f\u200d•]")
_NOTATION = re.compile(r"[*`|<>\\^{}\[\]~=]+|(?<![A-Za-z])#+")
_ORDINARY = re.compile(r"[(\"“]?[A-Za-z][a-z'’-]{0,30}[)\"”.,;:!?]*")
# "read/write/execute" and "and/or" are words, not paths.
_PATH = re.compile(r"^(?:~|\.\.?|src|lib|app|tests?|docs|packages)?/.|./$|_.*/.*/|/.*/.*[_/]")
_HASH_NAMES = frozenset({"commit", "hash", "sha", "revision", "id", "digest"})
_OPENERS, _CLOSERS = "(\"'“‘", ")\"'”’.,;:!?…"

_CLAUSE_ENDS = (re.compile(r"[;:—–] "), re.compile(", "), re.compile(" (?=(?:and|but|so|because|which|or) )"))

_PROBLEM = re.compile(
    r"\b(?:(?<!no )(?<!0 )(?<!zero )fail(?:s|ed|ing|ures?)?|could(?:n.t| not)|can(?:.t|not)|unable|blocked|broken|"
    r"(?:did|have|was|were|is|are|does|do)(?:n.t| not) "
    r"(?:able|run|test|tested|verif\w+|pass\w*|work\w*|finish\w*|appl\w+|commit\w*|push\w*|deploy\w*|yet)|"
    r"untested|unverified|unresolved|warning|caveat|you.ll need|you need|irreversible)\b",
    re.I,
)
_PAST_PROBLEM = re.compile(
    r"\b(?:fixed|resolved|no longer|now|previously|used to|was failing|were failing|if|when|where)\b", re.I
)
_LASTING_PROBLEM = re.compile(r"\b(?:still|but|however|remain\w*)\b", re.I)
_OUTCOME = re.compile(
    r"\b(?:fixed|added|implemented|updated|created|removed|renamed|replaced|moved|refactored|migrated|found|done|"
    r"finished|complete|now|caused?|because)\b",
    re.I,
)
_DRASTIC = re.compile(
    r"\bI(?:.ve| have)? (?:also )?(?:deleted|dropped|(?:force.)?pushed|deployed|reverted|reset|disabled)\b"
)
# These say little without the sentence that follows.
_OPENER = re.compile(r"(?:yes|no|not yet)\.|.{0,20}\b(?:found|see|identified) (?:it|the (?:root )?\w+)[.!]", re.I)
_CHECKED = re.compile(r"\b(?:tests?|suite|build|lint\w*|checks?)\b.{0,40}\b(?:pass\w*|green|succe\w+|clean)\b", re.I)
_PREAMBLE = re.compile(r"(?:here(?:.s| is| are)|let me|sure|okay|perfect|great|excellent|feel free)\b", re.I)


@dataclass(frozen=True, slots=True)
class _Block:
    kind: Literal["prose", "heading", "item", "code", "table", "row"]
    text: str


def speakable(markdown: str) -> str:
    blocks = [block for block in _blocks(markdown) if block.kind != "row"]
    if len(blocks) == 1 and blocks[0].kind == "prose":
        return blocks[0].text
    said: list[str] = []
    for block in blocks:
        if block.text not in said[-1:]:
            said.append(_closed(block.text))
    return " ".join(said)


def is_short_and_plain(markdown: str) -> bool:
    """Whether `speakable` tells all of it, briefly enough that a summary would not help."""
    if len(markdown) > 40 * SHORT_REPLY_WORDS:
        return False
    blocks = list(_blocks(markdown))
    words = sum(len(block.text.split()) for block in blocks)
    return words <= SHORT_REPLY_WORDS and len(blocks) <= 4 and all(block.kind in ("prose", "item") for block in blocks)


def sentences(text: str) -> list[str]:
    """Pieces to synthesise one at a time. Together they hold every word of `text`."""
    return [piece for sentence in whole_sentences(text) for piece in _clauses(sentence)]


def gist(markdown: str, *, aloud: bool = True) -> str:
    """The outcome of a long reply or plan, what went wrong or was checked, and any closing question, in its order.

    If not `aloud`, names and code stay as written, and `speakable` can still say them later.
    """
    if len(markdown) > 2 * GIST_READS_CHARS:
        head, tail = markdown[:GIST_READS_CHARS], markdown[-GIST_READS_CHARS:].partition("\n")[2]
        in_code = markdown.count("```", 0, len(markdown) - len(tail)) % 2
        markdown = head + "\n```" * (head.count("```") % 2) + "\n\n" + "```\n" * in_code + tail
    blocks = list(_blocks(markdown, aloud))
    body = [block for block in blocks if block.kind in ("prose", "item")]
    said = [_closed(sentence) for block in body for sentence in whole_sentences(block.text)]
    rows = [_closed(block.text) for block in blocks if block.kind == "row"]
    question = _question(body, said)
    statements = [sentence for sentence in said if sentence not in question and not _PREAMBLE.match(sentence)]
    if not said:
        statements = [_closed(block.text) for block in blocks if block.kind != "row"][:1]
    problems = sorted(filter(_is_problem, [*statements, *rows]), key=lambda each: not _LASTING_PROBLEM.search(each))
    lead = _lead(blocks, statements or said)
    news = [*problems[:2], *filter(_DRASTIC.search, statements)]
    second = [sentence for sentence in news or filter(_CHECKED.search, reversed(statements)) if sentence not in lead]
    if not second and not question and len(lead) == 1:
        second = [sentence for sentence in statements if sentence not in lead and len(sentence.split()) > 3]
    main = _in_order([*lead, *second[:1], *filter(_DRASTIC.search, second[1:3])], blocks)
    chosen = list(dict.fromkeys([*main, *question]))
    share = max(GIST_WORDS // max(len(chosen), 1), 22)
    return " ".join(_shortened(sentence, GIST_WORDS if sentence in question else share) for sentence in chosen)


def _in_order(chosen: list[str], blocks: list[_Block]) -> list[str]:
    written = [_closed(text) for block in blocks for text in (block.text, *whole_sentences(block.text))]
    return sorted(chosen, key=written.index)


def _question(body: list[_Block], said: list[str]) -> list[str]:
    """The closing question, and the few short options that may be listed after it."""
    options = [_closed(block.text) for block in takewhile(lambda block: block.kind == "item", reversed(body))][::-1]
    asked = said[-len(options) - 1 :]
    if 0 < len(options) <= 4 and asked[0].endswith("?") and len(" ".join(options).split()) <= GIST_WORDS:
        return asked
    return [sentence for sentence in said[-2:] if sentence.endswith("?")][:1]


def _lead(blocks: list[_Block], said: list[str]) -> list[str]:
    title = blocks[0].text if blocks and blocks[0].kind == "heading" else ""
    if len(title.split()) > 3:
        return [_closed(title)]
    if said and _OPENER.fullmatch(said[0]):
        return said[:2]
    full = [sentence for sentence in said if len(sentence.split()) > 2] or said
    return [*filter(_OUTCOME.search, full[:3]), *full][:1]


def _is_problem(sentence: str) -> bool:
    lasting = _LASTING_PROBLEM.search(sentence) or not _PAST_PROBLEM.search(sentence)
    return bool(lasting and _PROBLEM.search(sentence))


def _shortened(sentence: str, most_words: int) -> str:
    words = sentence.split()
    if len(words) <= most_words:
        return sentence
    opening = " ".join(words[:most_words])
    # "Everything works, but the migration fails" must not lose its second half.
    turn = re.search(r"\b(?:but|except|however|although)\b", sentence[len(opening) // 2 :])
    if turn is None:
        return _closed(opening[: _clause_end(opening)].strip())
    at = len(opening) // 2 + turn.start()
    first = sentence[:at] if at <= len(opening) else opening[: _clause_end(opening)]
    return _closed(f"{first.strip()} {' '.join(sentence[at:].split()[:most_words])}")


def _closed(text: str) -> str:
    return text if text.rstrip("\"'”’)").endswith((".", "!", "?", "…")) else text.rstrip(":;,—– ") + "."


def _clauses(sentence: str) -> Iterator[str]:
    start = 0
    while len(sentence) - start > MAX_SENTENCE_CHARS:
        window = sentence[start : start + MAX_SENTENCE_CHARS]
        end = _clause_end(window)
        if piece := window[:end].strip():
            yield piece
        start += end
    yield sentence[start:].strip()


def _clause_end(text: str) -> int:
    """The best place to break off in the last two thirds of `text`."""
    for pattern in _CLAUSE_ENDS:
        if ends := [match.end() for match in pattern.finditer(text, len(text) // 3)]:
            return ends[-1]
    return text.rfind(" ") + 1 or len(text)


@cache
def _parsers() -> tuple[MarkdownIt, MarkdownIt]:
    """One for the blocks and one for the text inside them. `<T>` is a type here, so HTML is off."""
    blocks = MarkdownIt("commonmark", {"html": False}).enable("table").disable("inline")
    return blocks, MarkdownIt("commonmark", {"html": False}).enable("strikethrough")


def _blocks(markdown: str, aloud: bool = True) -> Iterator[_Block]:
    # Masked first: once a key is put into words, nothing can tell it by its shape.
    source = re.sub(r"(?m)^\[[^\]\n]{1,200}\]: +<?\w+://.*", "", masked(printable(markdown)))
    tokens = _parsers()[0].disable("reference").parse(source)
    paths = (_LINE_NUMBER.sub("", word.strip("`*" + _OPENERS).rstrip("`*" + _CLOSERS)) for word in source.split())
    alike = told_apart(path for path in paths if "/" in path and path.rpartition(".")[2] in _SUFFIXES)
    rows = items = 0
    cells: list[str] = []
    for index, token in enumerate(tokens):
        if token.type in ("fence", "code_block"):
            yield _Block("code", say.CODE_ON_SCREEN)
        elif token.type == "tr_open":
            rows += 1
        elif token.type == "inline" and rows > 1:
            cells.append(_inline(token.content, alike, aloud))
        elif token.type == "tr_close" and cells:
            yield _Block("row", ", ".join(filter(None, cells)))
            cells.clear()
        elif token.type == "table_close":
            yield _Block("table", say.TABLE_ON_SCREEN.format(rows=count_in_words(rows - 1, "row")))
            rows = 0
        elif token.type in ("list_item_open", "list_item_close"):
            items += token.nesting
        elif token.type == "inline" and not rows and (text := _inline(token.content, alike, aloud)):
            heading = tokens[index - 1].type == "heading_open" or re.fullmatch(r"\*\*[^*.]+\*\*:?", token.content)
            yield _Block("item" if items else "heading" if heading else "prose", text)


def _inline(source: str, alike: Mapping[str, str], aloud: bool) -> str:
    source = re.sub(r"^\[[ xX]\] |</?(?:br|b|i|p|em|strong|code|kbd|sub|sup|details|summary) ?/?>", " ", source)
    parts: list[str] = []
    for piece in re.findall(rf"(?s).{{1,{MAX_INLINE_CHARS}}}(?:\s|\Z)|.{{1,{MAX_INLINE_CHARS}}}", source):
        if piece.count("[") > MAX_LINKS:
            piece = piece.replace("[", " ")
        for token in _parsers()[1].parseInline(piece):
            parts.extend(_inline_parts(token.children or [], aloud))
    if not aloud:
        return " ".join(_FAILURE_MARKS.get(word, word) for word in "".join(parts).split())
    words: list[str] = []
    for word in "".join(parts).split():
        _say_word(word, words, alike)
    return " ".join(words)


def _inline_parts(tokens: list[Token], aloud: bool) -> Iterator[str]:
    struck = 0
    for token in tokens:
        if token.type in ("s_open", "s_close"):
            struck += token.nesting
        elif struck:
            continue
        elif token.type == "code_inline":
            yield _code(token.content) if aloud else f"`{token.content}`"
        elif token.type == "image":
            yield token.content or "an image"
        elif token.type in ("softbreak", "hardbreak"):
            yield " "
        else:
            # Markdown reads `__init__.py` as bold.
            yield token.content if token.markup != "__" else "__"


def _code(code: str) -> str:
    if len(code.split()) > MAX_CODE_WORDS or len(re.findall(r"[{}\[\];\\$|^]", code)) > 3:
        return "some code"
    for operator, spoken in _OPERATORS:
        code = operator.sub(spoken, code)
    code = re.sub(r"(?<=\w)\(\)", "", code)
    words = re.sub(r"[(),;\"']|(?<!\S)--?(?=\w)", " ", code).split()
    return " ".join(identifier_words(word) if re.fullmatch(r"(?:[A-Z][a-z]+){2,}", word) else word for word in words)


def _say_word(word: str, said: list[str], alike: Mapping[str, str]) -> None:
    """Add how `word` sounds to what has been `said`, with the punctuation around it."""
    if _ORDINARY.fullmatch(word):
        said.append(word)
        return
    core = word.rstrip(_CLOSERS)
    closing = word[len(core) :]
    if core.endswith("(") and closing.startswith(")"):
        core, closing = core[:-1], closing[1:]
    opening = core[: len(core) - len(core.lstrip(_OPENERS))]
    core = core[len(opening) :]
    if is_hash(core):
        named = bool(said) and said[-1].lower().strip("(:") in _HASH_NAMES
        if named and said[-1].lower() == "commit" and said[-2:-1] not in (["a"], ["the"]):
            said[-1] = "A commit" if said[-1].istitle() else "a commit"
        spoken = "" if named or opening else "a commit" if len(core) in (7, 8, 40) else "an ID"
    else:
        spoken = _SYMBOLS.get(word) or _technical(core, alike)
    if spoken:
        said.append(spoken if word in _SYMBOLS else opening + spoken + closing)
    elif said:
        said[-1] = said[-1].rstrip(":") + closing.lstrip(")\"'”’" if opening else "")


def _technical(word: str, alike: Mapping[str, str]) -> str:
    if re.match(r"<?(?:[a-z+]{2,12}://|www\.)", word):
        return f"a link to {host_words(word)}"
    if len(word) > 400:
        return "a long string"
    if _ROUTE.fullmatch(word):
        return identifier_words(word)
    path, line = _LINE_NUMBER.sub("", word), _LINE_NUMBER.search(word)
    suffix = path.rpartition(".")[2]
    is_file = "." in path and suffix in _SUFFIXES and path.lower() not in _PRODUCT_NAMES
    is_path = _PATH.search(path) is not None
    if is_file or (is_path and re.search("[a-z]{2}", path)) or re.fullmatch(r"\.[a-z][\w.]+", path):
        name = f"dot {suffix}" if path.startswith("*.") else alike.get(path) or file_words(path)
        return f"{name} line {line[1]}" if line else name
    word = _COMPARISON.sub(lambda sign: f" {_SYMBOLS[sign[0]]} ", word)
    word = re.sub(r"^~(?=\d)", "about ", re.sub(r"^#(?=\d)", "number ", word))
    word = re.sub(r"(?<=\w)(?:->|→)(?=\w)", " to ", re.sub(r"(?<=\w)=(?=\S)", " equals ", word))
    word = re.sub(r"^--(?=\w)|(?<=\w)(?:::|\()", " ", _NOTATION.sub(" ", _DECORATION.sub("", word)))
    return " ".join(filter(None, map(_identifier, word.split())))


def _identifier(word: str) -> str:
    if "_" in word or re.match(r"[a-z]{2,}[A-Z][a-z]|(?:[A-Z][a-z]+){3}", word):
        word = identifier_words(word)
    return "a long string" if any(len(part) > MAX_WORD_CHARS for part in word.split()) else word
