"""Review names the changes that no snapshot holds."""

import os

import pytest

from voice_agent.domain.failure import Failure


@pytest.fixture
def project(project):
    project.sh("""printf 'data/\nnode_modules/\n__pycache__/\n*.log\n' >> .gitignore
        mkdir -p data/2024 node_modules/left-pad src/__pycache__ vendored; echo 1 > data/2024/orders.csv
        echo 1 > data/users.csv; echo 1 > node_modules/left-pad/index.js; truncate -s 60000000 film.mov
        cd vendored; git init -q; echo 1 > lib.c; git add .; git -c user.name=T -c user.email=t@example.com commit -qm 1
        cd ..; cp -R vendored engine; git add engine 2>/dev/null; sleep 0.02""")
    return project


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("rm -rf data .env", "dot env and the data folder were deleted"),
        ("echo KEY=2 > .env", "dot env changed"),
        ("echo 2 >> data/2024/orders.csv", "the data folder changed"),
        ("rm data/2024/orders.csv", "something in the data folder was deleted"),
        ("rm -r node_modules", "the node modules folder was deleted"),
        ("rm film.mov", "film.mov was deleted"),
        ("echo x >> film.mov", "film.mov changed"),
        ("truncate -s 60000000 dump.bin", "dump.bin was added"),
        ("echo 2 >> vendored/lib.c", "the vendored folder changed"),
        ("echo 2 >> engine/lib.c", "the engine folder changed"),
        ("rm -rf engine", "the engine folder was deleted"),
        ("chmod 600 poem.txt", "the permissions of poem dot txt changed"),
    ],
)
async def test_what_undo_cannot_restore_is_named(project, script, expected):
    await project.turn(script)
    review = await project.review()
    assert expected in review and "changed no files" not in review
    with pytest.raises(Failure, match=expected):
        await project.undo()


async def test_an_undo_says_what_it_could_not_bring_back(project):
    await project.turn("rm -r data poem.txt")
    assert "the data folder was deleted" in await project.snapshots.preview_undo(project.agent)
    assert "the data folder was deleted" in await project.undo()


async def test_caches_are_neither_searched_nor_named(project, monkeypatch):
    searched, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: searched.append(str(path)) or scandir(path))
    await project.turn("""touch src/__pycache__/a.pyc node_modules/left-pad/new.js server.log
        mkdir data/__pycache__; git -C engine status""")
    assert await project.review() == "That turn changed no files, not counting caches, logs and build output."
    assert [path for path in searched if "node_modules" in path] == []


async def test_a_folder_too_large_to_search_is_not_called_unchanged(project, monkeypatch):
    monkeypatch.setattr("voice_agent.project.undo.untracked.MOST_SEARCHED", 1, raising=False)
    await project.turn("echo 2 >> data/2024/orders.csv")
    review = await project.review()
    assert "could not check all of the data folder" in review and "changed no files" not in review


async def test_files_that_grow_huge_or_are_ignored_in_the_middle_of_a_turn_are_not_stored(project):
    await project.begin()
    project.person("echo 1 > dump.bin; mkdir dist; echo 1 > dist/app.js")
    await project.step()
    project.tool("truncate -s 60000000 dump.bin; echo dist/ >> .gitignore")
    await project.end()
    review = await project.review()
    assert review.startswith("That turn changed 1 file.") and review.endswith("undo, dump.bin was added.")
