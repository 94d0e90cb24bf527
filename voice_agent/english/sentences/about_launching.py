"""Why an agent could not be started, named or resumed. It imports nothing, because `vybespk state` loads it."""

NOT_A_FOLDER = "{folder} is not a folder."
NO_TMUX = "tmux is not installed. Install it with `{command}`."
NOT_INSTALLED = (
    "{title} is not installed. Install it with `npm install -g {package}`, or say where it is with [agent] command."
)
NO_FOLDER_ACCESS = (
    "The tmux server that runs the agents may not read {folder}. On a Mac, it can lose the terminal's access to "
    "Documents, Desktop and Downloads. Stop every agent, so that tmux starts afresh. If that fails, give tmux Full "
    "Disk Access in System Settings, or move the folder elsewhere."
)
REGISTRY_IS_NEWER = "{file} is from a newer Vybespk. Upgrade, or move that file away."
REGISTRY_IS_DAMAGED = "{file} is damaged. Move it away, and start your agents again."
ALREADY_CLOSED = "That agent has been closed."
BAD_NAME = "An agent's name is 1 to {limit} printable characters."
NAME_TAKEN = "Another agent is already called {name}."
NO_CONVERSATIONS = "There is no earlier conversation to resume."
NO_SUCH_CONVERSATION = "No earlier conversation matches {query!r}. `vybespk resume --list` shows them."
OPEN_ELSEWHERE = "That conversation is open in another terminal. Leave it there first, and then resume."
TOO_BUSY_TO_RESUME = "{name} is busy. Resume when it has finished, or interrupt it first."
NO_PROJECT_ROOTS = "I don't know where your projects are. List their folders as project_roots in the settings."
SEVERAL_PROJECTS = "That could be {projects}."
NO_SUCH_PROJECT = "I found no project called {spoken} in {roots}."
