import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import anthropic
import pytest

from voice_agent.storage.account import load_account

REQUEST = {"model": "claude-sonnet-5-5", "max_tokens": 1000, "messages": [{"role": "user", "content": "Why?"}]}
CLIENT_ALONE = """
import sys
sys.modules.update(dict.fromkeys(["vybespk_relay", "fastapi", "sqlalchemy", "alembic", "stripe", "uvicorn", "psycopg"]))
import voice_agent.account.sharing
from voice_agent.cli.main import main
main()
"""


def test_the_real_commands_sign_in_without_the_servers_libraries_and_stop_cleanly(around, tmp_path, paths):
    with around.relay_process(tmp_path, {}) as relay:
        assert relay.url.startswith("http://127.0.0.1:")
        command = [sys.executable, "-c", CLIENT_ALONE, "login", "--relay", relay.url, "--email", "a@example.com"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, env={"VYBESPK_HOME": str(paths.state)}, **pipes) as login:
            assert "code is on its way" in login.stdout.readline()
            output, _ = login.communicate(around.inbox.last_code() + "\n")
        assert login.returncode == 0
        assert "Credit: $2.00" in output

        around.upstream.hold()
        claude = anthropic.Anthropic(base_url=f"{relay.url}/anthropic", api_key=load_account(paths).token)
        with claude, claude.messages.stream(**REQUEST) as stream:
            next(stream.text_stream)
        relay.process.terminate()
        with pytest.raises(subprocess.TimeoutExpired):
            relay.process.wait(1)  # it still has that call to settle
        around.upstream.let_go()
        relay.process.wait()
    with closing(sqlite3.connect(tmp_path / "relay.db")) as database:
        assert database.execute("SELECT balance FROM pots").fetchall() == [(2 * 10**9 - 6_000_000,)]
    assert (tmp_path / "relay.db").stat().st_mode & 0o077 == 0
    audit = [Path(sys.executable).with_name("vybespk-relay"), "audit"]
    assert (
        subprocess.check_output(audit, cwd=tmp_path, env={}, text=True) == "The ledger adds up. Entries checked: 4.\n"
    )
