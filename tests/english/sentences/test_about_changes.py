"""Files that share a name must be told apart by ear."""

from voice_agent.english.sentences.about_changes import FileChange, describe_changes, undo_question
from voice_agent.risk import assess


def test_a_move_to_another_folder_names_the_folders():
    assert "moved a dot py in src to a dot py in lib." in describe_changes([FileChange("src/a.py", "lib/a.py", 0, 0)])
    assert "moved a dot py to b dot py." in describe_changes([FileChange("src/a.py", "src/b.py", 0, 0)])


def test_the_undo_question_tells_files_of_one_name_apart():
    question = undo_question(["a.py", "src/a.py", "src/b.py"], ["lib/a.py"])
    assert "a dot py in project, a dot py in src and b dot py" in question and "a dot py in lib, which" in question


def test_a_copy_over_a_file_of_the_same_name_says_which_is_lost(tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/a.py").write_text("mine")
    for command, source in (
        ("cp old/a.py src", "old"),
        ("cp old/a.py src/a.py", "old"),
        ("cp a.py src", "this folder"),
    ):
        effect = assess("Bash", {"command": command}, tmp_path, tmp_path).effect
        assert f"overwrite a dot py in src with a dot py in {source}" in effect
