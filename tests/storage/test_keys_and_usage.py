import json
import subprocess
import sys
import time
import traceback

import pytest

from voice_agent.domain.failure import Failure
from voice_agent.storage.keys import Key, keys_file, load_key, save_key
from voice_agent.storage.usage import ModelCall, Tokens, Usage, cost_usd

DAY_S = 86_400


def call(cost, days_ago=0, model="claude-haiku-5-5"):
    return ModelCall("anthropic", model, "tidy", Tokens(100, 20), cost, time.time() - days_ago * DAY_S)


def vybespk(*arguments):
    return subprocess.run([sys.executable, "-m", "voice_agent", *arguments], capture_output=True, text=True)


def test_saved_keys_are_private_and_the_environment_comes_first(paths, monkeypatch):
    assert load_key(paths, "jev") is None
    save_key(paths, "jev", " from-file\n")
    save_key(paths, "openai", "another")
    assert keys_file(paths).stat().st_mode & 0o777 == 0o600
    assert load_key(paths, "jev") == Key("from-file", str(keys_file(paths)), "https://api.typesafe.ai")
    for variable in ("TYPESAFE_API_KEY", "JEV_API_KEY"):
        monkeypatch.setenv(variable, variable.lower())
        assert load_key(paths, "jev") == Key(variable.lower(), variable, "https://api.typesafe.ai")
    assert "another" not in repr(load_key(paths, "openai"))


def test_a_key_file_that_others_can_read_is_made_private(paths):
    save_key(paths, "openai", "key")
    keys_file(paths).chmod(0o644)
    load_key(paths, "openai")
    assert keys_file(paths).stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (b'{"version": 1, "keys": {"openai": "hunter2', "damaged"),
        (b"\xff hunter2", "damaged"),
        (b'["hunter2"]', "damaged"),
        (b'{"version": 1, "keys": {"openai": ["hunter2"]}}', "damaged"),
        (b'{"version": 2, "secrets": "hunter2"}', "newer"),
        (b'{"version": 1, "keys": {"openai": "hunter2\\nHost: x"}}', "unusual characters"),
    ],
)
def test_a_bad_key_file_is_explained_without_quoting_it(paths, content, problem):
    keys_file(paths).write_bytes(content)
    with pytest.raises(Failure, match=problem) as caught:
        load_key(paths, "openai")
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))
    assert keys_file(paths).read_bytes() == content


@pytest.mark.parametrize(
    ("model", "tokens", "dollars"),
    [
        ("claude-sonnet-5-5", Tokens(1000, 100, cache_read=10_000, cache_write=2000, searches=2), 0.029),
        ("claude-haiku-5-5", Tokens(100_000), 0.01),
        ("claude-haiku-5-5", Tokens(200_000), 0.1),
        ("claude-haiku-4-5-20251001", Tokens(1000, 1000), 0.006),
        ("us.anthropic.claude-haiku-4-5-20251001-v1:0", Tokens(200_000), 0.2),
        ("claude-opus-4-1", Tokens(1000), 0.015),
        ("claude-opus-5-5[1m]", Tokens(1000), 0.004),
        ("gpt-5.6-luna", Tokens(1000), 0.0002),
        ("gpt-5.5-pro", Tokens(1000), 0.03),
        ("gpt-6.1-sol", Tokens(1000, searches=1), 0.012),
        ("gpt-6.2-sol", Tokens(0, 1000), 0.01),
        ("jev-1.14.0", Tokens(1_000_000, 50), 0.042),
        ("unheard-of", Tokens(1000), 0.01),
    ],
)
def test_cost_follows_the_price_list(model, tokens, dollars):
    assert cost_usd(model, tokens) == pytest.approx(dollars)


def test_the_cap_counts_today_from_every_writer(paths):
    ours, theirs = Usage(paths), Usage(paths)
    theirs.record(call(50, days_ago=2))
    ours.record(call(3))
    ours.check_cap(5)
    theirs.record(call(2))
    with pytest.raises(Failure, match=r"\$5"):
        ours.check_cap(5)
    assert [len(ours.calls(days)) for days in (1, 4, 10**9)] == [2, 3, 3]


def test_a_torn_record_spoils_no_other(paths):
    usage = Usage(paths)
    usage.record(call(1))
    [file] = (paths.state / "usage").iterdir()
    file.write_bytes(file.read_bytes() + b'\n{"provider": "anth')
    usage.record(call(2))
    assert usage.today_usd() == 3
    assert file.stat().st_mode & 0o777 == 0o600


def test_usage_lists_each_call_and_the_total(paths):
    assert "No calls today." in vybespk("usage").stdout
    Usage(paths).record(call(0.25, model="odd\x1b[2Jname"))
    Usage(paths).record(call(1, days_ago=3))
    shown = vybespk("usage", "7").stdout
    assert "oddname" in shown and "2 calls in the last 7 days, costing $1.2500." in shown
    assert "$0.25 of today's $5.00 cap" in shown
    assert [each["cost_usd"] for each in json.loads(vybespk("usage", "--json").stdout)] == [0.25]
    assert vybespk("usage", "0").returncode == 2
