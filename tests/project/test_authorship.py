"""Undo takes only what can be tied to the agent, and names the rest."""

import asyncio

import pytest

from voice_agent.domain.failure import Failure

PERSON = "echo mine >> poem.txt; echo mine > notes.txt; rm dos.txt"


@pytest.mark.parametrize(
    "command",
    [
        "sh run.sh; touch made.txt",
        "sh run.sh poem.txt notes.txt dos.txt > made.txt",
        "sh run.sh && touch . made.txt && git add .",
        "mkdir tmp; touch made.txt; cd tmp && rm -rf *",
        "find . -name '*.tmp' -delete; echo x > made.txt",
    ],
)
async def test_what_the_person_does_while_a_command_runs_is_named_and_left(project, command):
    before = project.files()
    await project.begin()
    project.tool(command, meanwhile=PERSON)
    await project.end()
    after = project.files()
    review = await project.review()
    assert review.startswith("That turn changed 1 file.")
    assert all(name in review for name in ("dos", "notes", "poem"))

    await project.undo()
    assert project.files() == {path: file for path, file in after.items() if path.name != "made.txt"}
    question = await project.snapshots.preview_undo(project.agent, whole=True)
    assert all(name in question for name in ("dos", "notes", "poem")) and "made" not in question
    await project.undo(whole=True)
    assert project.files() == before
    await project.snapshots.redo(project.agent)
    assert project.files() == after


async def test_the_question_names_what_goes_and_what_stays(project):
    await project.begin()
    project.person("rm dos.txt")
    project.tool("touch made.txt")
    await project.end()
    files = project.files()
    stays, _, goes = (await project.snapshots.preview_undo(project.agent)).partition("Undo")
    assert "dos" in stays and "made" in goes and "dos" not in goes
    assert project.files() == files


async def test_a_yes_is_not_for_files_that_the_question_did_not_name(project):
    await project.turn("touch made.txt")
    await project.snapshots.preview_undo(project.agent)
    await project.turn("touch later.txt")
    with pytest.raises(Failure, match="since I asked"):
        await project.undo()


@pytest.mark.parametrize("edits", ["", "poem.txt"])
@pytest.mark.parametrize("noticed_by", ["step", "timer"])
async def test_an_edit_from_before_the_agent_changed_the_same_file_stays(project, monkeypatch, edits, noticed_by):
    monkeypatch.setattr("voice_agent.project.undo.snapshots.SAMPLE_EVERY_S", 0.05, raising=False)
    monkeypatch.setattr("voice_agent.project.undo.snapshots.REST_PER_SAMPLE", 0, raising=False)
    await project.begin()
    project.person("echo mine >> poem.txt")
    mine = project.files()
    await (project.step() if noticed_by == "step" else asyncio.sleep(0.1))
    await project.snapshots.caught_up()
    project.tool("echo theirs >> poem.txt", edits)
    await project.end()
    assert "1 line added" in await project.review()
    await project.undo()
    assert project.files() == mine


async def test_changes_by_a_tool_that_we_cannot_follow_are_named(project):
    await project.begin()
    project.sh("echo generated > client.py")
    await project.end()
    review = await project.review()
    assert "client" in review and "changed no files" not in review
    with pytest.raises(Failure, match=r"client.*undo the whole turn"):
        await project.undo()


async def test_a_file_that_a_script_moved_and_the_agent_then_edited_is_not_lost(project):
    project.sh("echo 'mv poem.txt verse.txt' > run.sh")
    before = project.files()
    await project.begin()
    project.tool("sh run.sh")
    project.tool("echo more >> verse.txt", "verse.txt")
    await project.end()
    await project.undo()
    assert project.files() == before
