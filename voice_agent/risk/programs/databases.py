"""Database clients: a query that only selects is harmless."""

import re
from collections.abc import Iterator
from dataclasses import replace

from voice_agent.domain.acts import UNKNOWN, ActKind, ToolAct, unchecked
from voice_agent.risk.calls import Call
from voice_agent.risk.programs.matching import by_rules
from voice_agent.risk.rulebook import is_listed
from voice_agent.text.spoken import identifier_words

_QUERYING = ToolAct(ActKind.READ, "query the database")
# Dialects disagree about backslashes and comments, so quoted text that could hide a statement is left in.
_LITERAL = re.compile(r"'[^'\\;]*'")
_DESCRIBING = re.compile(
    r"(?:\\(?:d[a-zS]{0,2}\+?|l\+?|x|conninfo|timing)"
    r"|\.(?:tables|schema|indexes|databases|headers|mode))(?: +[\w.*\"]+)?"
    r"|pragma +(?:table_\w+|index_\w+|foreign_key_\w+|integrity_check|quick_check) *(?:\([\w'\"]+\))?"
    r"|show +create +\w+ +[\w.`]+",
    re.I,
)
_REMOVAL = re.compile(
    r"\b(drop|truncate|delete)\s+(?:(table|database|schema|index|from)\s+)?(?:if exists\s+)?([\w.]*)", re.I
)


def querying(sql: str) -> Iterator[ToolAct]:
    for statement in filter(None, map(str.strip, _LITERAL.sub("''", sql).split(";"))):
        words = re.findall(r"\w+", statement)
        called = re.findall(r"\b(\w+)[\"`]?\s*\(", statement)
        if all(_DESCRIBING.fullmatch(line.strip()) for line in statement.split("\n")):
            yield _QUERYING
        elif removal := _REMOVAL.search(statement):
            verb, noun, name = removal[1].lower(), (removal[2] or "table").lower(), identifier_words(removal[3])
            yield ToolAct(
                ActKind.DELETE, f"drop the {name} {noun}" if verb == "drop" else f"delete rows from {name or 'a table'}"
            )
        elif any(is_listed(word, "sql.writing") for word in words):
            yield ToolAct(ActKind.SYSTEM, "change the database")
        elif any(is_listed(word, "sql.secret") for word in words):
            yield ToolAct(ActKind.SECRET, "read passwords or keys from the database")
        elif (
            words
            and is_listed(words[0], "sql.reading")
            and all(is_listed(name, "sql.functions") for name in called)
            and not re.search(rf"\\(?!G$)|/\*|\n\.|{UNKNOWN}", statement)
        ):
            yield _QUERYING
        else:
            yield unchecked("run a database command")


def _client(call: Call) -> Iterator[ToolAct]:
    arguments = call.arguments
    queries = arguments.values("-c", "--command", "-e", "--execute", "-cmd", "--query")
    if call.program in ("sqlite3", "duckdb"):
        queries += arguments.operands[1:]
        yield from (act for file in arguments.operands[:1] for act in call.cwd.reading(file))
    queries += [] if call.document is None else [call.document]
    if call.program == "psql" and arguments.has("-l", "--list"):
        queries.append(r"\l")
    if not queries or arguments.has("-f", "--file", "-init", "--init-command", "--pager", "--tee", "-L"):
        yield unchecked("run a database script")
    yield from (act for query in queries for act in querying(query))
    yield from (act for output in arguments.in_role("output") for act in call.cwd.writing(output))


def _mongo(call: Call) -> Iterator[ToolAct]:
    scripts = call.arguments.values("--eval")
    called = [name for script in scripts for name in re.findall(r"(\b\w++|[])])\s*+[(`]", script)]
    if any(re.match("drop|delete|remove", name) for name in called):
        yield ToolAct(ActKind.DELETE, "delete data from the database")
    elif scripts and all(is_listed(name, "sql.mongo_reading") for name in called) and len(call.arguments.operands) < 2:
        yield unchecked("run a database command") if re.search(r"\$out|\$merge|=|\0", "".join(scripts)) else _QUERYING
    else:
        yield unchecked("run a database command")


def _redis(call: Call) -> Iterator[ToolAct]:
    """Its commands are the same in any case."""
    yield from by_rules(replace(call, words=[word if word.startswith("-") else word.lower() for word in call.words]))


READERS = {"psql mysql mariadb sqlite3 duckdb": _client, "mongosh mongo": _mongo, "redis-cli": _redis}
