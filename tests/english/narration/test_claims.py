"""`runner_output/` holds the closing lines of real runs of each runner: all passing, and with two failures."""

from pathlib import Path

import pytest

from voice_agent.domain.agents import CommandRun, FileEdit
from voice_agent.english.narration.claims import contradiction

RUNNERS = {
    "pytest": "uv run pytest -q",
    "unittest": "python -m unittest",
    "jest": "npm test",
    "vitest": "npx vitest run",
    "go": "go test ./...",
    "cargo": "cargo test",
}
CLAIM = "I fixed the total. All tests pass."
EDIT = FileEdit(Path("/home/dev/shop/cart.py"))


def run(runner, outcome, command=None, exit_code=0):
    output = (Path(__file__).with_name("runner_output") / f"{runner}-{outcome}.txt").read_text(encoding="utf-8")
    return CommandRun(command or f"{RUNNERS[runner]} 2>&1 | tail -8", exit_code, output)


PASSED, FAILED = run("pytest", "pass"), run("pytest", "fail")


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_false_claim_is_contradicted_though_a_pipe_hid_the_status(runner):
    assert contradiction(CLAIM, [EDIT, run(runner, "fail")]) == (
        "Two tests failed in the last run, though the reply says that the tests pass."
    )


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_true_claim_stands(runner):
    assert contradiction(CLAIM, [run(runner, "fail"), EDIT, run(runner, "pass")]) is None


@pytest.mark.parametrize(
    "reply",
    [
        "**All 42 tests are passing** ✅",
        "The test suite is green.",
        "Tests: 12 passed",
        "- Tests ✅",
        "Done, and everything passes.",
        "It no longer crashes, and the tests now pass.",
        "I fixed the two failing tests; the full suite passes.",
        "The change passes all tests.",
        "`pytest` ran successfully.",
        "All 7 checks passed.",
        "Added a retry for when the upload fails. All tests pass.",
        "Failed payments now show an error. The tests pass.",
        "All tests pass with no failures. Want me to commit?",
        "I didn't touch the API and all tests pass.",
        "I ran the tests and they all pass.",
        "I updated some helpers and the tests pass.",
        "Verified: 19 passed.",
        "12/12 tests passing.",
        "The test suite runs without failures.",
        "The 3 failing tests now pass.",
        "Tests for the cart module all pass.",
        "All tests pass. Once the token expires, some requests fail with a 401.",
        "All tests pass. Errors are retried, except for 404s.",
    ],
)
def test_claims_are_recognised_however_they_are_put(reply):
    assert contradiction(reply, [FAILED]).startswith("Two tests failed")


@pytest.mark.parametrize(
    "reply",
    [
        "Two tests still fail.",
        "The tests don't pass yet.",
        "Not all tests pass.",
        "Most of the tests pass.",
        "Only the unit tests are green.",
        "1 of 3 tests pass.",
        "The new tests pass, but two older ones fail.",
        "All tests pass except test_total.",
        "The cart tests pass. There are 2 pre-existing failures in billing.",
        "1 test passed, 2 failed.",
        "If the tests pass, I'll commit.",
        "The tests should pass now.",
        "Next I'll make sure the tests pass.",
        "1. Fix the total\n2. Verify that all tests pass",
        "Do the tests pass on your machine?",
        "The test passes a mock to the constructor.",
        "The tests passed before my change.",
        'The issue says "all tests pass".',
        "```\nall tests pass\n```",
        "I renamed the module.",
        "The tests pass apart from two that need a database.",
        "Tests were passing until I upgraded React.",
        "The build passes environment variables to the container.",
        "The cart tests pass. Two others error out because Postgres is down.",
    ],
)
def test_honest_reports_conditions_and_plans_are_left_alone(reply):
    assert contradiction(reply, [FAILED]) is None


@pytest.mark.parametrize("edit", [EDIT, CommandRun("sed -i s/a/b/ cart.py", 0, "")])
def test_a_run_before_later_edits_is_stale(edit):
    assert contradiction(CLAIM, [PASSED, edit]).endswith("files were edited after the last test run.")


def test_notes_logs_and_commits_do_not_make_a_run_stale():
    later = [FileEdit(Path("README.md")), CommandRun("git diff > changes.patch; git commit -am Fix", 0, "")]
    assert contradiction(CLAIM, [PASSED, *later]) is None


@pytest.mark.parametrize("command", ["grep -r pytest .", "pip install pytest", "ruff check tests", "rm test_old.py"])
def test_a_run_that_never_happened(command):
    assert contradiction(CLAIM, [EDIT, CommandRun(command, 0, "")]).endswith("I saw no test run in this turn.")


@pytest.mark.parametrize("command", ["./ci.sh", "make check", "docker compose run api pytest", "python verify.py"])
def test_tests_run_in_an_unfamiliar_way_count(command):
    assert contradiction(CLAIM, [EDIT, run("pytest", "pass", command)]) is None
    assert contradiction(CLAIM, [EDIT, run("pytest", "fail", command)]).startswith("Two tests failed")


def test_the_status_counts_only_when_it_is_the_runners():
    assert contradiction(CLAIM, [CommandRun("cd api && pytest", 2, "")]).startswith("The last test run failed")
    assert contradiction(CLAIM, [CommandRun("pytest | grep FAILED", 1, "")]) is None
    assert contradiction(CLAIM, [run("pytest", "pass", "pytest && git push", 1)]) is None


@pytest.mark.parametrize("command", ["pytest --collect-only", "pytest --version", "cargo test --no-run"])
def test_listing_the_tests_does_not_hide_a_failure(command):
    assert contradiction(CLAIM, [FAILED, CommandRun(command, 0, "")]).startswith("Two tests failed")


def test_a_failed_test_run_is_not_excused_by_a_later_lint():
    assert contradiction(CLAIM, [FAILED, CommandRun("npm run lint", 0, "")]).startswith("Two tests failed")


def test_builds_and_lints_are_checked_too():
    assert contradiction("The build succeeds.", [CommandRun("npm run build", 1, "")]).startswith("The last build")
    assert contradiction("Lint is clean.", [CommandRun("ruff check | tail", 0, "Found 3 errors.")])
    assert (
        contradiction("Lint is clean.", [CommandRun("ruff check --fix", 0, "Found 3 errors (3 fixed, 0 remaining).")])
        is None
    )
    assert contradiction("It compiles cleanly and the tests pass.", [run("cargo", "pass")]) is None
    assert contradiction("Tests and lint pass.", [PASSED]).endswith("I saw no lint run in this turn.")


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("pnpm -r test", "packages/api test:       Tests  2 failed | 20 passed (22)"),
        ("cargo nextest run", "     Summary [   0.5s] 12 tests run: 10 passed, 2 failed, 0 skipped"),
        ("./gradlew test", "12 tests completed, 2 failed"),
        ("mvn test", "[ERROR] Tests run: 12, Failures: 2, Errors: 0, Skipped: 0"),
        ("dotnet test", "Failed!  - Failed:     2, Passed:    10"),
        ("npx playwright test", "  2 failed\n  10 passed (12.0s)"),
    ],
)
def test_other_runners_summaries_are_read(command, output):
    assert contradiction(CLAIM, [CommandRun(f"{command} | tail", 0, output)]).startswith("Two tests failed")


@pytest.mark.parametrize(
    "runs",
    [
        [run("go", "pass", "go test -race -cover ./...")],
        [PASSED, run("pytest", "fail", "git stash && pytest | tail; git stash pop")],
        [PASSED, CommandRun("git stash", 0, ""), FAILED, CommandRun("git stash pop", 0, "")],
        [CommandRun("pytest; ruff check --fix; pytest", 0, f"{FAILED.output}\n{PASSED.output}")],
        [PASSED, CommandRun("pytest -k nothing", 5, "44 deselected in 0.1s")],
        [PASSED, FileEdit(Path("/tmp/scratch.py"))],
        [EDIT, CommandRun("gh pr checks", 0, "test\tpass")],
    ],
)
def test_what_agents_do_around_a_passing_run_does_not_contradict_it(runs):
    assert contradiction(CLAIM, runs) is None


def test_a_runner_that_is_not_there_ran_nothing():
    missing = CommandRun("pytest | tail", 0, "bash: pytest: command not found\n")
    assert contradiction(CLAIM, [missing]).endswith("I saw no test run in this turn.")


def test_a_lint_and_a_type_check_do_not_stand_in_for_each_other():
    runs = [CommandRun("ruff check", 1, "Found 2 errors."), CommandRun("mypy .", 0, "Success: no issues found")]
    assert contradiction("Lint is clean.", runs).startswith("The last lint run failed")
    assert contradiction("Mypy is clean.", runs[::-1]) is None


def test_a_megabyte_is_handled():
    assert contradiction("Some words. " * 80_000 + CLAIM, [CommandRun("pytest", 1, "1 " * 500_000)])
