import time
from datetime import datetime, timedelta

import pytest

from voice_agent.domain.failure import Failure
from voice_agent.runtime.recall import recall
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
