"""What we say about the project."""

from pathlib import Path

NOT_A_REPOSITORY = "This folder is not a git repository."


def in_folder(folder: Path) -> str:
    return f"We're in {folder.name}, inside {folder.parent.name or 'the root folder'}."


def on_branch(branch: str) -> str:
    return f"We're on {branch}." if branch else "We're on no branch: HEAD is detached."
