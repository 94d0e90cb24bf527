"""Searching the project's text. Git does it, because it knows what is ignored, follows no link and can be stopped."""

import re
from collections.abc import Iterator
from itertools import islice

from pydantic import BaseModel, Field

from voice_agent.llm.tools.access import AccessDenied, AccessPolicy
from voice_agent.llm.tools.repository import without_repository
from voice_agent.text.secrets import masked

MAX_MATCHES = 150
MAX_LINE_CHARS = 240
_FLAGS = "--no-index --exclude-standard -I --line-number --null --extended-regexp --ignore-case --no-color"
_MATCH = re.compile(r"([^\0]*)\0(\d+)\0(.*)\n")
_CLASSES = {"d": "[:digit:]", "s": "[:space:]", "w": "[:alnum:]_"}
# Git uses the system's regex library. Apple's takes `\b` for the letter b, and GNU's rejects Apple's spelling.
_WORD_ENDS: tuple[dict[str, str], ...] = ({"<": "[[:<:]]", ">": "[[:>:]]", "b": "([[:<:]]|[[:>:]])"}, {})
_KEY_MATERIAL = re.compile(r"\s*[A-Za-z0-9+/]{60,}=*\s*")  # a line from the middle of a private key


class SearchFiles(BaseModel, extra="forbid", defer_build=True):
    """Find the lines of the project's files that match a pattern, ignoring case."""

    pattern: str = Field(min_length=1, max_length=500, description="A POSIX extended regular expression")
    path: str = Field(".", description="A folder, file or glob such as *.py")


async def search_files(access: AccessPolicy, asked: SearchFiles) -> str:
    location = str(access.in_project(asked.path).relative_to(access.project))
    git = without_repository(access.project)
    for pattern in dict.fromkeys(_in_posix(asked.pattern, word_ends) for word_ends in _WORD_ENDS):
        worked, output = await git.read("grep", *_FLAGS.split(), "-e", pattern, "--", f"./{location}")
        if worked or not output:
            break
    else:
        raise AccessDenied(output)
    lines = list(islice(_matches(output, access), MAX_MATCHES + 1))
    return "\n".join([*lines[:-1], "[There are more matches.]"] if len(lines) > MAX_MATCHES else lines)


def _in_posix(pattern: str, word_ends: dict[str, str]) -> str:
    """Models write `\\d` whatever they are told, and git would quietly find nothing."""

    def spelled_out(piece: re.Match[str]) -> str:
        letter = piece[1] or ""
        if letter == "B":
            raise AccessDenied("\\B is not supported.")
        if letter.lower() in _CLASSES:
            return f"[{'^' * letter.isupper()}{_CLASSES[letter.lower()]}]"
        return word_ends.get(letter) or re.sub(r"\\(.)", lambda escape: _CLASSES.get(escape[1], escape[0]), piece[0])

    return re.sub(r"\\(.)|\[[^]]*\]", spelled_out, pattern)


def _matches(output: str, access: AccessPolicy) -> Iterator[str]:
    position = 0
    while match := _MATCH.match(output, position):
        name, number, line = match.groups()
        if not access.is_private(access.project / name) and not _KEY_MATERIAL.fullmatch(line):
            yield f"{name}:{number}: {masked(line.strip())[:MAX_LINE_CHARS]}"
        position = match.end()
