"""Running git where its configuration cannot start a program and nothing that it writes is kept.

Even `git status` runs whatever a repository's settings name as a filter, a file monitor or a hook, and rewrites the
index. So git is given a scratch repository that borrows the real one's objects and refs, has a copy of its index, and
takes over only settings that are known to be harmless.
"""

import asyncio
import json
import os
import re
import shutil
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from voice_agent.llm.tools.access import AccessDenied
from voice_agent.system.git import GitRunner, without_git_variables

_BORROWED = ("objects", "refs", "packed-refs", "reftable", "logs", "shallow", "info/exclude")
_HARMLESS = re.compile(
    r"core\.(?:repositoryformatversion|filemode|symlinks|ignorecase|precomposeunicode|autocrlf|eol|excludesfile)"
    r"|extensions\.(?:objectformat|refstorage)|branch\..+\.(?:remote|merge)|remote\..+\.fetch"
)
_OWN_SETTINGS = "[core]\nquotepath = false\n[diff]\nignoresubmodules = all\n"


def without_repository(folder: Path) -> GitRunner:
    return GitRunner(folder, _isolated(os.devnull))


@asynccontextmanager
async def read_only_repository(project: Path) -> AsyncIterator[tuple[GitRunner, bool]]:
    """With whether the project is only a subfolder of the repository."""
    # These two commands read the real settings, and act on none of them.
    real = GitRunner(project, without_git_variables())
    found, locations = await real.read("rev-parse", "--show-toplevel", "--absolute-git-dir", "--git-common-dir")
    if not found or len(locations.splitlines()) != 3:
        raise AccessDenied("the project is not a git repository.")
    work_tree, own, common = (project / location for location in locations.splitlines())
    if not (work_tree.exists() and any(map(work_tree.samefile, (project, *project.parents)))):
        raise AccessDenied("this repository's files are outside the project.")
    _, settings = await real.read("config", "--list", "--null")
    with tempfile.TemporaryDirectory(prefix="vybespk-git-", ignore_cleanup_errors=True) as scratch:
        await asyncio.to_thread(_populate, Path(scratch), own, common, settings)
        environment = _isolated(scratch) | {"GIT_WORK_TREE": str(work_tree)}
        yield GitRunner(project, environment), not work_tree.samefile(project)


def _isolated(git_folder: str) -> dict[str, str]:
    inherited = {name: os.environ[name] for name in ("PATH", "HOME", "TZ", "DEVELOPER_DIR") if name in os.environ}
    unconfigured = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_OPTIONAL_LOCKS": "0"}
    return inherited | unconfigured | {"GIT_DIR": git_folder}


def _populate(scratch: Path, own: Path, common: Path, settings: str) -> None:
    (scratch / "info").mkdir()
    for name in _BORROWED:
        # Git quotes a file that it can't parse, so a link to one would show what is in it.
        if (common / name).is_dir() or ((common / name).is_file() and not (common / name).is_symlink()):
            (scratch / name).symlink_to(common / name)
    for file in (own / "HEAD", *own.glob("index"), *own.glob("sharedindex.*"), *own.glob("MERGE_HEAD")):
        shutil.copy2(file, scratch)
    entries = [entry.partition("\n") for entry in settings.split("\0")]
    kept = [_setting(key, value) for key, _, value in entries if _HARMLESS.fullmatch(key)]
    (scratch / "config").write_text("".join(kept) + _OWN_SETTINGS)


def _setting(key: str, value: str) -> str:
    section, *middle, name = key.split(".")
    if not (key + value).isprintable():
        return ""
    subsection = f" {json.dumps('.'.join(middle), ensure_ascii=False)}" if middle else ""
    return f"[{section}{subsection}]\n{name} = {json.dumps(value or 'true', ensure_ascii=False)}\n"
