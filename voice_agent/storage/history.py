"""Past prompts, answers and results, searchable by word. It never sees asides, other voices or secrets.

`spoken.log` repeats much of it, so that expires and is cleared along with it.
"""

import errno
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from math import inf

from voice_agent.domain.failure import Failure
from voice_agent.english.sentences import about_storage
from voice_agent.storage.logs import all_logs, entries_since, rewrite_logs, spoken_logs
from voice_agent.storage.paths import Paths
from voice_agent.text.secrets import masked

VERSION = 2
# It also upgrades version 1, which had no `clock` and masked nothing.
SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS records (id INTEGER PRIMARY KEY, t REAL, kind TEXT, agent TEXT, text TEXT);
CREATE INDEX IF NOT EXISTS records_by_time ON records (t);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (text, content=records, content_rowid=id, tokenize=porter);
CREATE TRIGGER IF NOT EXISTS added AFTER INSERT ON records
    BEGIN INSERT INTO words (rowid, text) VALUES (new.id, new.text); END;
CREATE TRIGGER IF NOT EXISTS removed AFTER DELETE ON records
    BEGIN INSERT INTO words (words, rowid, text) VALUES ('delete', old.id, old.text); END;
CREATE TABLE IF NOT EXISTS clock AS
    SELECT min(now(), ifnull(max(t), now())) AS trusted, now() AS latest FROM records;
UPDATE records SET text = masked(text) WHERE text != masked(text);
INSERT INTO words (words) VALUES ('rebuild');
PRAGMA user_version = {VERSION};
COMMIT;
"""
WITHIN = "t >= ? AND t < ? AND ? IN ('', agent)"
DAY_S = 86_400
NEWEST_RANKED = 2_000  # ranking every match of a common word would grow with the history


@dataclass(frozen=True)
class HistoryRecord:
    id: int
    t: float
    kind: str
    agent: str
    text: str


class History:
    def __init__(self, paths: Paths, keep_days: int) -> None:
        self._paths, self._path = paths, paths.state / "history.db"
        self.keep_days = keep_days

    def add(self, *records: tuple[float, str, str, str]) -> None:
        """Each is a time, a kind, an agent's name and a text."""
        if self.keep_days:
            with self._open() as database:
                database.executemany("INSERT INTO records VALUES (NULL, ?, ?, ?, masked(?))", records)

    def recent(self, limit: int, since: float = 0, until: float = inf, agent: str = "") -> list[HistoryRecord]:
        return self._select(f"SELECT * FROM records WHERE {WITHIN} ORDER BY t DESC LIMIT ?", since, until, agent, limit)

    def search(
        self, words: Sequence[str], limit: int, since: float = 0, until: float = inf, agent: str = ""
    ) -> list[HistoryRecord]:
        """The best matches first: those with all the words if there are any, else those with some."""
        quoted = ['"{}"'.format(word.replace('"', '""')) for word in words]
        sql = f"""
            SELECT id, t, kind, agent, text FROM (
                SELECT records.*, words.rank AS score FROM words JOIN records ON records.id = words.rowid
                WHERE words MATCH ? AND {WITHIN} ORDER BY words.rowid DESC LIMIT ?
            ) ORDER BY score, t DESC LIMIT ?"""
        bounds = (since, until, agent, max(limit, NEWEST_RANKED), limit)
        return self._select(sql, " AND ".join(quoted), *bounds) or self._select(sql, " OR ".join(quoted), *bounds)

    def result_of(self, prompt: HistoryRecord) -> HistoryRecord | None:
        sql = "SELECT * FROM records WHERE id > ? AND agent = ? AND kind != 'answer' ORDER BY id LIMIT 1"
        return next((each for each in self._select(sql, prompt.id, prompt.agent) if each.kind == "result"), None)

    def expire(self) -> None:
        """Delete what is no longer to be kept. Every other use of the history does so too."""
        self.recent(0)

    def clear(self) -> None:
        """The logs of failures too, since an error may quote a prompt."""
        self._delete()
        rewrite_logs(all_logs(self._paths), lambda _: "")

    def _delete(self) -> None:
        for file in self._paths.state.glob(f"{self._path.name}*"):  # with any journal that a crash left
            file.unlink(missing_ok=True)
        rewrite_logs(spoken_logs(self._paths), lambda _: "")

    def _select(self, sql: str, *values: object) -> list[HistoryRecord]:
        if not self.keep_days:
            self._delete()
            return []
        with self._open() as database:
            return [HistoryRecord(*row) for row in database.execute(sql, values)]

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        self._path.touch(mode=0o600)
        try:
            with closing(sqlite3.connect(self._path)) as database, database:
                database.create_function("masked", 1, masked)
                database.create_function("now", 0, time.time)
                database.execute("PRAGMA secure_delete = ON")
                [version] = database.execute("PRAGMA user_version").fetchone()
                if version > VERSION:
                    raise Failure(about_storage.HISTORY_NEWER)
                if version < VERSION:
                    database.executescript(SCHEMA)
                    rewrite_logs(all_logs(self._paths), masked)
                self._delete_expired(database)
                yield database
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL:
                raise OSError(errno.ENOSPC, "No space left on device", str(self._path)) from error
            damaged = not isinstance(error, sqlite3.OperationalError)  # and not just locked or unwritable
            sentence = about_storage.HISTORY_DAMAGED if damaged else about_storage.HISTORY_UNUSABLE
            raise Failure(sentence.format(reason=error)) from error

    def _delete_expired(self, database: sqlite3.Connection) -> None:
        """Age is measured from a clock reading at least a day old, so a clock that jumps ahead deletes nothing."""
        database.execute("UPDATE clock SET trusted = min(trusted, now()), latest = now() WHERE now() < latest")
        new_day = database.execute(
            "UPDATE clock SET trusted = latest, latest = now() WHERE now() >= latest + ?", [DAY_S]
        )
        [oldest] = database.execute("SELECT trusted - ? FROM clock", [self.keep_days * DAY_S]).fetchone()
        deleted = database.execute("DELETE FROM records WHERE t < ?", [oldest]).rowcount
        if deleted:  # the index only marks words as deleted until it is merged
            database.execute("INSERT INTO words (words) VALUES ('optimize')")
        if deleted or new_day.rowcount:
            rewrite_logs(spoken_logs(self._paths), partial(entries_since, oldest))
