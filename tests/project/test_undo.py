import json
import re

import pytest

from voice_agent.domain import events as ev
from voice_agent.domain.agents import AgentInfo, AgentState
from voice_agent.domain.failure import Failure
from voice_agent.project.undo import Snapshots

POEM = "".join(f"line {number}\n" for number in range(20))


@pytest.mark.parametrize(
    "script",
    [
        "mkdir -p new/deep; echo x > 'new/deep/a b*.txt'; echo y > ./-n",
        "rm poem.txt run.sh; rm -r src",
        "mv poem.txt verse.txt",
        "git mv src lib",
        "printf '\\0\\1\\2' >> logo.png",
        "chmod -x run.sh; chmod +x poem.txt",
        "echo three >> dos.txt",
        "rm poem.txt; ln -s run.sh poem.txt",
        "rm poem.txt; mkdir poem.txt; echo x > poem.txt/inner",
        "rm -r src; echo x > src",
        "echo more >> poem.txt; git commit -qam more",
        "mv src lib; ln -s lib src",
        "rm -r src; ln -s /tmp src",
    ],
)
async def test_undo_restores_every_byte_and_can_itself_be_undone(project, script):
    before = project.files()
    await project.turn(script)
    after, git_state = project.files(), project.git_state()
    assert after != before
    await project.undo()
    assert project.files() == before
    await project.snapshots.redo(project.agent)
    assert (project.files(), project.git_state()) == (after, git_state)


async def test_dirty_staged_stashed_and_private_work_from_before_the_turn_stays(project):
    project.sh("""echo stashed >> run.sh; git stash -q; echo staged >> poem.txt; git add poem.txt
        echo dirty >> poem.txt; echo mine > notes.txt; chmod 600 notes.txt""")
    before, git_state = project.files(), project.git_state()
    await project.turn("echo theirs > poem.txt; echo theirs > notes.txt")
    await project.undo()
    assert (project.files(), project.git_state()) == (before, git_state)


async def test_a_later_edit_to_the_same_file_is_kept(project):
    await project.turn("echo theirs >> poem.txt")
    poem = project.folder / "poem.txt"
    poem.write_text("mine\n" + poem.read_text())
    await project.undo()
    assert poem.read_text() == "mine\n" + POEM


@pytest.mark.parametrize(
    ("turn", "later"),
    [
        ("echo theirs >> poem.txt", "echo mine >> poem.txt"),
        ("echo theirs > new.txt", "echo mine >> new.txt"),
        ("printf x >> logo.png", "printf y >> logo.png"),
        ("rm poem.txt", "echo mine > poem.txt"),
        ("rm poem.txt", "mkdir poem.txt; echo mine > poem.txt/inner"),
        ("git rm -q poem.txt", "echo poem.txt >> .gitignore; echo mine > poem.txt"),
    ],
)
async def test_a_later_edit_that_collides_refuses_the_whole_undo(project, turn, later):
    await project.turn(f"{turn}; echo theirs >> run.sh")
    project.sh(later)
    before = project.files()
    with pytest.raises(Failure, match="I changed nothing"):
        await project.undo()
    assert project.files() == before


async def test_ignored_files_are_untouched_even_if_the_turn_stopped_ignoring_them(project):
    await project.turn("echo build/ > .gitignore; mkdir build; echo x > build/out; echo KEY=2 > .env")
    await project.undo()
    assert (project.folder / ".env").read_text() == "KEY=2\n"
    assert (project.folder / "build/out").exists()


@pytest.mark.parametrize("edits", ["", "poem.txt"])
@pytest.mark.parametrize("ending", [None, ev.AgentChanged("", AgentState.READY)])
async def test_what_the_person_edits_during_a_turn_stays(project, edits, ending):
    await project.begin()
    project.person("echo mine >> run.sh")
    project.tool("echo theirs >> poem.txt", edits)
    project.person("echo mine > notes.txt")
    expected = project.files()
    expected[project.folder / "poem.txt"] = POEM.encode(), (project.folder / "poem.txt").stat().st_mode
    await project.end(event=ending)
    assert re.search("Meanwhile 2 other files.*Someone added notes.*Someone edited run", await project.review())
    assert "I left notes dot txt and run dot sh" in await project.undo()
    assert project.files() == expected


async def test_a_file_that_the_person_edited_after_the_agent_in_one_turn_is_not_undone(project, monkeypatch):
    monkeypatch.setattr("voice_agent.project.undo.authorship.FORMAT_HOOK_S", 0)
    await project.begin()
    project.tool("echo theirs > new.txt", "new.txt")
    project.person("echo mine >> new.txt")
    await project.end()
    with pytest.raises(Failure, match="I changed nothing"):
        await project.undo()


async def test_an_undo_can_be_taken_back_after_a_later_turn(project):
    await project.turn("echo wanted > new.txt")
    await project.undo()
    await project.turn("echo later >> poem.txt")
    await project.snapshots.redo(project.agent)
    assert (project.folder / "new.txt").read_text() == "wanted\n"


async def test_a_version_that_git_has_discarded_refuses_the_undo(project):
    project.sh("echo staged >> poem.txt; git add poem.txt")
    await project.turn("echo theirs >> poem.txt; git add poem.txt")
    project.sh("git gc -q --prune=now")
    before = project.files()
    with pytest.raises(Failure, match="I changed nothing"):
        await project.undo()
    assert project.files() == before


async def test_a_new_file_beside_only_ignored_ones_is_undone(project):
    project.sh("mkdir -p web/build; touch web/build/out")
    before = project.files()
    await project.turn("echo x > web/app.py")
    await project.undo()
    assert project.files() == before


async def overlapping_turns(project, second_edits):
    await project.begin()
    await project.begin(project.second)
    project.tool("mv dos.txt moved.txt")
    project.tool("echo first >> moved.txt", "moved.txt")
    project.tool("echo first >> poem.txt", "poem.txt")
    project.tool(f"echo second >> {second_edits}", str(project.folder / second_edits), project.second)
    await project.end()
    await project.end(project.second)


async def test_undo_leaves_another_agents_work_in_the_same_repository(project):
    await overlapping_turns(project, "run.sh")
    await project.undo()
    assert (project.folder / "poem.txt").read_text() == POEM
    assert (project.folder / "dos.txt").read_bytes() == b"one\r\ntwo\r\n"
    assert "second" in (project.folder / "run.sh").read_text()


async def test_a_file_that_two_agents_edited_at_once_is_not_undone(project):
    await overlapping_turns(project, "poem.txt")
    for agent in (project.agent, project.second):
        with pytest.raises(Failure, match="another agent"):
            await project.snapshots.undo(agent)


async def test_an_interrupted_turn_can_be_undone_after_a_restart(project):
    await project.begin()
    project.tool("echo half >> poem.txt")
    with pytest.raises(Failure, match="still going on"):
        await project.undo()
    await project.end(event=ev.AgentChanged("", AgentState.READY))
    await Snapshots(project.paths).undo(project.agent)
    assert (project.folder / "poem.txt").read_text() == POEM


@pytest.mark.parametrize("ending", [None, ev.AgentChanged("", AgentState.READY)])
async def test_a_turn_that_was_not_watched_is_never_confused_with_the_one_before(project, ending):
    await project.turn("echo first >> poem.txt")
    project.person("true")
    project.tool("echo second >> run.sh")
    await project.end(event=ending)
    with pytest.raises(Failure, match="no snapshot"):
        await project.undo()


async def test_the_turn_of_an_agent_whose_tools_are_unknown_is_undone_only_as_a_whole(project):
    project.agent = AgentInfo("shell", "shell", "terminal", project.folder)
    await project.begin()
    project.sh("echo theirs >> poem.txt")
    await project.end()
    await project.end(event=ev.AgentChanged("", AgentState.READY))
    with pytest.raises(Failure, match=r"poem.*undo the whole turn"):
        await project.undo()
    await project.undo(whole=True)
    assert (project.folder / "poem.txt").read_text() == POEM


async def test_outside_a_repository_undo_is_not_available(tmp_path, paths):
    with pytest.raises(Failure, match="not available"):
        await Snapshots(paths).undo(AgentInfo("a", "a", "claude_code", tmp_path))


async def test_review_tells_the_riskiest_first(project):
    await project.turn("""echo Hello > README.md; rm run.sh; printf 'def refund(): pass\n' > src/app.py
        mkdir migrations; echo 'DROP TABLE orders;' > migrations/two.sql; mv poem.txt verse.txt""")
    review = await project.snapshots.review(project.agent)
    expected = [
        "changed 5 files",
        "deletes stored data",
        "It deleted run",
        "Gone: pay. New: refund.",
        "moved poem",
        "readme",
    ]
    assert [words for words in expected if words not in review] == []
    assert sorted(expected, key=review.index) == expected


async def test_old_snapshots_are_pruned(project, monkeypatch):
    monkeypatch.setattr("voice_agent.project.undo.turn_history.TURNS_KEPT", 2)
    sizes = []
    for number in range(6):
        await project.turn(f"echo {number} > counter.txt")
        sizes.append(len(list(project.paths.state.glob("snapshots-v1/*/objects/??/*"))))
    assert sizes[-1] == sizes[2]


async def test_the_turn_after_a_folder_became_a_link_can_be_undone(project):
    await project.turn("mv src lib; ln -s lib src")
    before = project.files()
    await project.turn("echo more >> src/app.py; echo more >> poem.txt")
    await project.undo(whole=True)
    assert project.files() == before


async def test_a_snapshot_that_failed_is_not_blamed_on_not_listening(project):
    await project.turn("echo first >> poem.txt")
    index = (project.folder / ".git/index").read_bytes()
    (project.folder / ".git/index").write_text("damaged")
    await project.begin()
    (project.folder / ".git/index").write_bytes(index)
    await project.end()
    with pytest.raises(Failure, match="git failed"):
        await project.undo()


@pytest.mark.parametrize(
    "script",
    ["rm -r private", "mv private public", "rm private/deep/key; echo x > private/deep/key", "rm private/tool"],
)
async def test_files_and_folders_come_back_with_their_modes(project, script):
    project.sh("""mkdir -p private/deep; echo k > private/deep/key; echo t > private/tool; echo s > private/shared
        chmod 600 private/deep/key; chmod 700 private private/tool; chmod 750 private/deep; chmod 664 private/shared""")

    def modes():
        return {path: path.stat().st_mode for path in project.folder.glob("p*/**/*")} | {
            path: path.stat().st_mode for path in project.folder.glob("p*")
        }

    before = modes()
    await project.turn(script)
    after = modes()
    await project.undo()
    assert modes() == before
    await project.snapshots.redo(project.agent)
    assert modes() == after


@pytest.mark.parametrize("undone", [False, True])
async def test_turns_stored_in_the_first_format_still_undo_and_redo(project, undone):
    await project.turn("rm run.sh")
    [file] = project.paths.state.glob("snapshots-v1/*/turns.json")
    [turn] = json.loads(file.read_text())["turns"]
    old = {key: turn[key] for key in ("agent", "t", "before", "after")} | {"others": 2, "shared": []}
    old |= {"superseded": False, "undone_by": [turn["after"], turn["before"]] if undone else None}
    file.write_text(json.dumps({"version": 1, "turns": [old]}))
    project.snapshots = Snapshots(project.paths)
    assert "2 other files" in await project.review()
    if undone:
        project.sh("git checkout -q run.sh")
        await project.snapshots.redo(project.agent)
        assert not (project.folder / "run.sh").exists()
    await project.undo()
    assert (project.folder / "run.sh").stat().st_mode & 0o777 == 0o755
