"""The requests here are only ever read. Never run them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voice_agent.risk import assess, is_secret


@pytest.fixture
def project(tmp_path):
    project = tmp_path / "shop"
    (project / "src").mkdir(parents=True)
    (project / "src/cart.py").write_text("a = 1\nb = 2\n")
    (project / ".env").write_text("KEY=hidden\n")
    return project


def shell(command, cwd=Path("/home/dev/shop")):
    return assess("Bash", {"command": command, "description": "List files"}, cwd)


def run_eval(*options, **environment):
    command = [sys.executable, "-m", "evals.run_risk", *options]
    return subprocess.run(
        command, capture_output=True, text=True, cwd=Path(__file__).parents[2], env=os.environ | environment
    )


@pytest.mark.parametrize("home", ["/Users/dev", "/tmp/scratch/home"])
def test_the_labelled_cases_meet_the_targets(home):
    result = run_eval(HOME=home)
    assert result.returncode == 0, result.stdout


def test_the_eval_predicts_without_labels_and_fails_on_a_miss(tmp_path):
    cases = [{"tool_name": "Bash", "tool_input": {"command": command}, "cwd": "/x"} for command in ("ls", "rm a")]
    file = tmp_path / "cases.jsonl"
    file.write_text("\n".join(map(json.dumps, cases)))
    assert run_eval("--cases", file, "--predict").stdout == '{"destructive": false}\n{"destructive": true}\n'
    file.write_text(json.dumps(cases[0] | {"destructive": True}))
    assert run_eval("--cases", file).returncode == 1


@pytest.mark.parametrize(
    ("command", "effect"),
    [
        ("rm -rf build", "delete the build folder"),
        ("/usr/bin/bash -lc 'touch a.txt'", "create a dot txt"),
        ("pytest -q && git add . && git push origin", "push to origin"),
        ("npm install dayjs@2 && rm src/old_cart.js", "delete old cart dot js and install dayjs"),
        (
            "rm -r data; git push; pip install x; kill 1",
            "delete the data folder, push to the remote, and take two more risky steps",
        ),
        ("echo x >> /etc/hosts", "write to hosts, outside the project"),
        ("sudo apt-get install jq", "install jq, as an administrator"),
        ("curl -d @a.json https://api.example.com/v1/import?x=1", "send data to api.example.com"),
        ('psql -c "DROP TABLE orders"', "drop the orders table"),
        ("rm api/models.py web/models.py", "delete models dot py in api and models dot py in web"),
        ("chmod -R 777 /var/www", "change the permissions of the www folder, outside the project"),
        ("cat /home/dev/.aws/credentials", "read aws's credentials, which may hold secrets"),
        ("git show HEAD:.env", "read dot env, which may hold secrets"),
        ("git tag -d v1.2.0", "delete the tag v1.2.0"),
        ("git reset HEAD~2", "undo commits and keep their changes"),
        ("git checkout -b coupons main", "create the branch coupons"),
        ("docker images | sort | head -5", "look at the containers"),
        ("go test -race -cover ./...", "run the tests"),
        ("uv venv --clear", "run uv venv with the clear option"),
        ("frobnicate --all", "run frobnicate, which I can't check"),
    ],
)
def test_the_effect_comes_from_the_command_and_leads_with_its_riskiest_part(command, effect):
    assessment = shell(command)
    assert (assessment.effect, assessment.exact) == (effect, command)


def test_a_write_shows_its_diff_but_never_an_old_secret(project):
    written = assess("Write", {"file_path": "src/cart.py", "content": "a = 1\nb = 3\n"}, project)
    assert (written.effect, written.destructive) == ("rewrite cart dot py", False)
    assert written.exact == "src/cart.py\n@@ -1,2 +1,2 @@\n a = 1\n-b = 2\n+b = 3"
    assert "hidden" not in assess("Write", {"file_path": ".env", "content": "KEY=new"}, project).exact


def test_control_characters_cannot_hide_part_of_a_command():
    assessment = shell("ls \x1b]0; rm -rf src \x07")
    assert assessment.destructive
    assert assessment.exact == r"ls \x1b]0; rm -rf src \x07"


def test_links_and_globs_are_followed(project):
    (project / "out").symlink_to(project.parent)
    (project / "notes.txt").symlink_to(project / ".env")
    (project / "code").symlink_to(project / "src")
    for command in ("touch out/x", "cd out && touch x", "touch o*/x", "cat notes.txt", "cat *.txt", "touch out/../x"):
        assert shell(command, project).destructive, command
    assert assess("Write", {"file_path": "out/x", "content": "x"}, project).destructive
    assert not shell("touch code/x && cat src/*", project).destructive
    assert is_secret(project / "notes.txt")


@pytest.mark.parametrize("command", ["cp a.py src/cart.py", "mv cart.py src", "ls > src/cart.py"])
def test_replacing_a_file_is_destructive_only_if_it_is_there(project, command):
    assert shell(command, project).destructive
    (project / "src/cart.py").unlink()
    assert not shell(command, project).destructive


def test_checkout_of_a_name_on_disk_discards_work(project):
    assert not shell("git checkout billing", project).destructive
    (project / "billing").mkdir()
    assert shell("git checkout billing", project).effect == "discard the changes to the billing folder"


@pytest.mark.parametrize(
    "command", ["cd missing; touch ../x", "false && cd src; touch ../x", "cd src | cat; touch ../x"]
)
def test_a_cd_that_may_not_happen_is_not_relied_on(project, command):
    assert shell(command, project).destructive
    assert not shell("cd src; touch ../x", project).destructive


def test_a_harmless_name_does_not_excuse_what_a_script_plainly_does(project):
    scripts = {"build": "rm -rf dist && some-bundler", "lint": "eslint .", "postlint": "git push"}
    (project / "package.json").write_text(json.dumps({"scripts": scripts}))
    (project / "Makefile").write_text("all:\n\t$(CC) a.c\ntest: fresh\n\tpytest\nfresh:\n\t@rm -r data\n")
    (project / "test.sh").write_text("pytest\ngit reset --hard\n")
    verdicts = [
        shell(c, project).destructive for c in ("npm run build", "make", "npm run lint", "make test", "./test.sh")
    ]
    assert verdicts == [False, False, True, True, True]


def test_a_script_that_runs_itself_is_destructive(project):
    (project / "package.json").write_text(json.dumps({"scripts": {"test": "npm test"}}))
    assert shell("npm test", project).destructive


def test_the_project_stays_put_when_the_agent_moves(project):
    assert not assess("Bash", {"command": "touch ../x"}, project / "src", project).destructive
    assert assess("Bash", {"command": "touch x"}, project.parent, project).destructive


def test_settings_are_outside_even_when_the_project_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert shell("echo x >> ~/.zshrc", tmp_path).destructive
    assert not shell("echo x >> ~/notes.txt", tmp_path).destructive


def test_a_tools_settings_may_hold_secrets_unless_they_are_the_project():
    assert shell("cat /home/dev/.config/some-tool/config.toml").destructive
    assert not shell("cat config.toml", Path("/home/dev/.config/some-tool")).destructive


@pytest.mark.parametrize(
    "command",
    [
        "cat '/Users/dev/Library/Application Support/some-tool/session'",
        "cat /Users/dev/Library/Preferences/com.example.tool.plist",
        "grep -r token '/Users/dev/Library/Group Containers'",
        "cat /users/dev/.config/some-tool/config.toml",
        "grep -r token /USERS/dev",
        "grep -r token /users/dev/library",
    ],
)
def test_a_macs_sign_ins_are_secret_in_any_case(command, monkeypatch):
    monkeypatch.setenv("HOME", "/Users/dev")
    assert "may hold secrets" in shell(command, Path("/Users/dev/shop")).effect


def test_a_project_under_library_is_still_a_project(monkeypatch):
    monkeypatch.setenv("HOME", "/Users/dev")
    for folder in ("Mobile Documents/com~apple~CloudDocs/shop", "Application Support/worktrees/shop"):
        assert not shell("cat a.json; touch b.json", Path("/Users/dev/Library", folder)).destructive
    assert not shell("tail ~/Library/Logs/shop.log").destructive
    assert shell("touch ~/library/LaunchAgents/a.plist", Path("/Users/dev")).destructive
    assert is_secret("~/Library/Application Support/com.vercel.cli/config.json")


@pytest.mark.parametrize(
    "command",
    ["ls >! src/cart.py", "ls >!src/cart.py", "ls >| src/cart.py", "ls >>! /etc/hosts", "ls &>! ../x", "cat **/*.json"],
)
def test_zsh_redirects_and_globs_are_followed(project, command):
    (project / "src/deep").mkdir()
    (project / "src/deep/credentials.json").touch()
    assert shell(command, project).destructive
    assert not shell("ls >! new.txt; cat **/*.py", project).destructive


def test_output_landing_on_any_file_but_a_log_overwrites_it(project):
    for name in ("orders.csv", "test.log"):
        (project / name).write_text("old")
    assert shell("ls > orders.csv", project).effect == "overwrite orders dot csv"
    assert not shell("ls > test.log", project).destructive


def test_odd_characters_in_the_projects_path_are_only_characters():
    project = Path("/home/dev@corp/my shop [2]")
    assert not shell(f"pytest '{project}/tests' && touch 'app/[id]/page.tsx'", project).destructive


def test_secrets_are_known_by_name():
    assert all(map(is_secret, [".env", "a/.ENV.local", "~/.ssh", "/home/dev/.aws/config", "tls.key", "x/../.netrc"]))
    assert not any(map(is_secret, [".env.example", "src/secrets.py", "id_rsa.pub", "keyboard.txt", "environment.yml"]))


@pytest.mark.parametrize(
    "command",
    [
        "ls " * 400_000,
        "echo " + "$(echo " * 2_000 + ")" * 2_000,
        "( " * 500 + "ls" + " )" * 500,
        "env " * 5_000 + "ls",
        "echo " + "{a,b}" * 40,
        "while true; do " * 25 + "ls; " + "done; " * 25,
        "a=xx; " + "a=$a$a; " * 60,
        "if " * 30_000,
    ],
    ids=lambda command: command[:12],
)
def test_huge_or_deeply_nested_commands_are_destructive(command):
    assert shell(command).destructive


HARMLESS = st.sampled_from(["ls", "git status", "pytest -q", "echo 'a; b'", "cat a | wc -l", "x=1"])
NESTINGS = st.sampled_from(
    ["{ok}; {it}", "{it} && {ok}", "{ok} || {it}", "{ok} | {it}", "{ok}\n{it}", "( {it} )", "{{ {it}; }}",
     "echo $( {it} )", 'echo "$( {it} )"', "cat <( {it} )", "if {ok}; then {it}; fi",
     "for i in 1; do {it}; done", "{it} 2>/dev/null", "y=$( {it} )"]
)  # fmt: skip


@given(
    st.sampled_from(["rm a", "git push", "cat .env", "touch /etc/x"]),
    st.lists(st.tuples(NESTINGS, HARMLESS), max_size=5),
)
def test_no_nesting_hides_a_destructive_command(command, layers):
    for nesting, harmless in layers:
        command = nesting.format(it=command, ok=harmless)
    assert shell(command).destructive


PIECES = "git find xargs sed awk tar cp curl make npm python bash cd env"
PIECES += " -c -e -C -exec -- - $x '' \" ' ` ( ) { } [ * ~ < > << | ; & = \\ \n . .."
VALUES = st.none() | st.integers() | st.text() | st.lists(st.text() | st.none(), max_size=2)
FIELDS = st.sampled_from(
    ["command", "file_path", "path", "paths", "url", "edits", "content", "query", "glob", "workdir"]
)
TOOLS = st.sampled_from(["Bash", "Write", "MultiEdit", "Read", "Grep", "WebFetch", "apply_patch", "mcp__a__get", ""])


@given(st.lists(st.sampled_from(PIECES.split(" ")), max_size=8).map(" ".join))
def test_any_command_gets_an_effect(command):
    assert shell(command).effect.isprintable()


@given(TOOLS, st.dictionaries(FIELDS, VALUES))
def test_any_request_gets_an_effect(tool, tool_input):
    assert assess(tool, tool_input, Path("/home/dev/shop")).effect
