import re
import tomllib
from pathlib import Path

import pytest

import voice_agent
from voice_agent.domain.failure import Failure
from voice_agent.storage.settings import DEFAULTS_TEXT, default_settings, load_settings, save_setting

PACKAGE = Path(voice_agent.__file__).parent
SETTINGS = [(name, key) for name, table in tomllib.loads(DEFAULTS_TEXT).items() if name != "version" for key in table]


@pytest.mark.parametrize(
    "saved",
    [
        b'[agent]\nname = "codex"\n[pauses]\nprogress_s = 30\n',
        b'\xef\xbb\xbf[agent]\r\nname = "codex"\r\n[pauses]\r\nprogress_s = 30.0',
        b"agent.name = 'codex'  # mine\npauses = { progress_s = 30 }\n",
    ],
)
def test_settings_load_and_save_however_they_were_written(paths, saved):
    paths.settings_file.write_bytes(saved)
    expected = default_settings(agent={"name": "codex"}, pauses={"progress_s": 30})
    assert load_settings(paths.settings_file) == expected
    save_setting(paths.settings_file, "pauses", "filler_s", 1.0)
    save_setting(paths.settings_file, "tts", "rate", 1.5)
    assert load_settings(paths.settings_file) == expected.changed("pauses", "filler_s", 1).changed("tts", "rate", 1.5)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('[agent]\nname = "claud"', ["[agent] name", "'claud'", "'claude_code', 'codex', 'terminal' or 'acp'"]),
        ("[pauses]\nbreath = 1", ["[pauses] breath", "breath_gap_s"]),
        ("[pauses]\nbreath_gap_s = -1", ["[pauses] breath_gap_s", "0.1"]),
        ("[pauses]\nbreath_gap_s = nan", ["[pauses] breath_gap_s"]),
        ("[pause]\nx = 1", ["pause is not a setting", "pauses"]),
        ("rate = 2", ["It belongs under [tts]"]),
        ("agent = 'codex'", ["agent", "section"]),
        ("version = 2", ["version"]),
        ("[agent\n", ["line 1"]),
    ],
)
def test_a_broken_setting_names_the_file_the_key_and_what_is_allowed(paths, text, named):
    paths.settings_file.write_text(text)
    with pytest.raises(Failure) as failure:
        load_settings(paths.settings_file)
    assert [words for words in (str(paths.settings_file), *named) if words not in str(failure.value)] == []


def test_saving_keeps_comments_and_links_and_refuses_a_bad_value(paths, tmp_path):
    dotfile = tmp_path / "dotfile.toml"
    dotfile.write_text("# My settings\n[tts]\nrate = 1.2  # a bit quick\n")
    paths.settings_file.symlink_to(dotfile)
    save_setting(paths.settings_file, "tts", "rate", 1.4)
    with pytest.raises(Failure):
        save_setting(paths.settings_file, "tts", "rate", 40)
    assert dotfile.read_text() == "# My settings\n[tts]\nrate = 1.4  # a bit quick\n"


def test_every_setting_is_explained_documented_and_used():
    page = (PACKAGE.parent / "docs/settings.md").read_text()
    source = "".join(file.read_text() for file in PACKAGE.rglob("*.py") if file != PACKAGE / "domain/settings.py")
    for section, key in SETTINGS:
        assert re.search(rf"^# .+\n{key} = ", DEFAULTS_TEXT, re.M), key
        assert f"`{key}`" in page.partition(f"## [{section}]")[2].partition("\n## ")[0], key
        assert re.search(rf"\.{key}\b", source), key
