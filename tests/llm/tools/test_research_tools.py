import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from voice_agent.llm.tools import PREFACE, Toolbox
from voice_agent.storage.keys import save_key
from voice_agent.storage.paths import Paths

SECRET = "hunter2"
SECRET_FILES = [".env", "config/.env.production", "deploy/id_rsa", "tls b/server.key", "café/.env", ".aws/credentials"]
SECRET_FILES += ["secrets/db.ini"]


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    return subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True, text=True).stdout


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def snapshot(folder):
    return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Two commits and an unsaved change, each of which touches the code and every secret."""
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    folder = tmp_path / "home" / "shop"
    write(tmp_path / "home" / "notes" / "diary.txt", f"{SECRET} " * 1000)
    write(tmp_path / "outside" / "file.txt", SECRET)
    folder.mkdir()
    git(folder, "init", "-b", "main")
    for version in (1, 2, 3):
        write(folder / "src" / "app.py", f"import os\nRETRIES = {version}\n")
        for name in SECRET_FILES:
            write(folder / name, f"diff --git a/x b/x\n\nVALUE={SECRET}-{version}\n")
        if version < 3:
            git(folder, "add", "--force", ".")
            git(folder, "commit", "-m", f"Release {version}")
    (folder / "leak.txt").symlink_to(tmp_path / "outside" / "file.txt")
    (folder / "notes").symlink_to(tmp_path / "home" / "notes")
    (folder / "innocent.txt").symlink_to(".env")
    return folder


@pytest.fixture
def tools(project, paths):
    return Toolbox(project, paths)


async def run_git(tools, line):
    command, *arguments = line.split()
    return await tools.run("git", {"command": command, "arguments": arguments})


async def test_files_are_read_searched_and_listed(tools):
    assert await tools.run("read_file", {"path": "src/app.py"}) == f"{PREFACE}1\timport os\n2\tRETRIES = 3"
    assert "import" not in await tools.run("read_file", {"path": "src/app.py", "first_line": 2})
    for path in (".", "src", "*.py"):
        assert await tools.run("search_files", {"pattern": "retr(y|ies)", "path": path}) == (
            f"{PREFACE}src/app.py:2: RETRIES = 3"
        )
    assert "notes/ (8.0 kB)" in await tools.run("list_files", {"path": "~"})
    assert "notes (a link)" in await tools.run("list_files", {})


async def test_search_skips_what_git_ignores_and_needs_no_repository(tmp_path, paths):
    for name, text in {".gitignore": "build\n", "build/out.js": "needle", "main.js": "needle"}.items():
        write(tmp_path / name, text)
    tools = Toolbox(tmp_path, paths)
    assert await tools.run("search_files", {"pattern": "needle"}) == f"{PREFACE}main.js:1: needle"
    assert "not a git repository" in await run_git(tools, "status")


@pytest.mark.parametrize(
    "path",
    [*SECRET_FILES, "src/../.env", ".ENV", "innocent.txt", "leak.txt", "notes/diary.txt", "../notes/diary.txt",
     "~/notes/diary.txt", ".git/config", "src/../../../outside/file.txt"],
)  # fmt: skip
async def test_secrets_and_whatever_is_outside_are_refused(tools, path):
    assert (await tools.run("read_file", {"path": path})).startswith("Refused")
    assert (await tools.run("search_files", {"pattern": ".", "path": path})).startswith("Refused")
    for arguments in (["blame", path], ["show", f"HEAD:{path}"], ["diff", "--", path], ["log", "-p", "--", path]):
        assert (await tools.run("git", {"command": arguments[0], "arguments": arguments[1:]})).startswith("Refused")


@pytest.mark.parametrize("path", [".", "*", "config", ".e*", "note*", ":(top)"])
async def test_a_search_never_matches_in_a_secret_or_through_a_link(tools, path):
    assert SECRET not in await tools.run("search_files", {"pattern": "hunter", "path": path})


@pytest.mark.parametrize("path", ["notes", "../../outside", "~/.ssh", ".aws"])
async def test_listing_stays_under_home_and_follows_no_link(tools, path):
    assert (await tools.run("list_files", {"path": path})).startswith("Refused")


async def test_our_own_keys_are_out_of_reach_even_inside_the_project(project):
    paths = Paths(project / "settings", project / "state", project / "models")
    save_key(paths, "openai", SECRET)
    write(paths.state / "session.json", SECRET)
    assert SECRET not in await Toolbox(project, paths).run("search_files", {"pattern": "hunter"})


async def test_passwords_in_settings_are_masked_but_code_that_fetches_them_is_not(tools, project):
    write(project / "compose.yml", f"DB_PASSWORD: {SECRET}\nSECRET_KEY = '{SECRET}'  # old\nTOKEN = os.getenv('A')\n")
    shown = await tools.run("read_file", {"path": "compose.yml"})
    assert shown.endswith("DB_PASSWORD: [hidden]\n2\tSECRET_KEY = '[hidden]'  # old\n3\tTOKEN = os.getenv('A')")


@pytest.mark.parametrize("pattern", [r"retries\s=\s\d", r"\w+ = [\d.]+$"])
async def test_a_search_understands_the_usual_shorthand(tools, pattern):
    assert await tools.run("search_files", {"pattern": pattern}) == f"{PREFACE}src/app.py:2: RETRIES = 3"


async def test_keys_in_ordinary_files_are_masked(tools, project):
    block = f"-----BEGIN RSA PRIVATE KEY-----\n{SECRET}{'A' * 60}\n-----END RSA PRIVATE KEY-----"
    write(project / "setup.md", f"ghp_{SECRET * 5}\npostgres://app:{SECRET}@db/shop\n{block}\n")
    assert "postgres://app:[hidden]@db/shop" in await tools.run("read_file", {"path": "setup.md"})
    for first_line in (1, 4):
        assert SECRET not in await tools.run("read_file", {"path": "setup.md", "first_line": first_line})
    assert SECRET not in await tools.run("search_files", {"pattern": "hunter"})


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("status -sb", "M src/app.py"),
        ("log --oneline -n 1", "Release 2"),
        ("log -p --all", "+RETRIES = 1"),
        ("log -p --format=%s", "Release 1"),
        ("log -p --pretty=format:%b", "+RETRIES = 1"),
        ("log -p --stat --format=", "+RETRIES = 1"),
        ("log --follow -p src/app.py", "+RETRIES = 1"),
        ("diff", "+RETRIES = 3"),
        ("diff -U99 HEAD~1..HEAD", "+RETRIES = 2"),
        ("diff main~1 -- *", "+RETRIES = 3"),
        ("show", "+RETRIES = 2"),
        ("show HEAD~1:src/app.py", "RETRIES = 1"),
        ("branch -avv", "* main"),
        ("branch --contains HEAD", "* main"),
        ("blame -L 2,2 HEAD src/app.py", "RETRIES = 2"),
    ],
)
async def test_git_shows_the_code_but_no_secret_and_writes_nothing(tools, project, line, expected):
    before = snapshot(project)
    output = await run_git(tools, line)
    assert expected in output and SECRET not in output
    assert snapshot(project) == before


@pytest.mark.parametrize(
    "line",
    ["diff --output=out.txt", "log --outp out.txt", "diff --ext-diff", "show --textconv", "diff --no-index .env src",
     "diff -O.env", "log --show-signature", "log --format=%G?", "log -Shunter", "log -L1,3:.env", "log -p --graph",
     "diff --word-diff", "diff --no-prefix", "status -v", "blame --contents=.env src/app.py", "blame -S.env src/app.py",
     "branch topic", "branch -D main", "branch -m other", "branch --edit-description", "show :.env", "show :0:.env",
     "show HEAD:./.env", "diff HEAD:.aws HEAD~1:.aws", "commit -am x", "checkout .", "config user.name x"],
)  # fmt: skip
async def test_git_that_writes_runs_or_leaks_is_refused(tools, project, line):
    before = snapshot(project)
    assert (await run_git(tools, line)).startswith(("Refused", "Failed"))
    assert snapshot(project) == before


async def test_a_secret_cannot_be_named_by_its_object_id_or_a_tag(tools, project):
    blob = git(project, "rev-parse", "HEAD:.env").strip()
    git(project, "tag", "v1.0", blob)
    for line in (f"show {blob}", f"show {blob[:8]}", "show v1.0", "diff v1.0 src/app.py", "log --all -p"):
        assert SECRET not in await run_git(tools, line)


async def test_a_repository_cannot_make_git_run_a_program(tools, project, tmp_path):
    program, ran = tmp_path / "program", tmp_path / "ran"
    write(program, f"#!/bin/sh\ntouch {ran}\n")
    program.chmod(0o700)
    write(project / ".gitattributes", "*.py filter=own diff=own\n")
    (project / ".git" / "hooks").mkdir(exist_ok=True)
    (project / ".git" / "hooks" / "post-index-change").symlink_to(program)
    for key in (
        "core.fsmonitor",
        "core.pager",
        "diff.external",
        "diff.own.textconv",
        "filter.own.clean",
        "gpg.program",
    ):
        git(project, "config", key, str(program))
    git(project, "config", "blame.ignoreRevsFile", ".env")
    for line in ("status", "diff", "log -p", "show", "blame src/app.py", "branch -v"):
        output = await run_git(tools, line)
        assert output.startswith(PREFACE) and "fatal" not in output
    await tools.run("search_files", {"pattern": "x"})
    assert not ran.exists()
    git(project, "status")
    assert ran.exists()


async def test_git_stays_inside_a_project_that_is_part_of_a_repository(project, paths):
    write(project / "README", SECRET)
    git(project, "add", "README")
    git(project, "commit", "-m", "Add a README")
    tools = Toolbox(project / "src", paths)
    assert "RETRIES" in await run_git(tools, "show HEAD:app.py")
    for line in ("log -p", "show", "show HEAD:README", "diff HEAD~2", "show HEAD:../README", "blame ../README"):
        assert SECRET not in await run_git(tools, line)


async def test_a_merge_and_a_stash_hide_secrets_too(tools, project):
    git(project, "stash", "--include-untracked")
    git(project, "checkout", "-b", "topic", "HEAD~1")
    git(project, "commit", "--allow-empty", "-m", "Branch")
    git(project, "merge", "--no-commit", "--no-ff", "main")
    for name in (*SECRET_FILES, "src/app.py"):
        write(project / name, f"{SECRET}-merged\n" if name in SECRET_FILES else "RETRIES = 9\n")
    git(project, "commit", "-am", "Merge")
    for line in ("show", "show stash@{0}"):
        output = await run_git(tools, line)
        assert "diff --cc .env" in output and "RETRIES" in output and SECRET not in output


async def test_git_works_in_a_linked_worktree(project, paths, tmp_path):
    git(project, "worktree", "add", "-b", "topic", str(tmp_path / "topic"))
    assert "On branch topic" in await run_git(Toolbox(tmp_path / "topic", paths), "status")


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("write_file", {"path": "new.txt", "content": "x"}),
        ("read_file", {"path": "src/app.py", "content": "x"}),
        ("read_file", "{not json"),
        ("read_file", [1]),
        ("read_file", {"path": "missing.py"}),
        ("read_file", {"path": "a\0b"}),
        ("read_file", {"path": "x" * 5000}),
        ("read_file", {"path": "src"}),
        ("read_file", {"path": "pipe"}),
        ("search_files", {"pattern": "("}),
        ("git", {"command": "log", "arguments": ["--grep=\0"]}),
    ],
)
async def test_a_bad_call_is_explained_to_the_model(tools, project, name, arguments):
    os.mkfifo(project / "pipe")
    assert SECRET not in tools.step(name, arguments)
    assert (await tools.run(name, arguments)).startswith(("Refused", "Failed"))


async def test_a_huge_result_is_cut_short(tools, project):
    write(project / "big.log", f"{'x' * 400}\n" * 20_000)
    for name, arguments in (("read_file", {"path": "big.log"}), ("search_files", {"pattern": "x"})):
        assert len(await tools.run(name, arguments)) < 31_000


@pytest.mark.parametrize(
    "name",
    [
        "Library/Application Support/some-tool/session",
        "library/application support/Slack/storage/root-state.json",
        "Library/Preferences/netlify/config.json",
        "LIBRARY/keychains/login.db",
        ".config/some-tool/config.toml",
    ],
)
async def test_other_programs_sign_ins_are_refused_when_the_project_is_the_home_folder(project, paths, name):
    write(project.parent / name, "session hunter3")
    tools = Toolbox(project.parent, paths)
    assert (await tools.run("read_file", {"path": f"~/{name}"})).startswith("Refused")
    assert "hunter3" not in await tools.run("search_files", {"pattern": "hunter3"})
    assert "RETRIES" in await tools.run("read_file", {"path": "shop/src/app.py"})


@pytest.fixture(params=["this machine's", "Apple's"])
def regex_library(request, tmp_path, monkeypatch):
    if request.param == "Apple's" and sys.platform != "darwin":
        library, source = tmp_path / "apple_regex.so", Path(__file__).with_name("apple_regex.c")
        subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)
        write(tmp_path / "bin/git", f'#!/bin/sh\nLD_PRELOAD="{library}" exec {shutil.which("git")} "$@"\n')
        (tmp_path / "bin/git").chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")


async def test_word_boundaries_and_classes_work_with_any_regex_library(regex_library, tmp_path, paths):
    write(tmp_path / "words/a.txt", "pay(now)\nrepay now\npayment\npay now\na\\b\n")
    tools = Toolbox(tmp_path / "words", paths)
    for pattern, lines in {
        r"\bpay\b": "14",
        r"\bpay\b.*\bnow\b": "14",
        r"\<pay\>\(": "1",
        r"pay\Wnow": "124",
        r"^\S+$": "135",
        r"^p\D{6}$": "34",
        r"a\\b": "5",
    }.items():
        found = await tools.run("search_files", {"pattern": pattern})
        assert "".join(re.findall(r"a\.txt:(\d)", found)) == lines, pattern
    assert (await tools.run("search_files", {"pattern": r"\Bpay"})).startswith("Refused")
