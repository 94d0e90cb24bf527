"""Screens, requests and tool calls in our terms, with no agent running."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voice_agent.agents.drivers.acp.calls import tool_calls
from voice_agent.agents.drivers.claude_code.keyboard import pieces
from voice_agent.agents.drivers.claude_code.screen import input_box
from voice_agent.agents.drivers.codex.approvals import approval
from voice_agent.agents.drivers.codex.items import tool_runs
from voice_agent.agents.drivers.requests import permission

RULE = "─" * 40


@given(st.lists(st.sampled_from(["\n", "é", "🙂" * 300, "word " * 200])).map("".join))
def test_pastes_are_small_and_add_up_to_the_prompt(text):
    assert "".join(pieces(text)) == text + " "
    assert all(piece.count("\n") <= 1 and len(piece.encode("utf-16-le")) <= 2 * 790 for piece in pieces(text))


@pytest.mark.parametrize(
    ("row", "typed"),
    [
        ("\x1b[39m❯\xa0\x1b[7m", ""),
        ('❯\xa0\x1b[7mT\x1b[0;2m\x1b[39m\x1b[49mry "fix lint errors"', ""),
        ("❯\xa0\x1b[2mrun the tests", ""),
        ("❯\xa0half\x1b[7m", "half"),
        ("❯\xa0\x1b[7mh\x1b[0malf", "half"),
    ],
)
def test_a_suggestion_is_not_half_typed_text(row, typed):
    assert input_box(f"{RULE}\n{row}\n{RULE}\n  plan mode on").text == typed


def test_a_command_is_judged_where_it_runs(tmp_path):
    def asked(cwd, **more):
        params = {"command": "/bin/bash -lc 'touch a.txt'", "cwd": str(cwd), **more}
        return approval("item/commandExecution/requestApproval", params, None, tmp_path).request

    assert not asked(tmp_path).destructive
    assert asked("/etc").destructive
    assert asked(tmp_path, additionalPermissions={"network": {"enabled": True}}).destructive
    assert asked(tmp_path, networkApprovalContext={"host": "example.com"}).destructive


def test_a_move_edits_both_its_ends():
    change = {"path": "old.py", "kind": {"type": "update", "move_path": "new.py"}}
    runs = tool_runs({"type": "fileChange", "status": "completed", "changes": [change]})
    assert [run.path.name for run in runs] == ["old.py", "new.py"]


def test_what_cannot_be_seen_is_destructive(tmp_path):
    assert approval("item/fileChange/requestApproval", {"itemId": "missed"}, None, tmp_path).request.destructive
    for call in ({}, {"kind": "execute", "title": "ls"}, {"kind": "other", "title": "Read"}, {"kind": "edit"}):
        assert permission(tool_calls(call), tmp_path).destructive
    edits = {"kind": "edit", "locations": [{"path": "a.txt"}, {"path": "/etc/hosts"}]}
    assert permission(tool_calls(edits), tmp_path).destructive


def test_a_permission_carries_its_riskiest_call_and_all_acts(tmp_path):
    calls = [("Write", {"file_path": path, "content": "x"}) for path in ("a.txt", "/etc/hosts")]
    asked = permission(calls, tmp_path)
    assert (asked.tool, asked.arguments) == calls[1]
    assert asked.acts == permission(calls[:1], tmp_path).acts + permission(calls[1:], tmp_path).acts != ()
