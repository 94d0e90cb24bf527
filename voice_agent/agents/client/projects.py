"""Finding a project's folder from its spoken name."""

import contextlib
import json
from collections.abc import Sequence
from pathlib import Path

from voice_agent.domain.failure import Failure
from voice_agent.english.sentences import about_launching
from voice_agent.storage.paths import Paths, write_private
from voice_agent.text.names import best_matches

PROJECT_DEPTH = 2
FIRST_PROJECT = "first_project.json"


def note_project(paths: Paths, folder: Path) -> None:
    """With no `project_roots` in the settings, projects are looked for beside the first one."""
    if not (paths.state / FIRST_PROJECT).exists():
        write_private(paths.state / FIRST_PROJECT, json.dumps({"version": 1, "folder": str(folder)}))


def find_project(spoken: str, paths: Paths, configured_roots: Sequence[str]) -> Path:
    level = roots = [Path(root).expanduser().resolve() for root in configured_roots] or _default_roots(paths)
    for _ in range(PROJECT_DEPTH):
        inside = [child for parent in level for child in _subfolders(parent)]
        level = [child for child in inside if any(child.resolve().is_relative_to(root) for root in roots)]
        names = best_matches(spoken, sorted({each.name for each in [*level, *roots]}))
        match sorted({each.resolve() for each in level if each.name in names}) or [r for r in roots if r.name in names]:
            case [project]:
                return project
            case [_, *_] as found:
                projects = " or ".join(f"{each.name} in {each.parent.name}" for each in found[:3])
                raise Failure(about_launching.SEVERAL_PROJECTS.format(projects=projects))
        level = [each for each in level if not (each / ".git").exists()]  # a repository's subfolders are not projects
    raise Failure(about_launching.NO_SUCH_PROJECT.format(spoken=spoken, roots=" or ".join(root.name for root in roots)))


def _default_roots(paths: Paths) -> list[Path]:
    with contextlib.suppress(FileNotFoundError):
        parent = Path(json.loads((paths.state / FIRST_PROJECT).read_bytes())["folder"]).parent
        if not Path.home().resolve().is_relative_to(parent):
            return [parent]
    raise Failure(about_launching.NO_PROJECT_ROOTS)


def _subfolders(folder: Path) -> list[Path]:
    with contextlib.suppress(OSError):
        return [child for child in folder.iterdir() if not child.name.startswith(".") and child.is_dir()]
    return []
