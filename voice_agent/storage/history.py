"""Past prompts, answers and results, searchable by word. It never sees asides or other voices."""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from math import inf

from voice_agent.domain.failure import Failure
from voice_agent.storage.paths import Paths

VERSION = 1
SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS records (id INTEGER PRIMARY KEY, t REAL, kind TEXT, agent TEXT, text TEXT);
CREATE INDEX IF NOT EXISTS records_by_time ON records (t);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (text, content=records, content_rowid=id, tokenize=porter);
CREATE TRIGGER IF NOT EXISTS added AFTER INSERT ON records
    BEGIN INSERT INTO words (rowid, text) VALUES (new.id, new.text); END;
CREATE TRIGGER IF NOT EXISTS removed AFTER DELETE ON records
    BEGIN INSERT INTO words (words, rowid, text) VALUES ('delete', old.id, old.text); END;
PRAGMA user_version = {VERSION};
COMMIT;
"""
WITHIN = "t >= ? AND t < ? AND ? IN ('', agent)"
DAY_S = 86_400
NEWEST_RANKED = 2_000  # ranking every match of a common word would grow with the history


@dataclass(frozen=True)
class Record:
    id: int
    t: float
    kind: str
    agent: str
    text: str


class History:
    def __init__(self, paths: Paths, keep_days: int) -> None:
        self._path, self._keep_days = paths.state / "history.db", keep_days

    def add(self, *records: tuple[float, str, str, str]) -> None:
        """Each is a time, a kind, an agent's name and a text."""
        if self._keep_days:
            with self._open() as database:
                database.executemany("INSERT INTO records VALUES (NULL, ?, ?, ?, ?)", records)

    def recent(self, limit: int, since: float = 0, until: float = inf, agent: str = "") -> list[Record]:
        return self._select(f"SELECT * FROM records WHERE {WITHIN} ORDER BY t DESC LIMIT ?", since, until, agent, limit)

    def search(
        self, words: Sequence[str], limit: int, since: float = 0, until: float = inf, agent: str = ""
    ) -> list[Record]:
        """The best matches first: those with all the words if there are any, else those with some."""
        quoted = ['"{}"'.format(word.replace('"', '""')) for word in words]
        sql = f"""
            SELECT id, t, kind, agent, text FROM (
                SELECT records.*, words.rank AS score FROM words JOIN records ON records.id = words.rowid
                WHERE words MATCH ? AND {WITHIN} ORDER BY words.rowid DESC LIMIT ?
            ) ORDER BY score, t DESC LIMIT ?"""
        bounds = (since, until, agent, max(limit, NEWEST_RANKED), limit)
        return self._select(sql, " AND ".join(quoted), *bounds) or self._select(sql, " OR ".join(quoted), *bounds)

    def result_of(self, prompt: Record) -> Record | None:
        sql = "SELECT * FROM records WHERE id > ? AND agent = ? AND kind != 'answer' ORDER BY id LIMIT 1"
        return next((each for each in self._select(sql, prompt.id, prompt.agent) if each.kind == "result"), None)

    def clear(self) -> None:
        self._path.unlink(missing_ok=True)

    def _select(self, sql: str, *values: object) -> list[Record]:
        with self._open() as database:
            return [Record(*row) for row in database.execute(sql, values)]

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        self._path.touch(mode=0o600)
        try:
            with closing(sqlite3.connect(self._path)) as database, database:
                [version] = database.execute("PRAGMA user_version").fetchone()
                if version > VERSION:
                    raise Failure("The history is from a newer version of Vybespk. Upgrade to read it.")
                if version == 0:
                    database.executescript(SCHEMA)
                database.execute("PRAGMA secure_delete = ON")
                database.execute("DELETE FROM records WHERE t < ?", (time.time() - self._keep_days * DAY_S,))
                yield database
        except sqlite3.Error as error:
            raise Failure(f"The history can't be used ({error}). If it is damaged: vybespk history --clear.") from error
