import sqlite3
import sys
from contextlib import closing

import pytest
from vybespk_relay.main import main
from vybespk_relay.settings import load_settings


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["vybespk-relay", *arguments])
        main()

    return run


def test_options_beat_the_environment_which_beats_the_file(tmp_path, monkeypatch):
    file = tmp_path / "relay.toml"
    file.write_text('port = 1\n[mail]\nport = 2\nusername = "relay"\n[models.claude-opus-5-5.price]\ninput = 4.1')
    for name, value in {"PORT": "3", "MAIL__PORT": "4", "MAIL__PASSWORD": "1234", "UPSTREAMS__JEV__KEY": "k"}.items():
        monkeypatch.setenv(f"VYBESPK_RELAY_{name}", value)
    settings = load_settings(file, {"port": 5})
    assert (settings.host, settings.port, settings.mail.port, settings.mail.username) == ("127.0.0.1", 5, 4, "relay")
    assert settings.mail.password.get_secret_value() == "1234"
    assert [name for name, upstream in settings.upstreams.items() if upstream.key] == ["jev"]
    price = settings.models["claude-opus-5-5"].price
    assert (str(price.input), price.output) == ("4.1", 20)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("[credit]\nmarkup = -1", "credit.markup is wrong"),
        ("[mail]\nhots = 'a'", "mail.hots is wrong"),
        ("[stripe]\nkey = 'sk_private'", "both key and webhook_secret"),
        ("[upstreams.jev]\nkey = 'sk_private é'", "upstreams.jev.key is wrong"),
        ("port =", "can't be read"),
        ("database_url = 'mysql://user:sk_private@host/name'", "must begin with"),
        ("database_url = 'sqlite:///missing/relay.db'", "No such file"),
    ],
)
def test_a_wrong_setting_is_named_without_its_value(command, tmp_path, text, complaint):
    (tmp_path / "relay.toml").write_text(text)
    with pytest.raises(SystemExit, match=complaint) as caught:
        command("--config", "relay.toml", "--port", "0")
    assert "sk_private" not in str(caught.value)


def test_an_audit_in_the_wrong_place_vouches_for_nothing(command, tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("VYBESPK_RELAY_DATABASE__URL", "postgresql://user:sk_private@/name")
    monkeypatch.setenv("VYBESPK_RELAY_MAIL__PORT", "2525")
    with pytest.raises(SystemExit, match=r"there is no database at relay\.db"):
        command("audit")
    assert not (tmp_path / "relay.db").exists()
    assert caplog.messages == ["VYBESPK_RELAY_DATABASE__URL is not a setting, so it is ignored."]


def test_a_database_from_a_newer_relay_is_refused(command, tmp_path):
    with closing(sqlite3.connect(tmp_path / "relay.db")) as database:
        database.executescript("CREATE TABLE alembic_version AS SELECT 'later' AS version_num")
    with pytest.raises(SystemExit, match="from a newer relay"):
        command("--port", "0")


def test_the_printed_defaults_are_a_working_file(command, tmp_path, capsys):
    command("defaults")
    (tmp_path / "relay.toml").write_text(capsys.readouterr().out)
    assert load_settings(tmp_path / "relay.toml", {}) == load_settings(None, {})
