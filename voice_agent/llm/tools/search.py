"""Searching the project's text. Git does it, for it knows what is ignored, follows no link and can be stopped."""

import re
from functools import cache

from pydantic import BaseModel, Field

from voice_agent.llm.tools.bounds import Bounds, Refused
from voice_agent.llm.tools.masking import masked
from voice_agent.llm.tools.repository import without_repository

MAX_MATCHES = 150
MAX_LINE_CHARS = 240
_FLAGS = "--no-index --exclude-standard -I --line-number --null --extended-regexp --ignore-case --no-color"
_KEY_MATERIAL = re.compile(r"\s*[A-Za-z0-9+/]{60,}=*\s*")


class SearchFiles(BaseModel, extra="forbid", defer_build=True):
    """Find the lines of the project's files that match a pattern, ignoring case."""

    pattern: str = Field(min_length=1, max_length=500, description="A POSIX extended regular expression")
    path: str = Field(".", description="A folder, file or glob such as *.py")


async def search_files(bounds: Bounds, asked: SearchFiles) -> str:
    place = str(bounds.in_project(asked.path).relative_to(bounds.project))
    git = without_repository(bounds.project)
    _, output = await git.run("grep", *_FLAGS.split(), "-e", asked.pattern, "--", f"./{place}")
    if output.startswith("fatal:") and "\0" not in output:
        raise Refused(output.strip())
    is_private = cache(lambda name: bounds.is_private(bounds.project / name))
    found = re.findall(r"([^\0]*)\0(\d+)\0(.*)\n", output)
    matches = [match for match in found if not is_private(match[0]) and not _KEY_MATERIAL.fullmatch(match[2])]
    lines = [
        f"{name}:{number}: {masked(line.strip())[:MAX_LINE_CHARS]}" for name, number, line in matches[:MAX_MATCHES]
    ]
    return "\n".join([*lines, "[There are more matches.]"] if len(matches) > MAX_MATCHES else lines)
