"""Whether processes in our tmux server can read a project.

macOS grants Documents, Desktop and Downloads to the terminal app. A tmux server outlives that app and can lose the
grant, so what we can read from here proves nothing.
"""

import os
import sys
from pathlib import Path

from voice_agent.agents.tmux import tmux
from voice_agent.english.sentences import about_launching


async def access_problem(project: Path) -> str:
    """The cause and the cure, or nothing if a host could read the project and our own code."""
    folders = (project, Path(__file__).resolve().parents[2], Path(sys.prefix))
    commands = ["start-server"]
    for index, folder in enumerate(folders):
        octal = "".join(f"\\{byte:03o}" for byte in os.fsencode(folder / "_")[:-1])  # inert in tmux and in the shell
        listing = f"ls \"$(printf '{octal}')\" >/dev/null 2>&1"
        commands += [";", "if-shell", listing, "", f"display-message -p {index}"]
    denied = (await tmux(*commands)).split()
    return about_launching.NO_FOLDER_ACCESS.format(folder=folders[int(denied[0])]) if denied else ""
