import sqlite3
import time
from datetime import datetime, timedelta

import pytest

from voice_agent.commands.recall import recall
from voice_agent.domain.failure import Failure
from voice_agent.storage.history import DAY_S, History

NOW = datetime.now().replace(hour=15)


@pytest.fixture
def history(paths):
    history = History(paths, keep_days=30)
    for days, kind, text in [
        (9, "prompt", "Cache the avatars on disk."),
        (1, "prompt", "Pick a way of caching the product pages."),
        (1, "result", "I went with **Redis**, with a five minute expiry."),
        (0, "answer", "Is a cache worth it?\nOnly for slow queries."),
        (0, "prompt", "Rename the billing module."),
    ]:
        history.add(((NOW - timedelta(days=days)).timestamp(), kind, "shop", text))
    return history


def test_recall_finds_the_day_the_subject_and_what_came_of_it(history):
    assert recall(history, "What did we decide about caching yesterday?", NOW) == (
        "Yesterday you told shop: Pick a way of caching the product pages. "
        "Yesterday shop said: I went with Redis, with a five minute expiry."
    )


@pytest.mark.parametrize(
    ("question", "found"),
    [
        ("What did you say about the cache today?", "Today you asked: Is a cache worth it? I said: Only for slow"),
        ("When did we talk about avatars?", "Cache the avatars"),
        ("What did we do today?", "Rename the billing module."),
        ("What did we decide about billing yesterday?", "I found nothing"),
    ],
)
def test_recall(history, question, found):
    assert found in recall(history, question, NOW)


@pytest.mark.parametrize("words", [['"'], ["NOT", "OR"], ["text:", "*"], ["');", "DROP", "TABLE", "records;--"]])
def test_a_query_is_only_ever_words(history, words):
    assert history.search(words, 5) == []
    assert len(history.recent(10)) == 5


def test_old_records_go_and_zero_days_keeps_nothing(history, paths):
    history.add((time.time() - 31 * DAY_S, "prompt", "shop", "Ancient words."))
    History(paths, keep_days=0).add((time.time(), "prompt", "shop", "Private words."))
    assert history.search(["words"], 5) == []


def test_a_damaged_history_says_so_and_can_be_cleared(history, paths):
    (paths.state / "history.db").write_bytes(b"not a database" * 100)
    with pytest.raises(Failure, match="history --clear"):
        history.recent(1)
    history.clear()
    assert history.recent(1) == []


def on_disk(paths):
    return b"".join(file.read_bytes() for file in paths.state.rglob("*") if file.is_file()).lower()


def set_clock(monkeypatch, t):
    monkeypatch.setattr(time, "time", lambda: t)


def spoken_at(t, text):
    return f"{datetime.fromtimestamp(t):%Y-%m-%d %H:%M:%S},000 {text}\n"


def test_a_secret_is_in_neither_the_records_nor_the_index(history, paths):
    history.add((time.time(), "prompt", "shop", "Deploy with DB_PASSWORD=swordfish now."))
    assert [each.text for each in history.search(["deploy"], 5)] == ["Deploy with DB_PASSWORD=[hidden] now."]
    assert b"swordfish" not in on_disk(paths)


def test_one_jump_of_the_clock_erases_nothing(history, paths, monkeypatch):
    now = time.time()
    (paths.state / "spoken.log").write_text(spoken_at(now, "Walrus."))
    for t in (now + 400 * DAY_S, now + 400 * DAY_S + 3600, now + 60, now + 2 * DAY_S, now + 4 * DAY_S):
        set_clock(monkeypatch, t)
        history.add((t, "prompt", "other", "More."))
        assert len(history.recent(10, agent="shop")) == 5
    assert b"walrus" in on_disk(paths)


def test_what_has_expired_leaves_no_trace(paths, monkeypatch):
    history, now = History(paths, keep_days=30), time.time()
    history.add((now, "prompt", "shop", "Zebra " * 2000), (now + 20 * DAY_S, "prompt", "shop", "Walrus."))
    (paths.state / "spoken.log.1").write_text(spoken_at(now, "Zebra."))
    (paths.state / "spoken.log").write_text(spoken_at(now, "Zebra.") + spoken_at(now + 20 * DAY_S, "Walrus."))
    for days in (31, 32.1):
        set_clock(monkeypatch, now + days * DAY_S)
        kept = history.recent(5)
    assert [each.text for each in kept] == ["Walrus."]
    assert "Walrus." in (paths.state / "spoken.log").read_text()
    assert b"zebra" not in on_disk(paths)


@pytest.mark.parametrize("clear", [History.clear, lambda history: history.recent(1)])
def test_clearing_or_zero_days_leaves_no_trace(history, paths, clear):
    for name in ("spoken.log", "spoken.log.1", "history.db-journal", "history.db-wal"):
        (paths.state / name).write_text("Cache the avatars on disk.")
    clear(History(paths, keep_days=0))
    assert b"avatar" not in on_disk(paths)


def test_a_full_disk_is_not_taken_for_damage(history, monkeypatch):
    def connect(path, connect=sqlite3.connect):
        database = connect(path)
        database.execute("PRAGMA max_page_count = 1")  # SQLite's own way to be out of room
        return database

    monkeypatch.setattr(sqlite3, "connect", connect)
    with pytest.raises(OSError, match="No space left"):
        history.add((time.time(), "prompt", "shop", "Words. " * 10_000))
    assert len(history.recent(10)) == 5
