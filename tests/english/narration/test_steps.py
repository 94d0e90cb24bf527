import pytest

from voice_agent.english.narration.steps import describe_step


@pytest.mark.parametrize(
    ("command", "step"),
    [
        ("cd api && uv run pytest tests/unit -q 2>&1 | tail -5", "running the unit tests"),
        ("npm test > /tmp/out.log", "running the tests"),
        ("/bin/zsh -lc 'cargo build --release'", "building the project"),
        ("pip install httpx==0.27", "installing httpx"),
        ("git add -A && git commit -m 'Run the tests'", "committing"),
        ("git push --force origin", "force pushing to origin"),
        ("python scripts/backfill_orders.py --all", "running the backfill orders script"),
        ("echo 'unterminated", "running a complicated command"),
    ],
)
def test_a_command_is_told_by_its_main_act(command, step):
    assert describe_step("Bash", {"command": command, "description": "Tidy up"}) == step


@pytest.mark.parametrize(
    ("tool", "tool_input", "step"),
    [
        ("Edit", {"file_path": "/home/dev/shop/src/user_store.py"}, "editing user store dot py"),
        ("Read", {"file_path": "/home/dev/shop/web/Cart/index.tsx"}, "reading cart index"),
        ("apply_patch", {"command": "*** Begin Patch\n*** Update File: a/taxRates.ts\n"}, "editing tax rates dot ts"),
        ("Grep", {"pattern": "x"}, "searching the code"),
        ("Grep", {"pattern": "x", "path": "/home/dev/shop"}, "searching shop"),
        ("WebSearch", {"query": "x"}, "searching the web"),
        ("mcp__linear__list_issues", {}, "using linear's list issues tool"),
        ("Edit", {}, "using the edit tool"),
    ],
)
def test_other_tools(tool, tool_input, step):
    assert describe_step(tool, tool_input) == step
