"""An agent's state, for scripts to poll. It loads neither asyncio nor the settings, which are slow to import."""

import json
import socket
from pathlib import Path

from voice_agent.agents.client.registry import NoAgent, Registry
from voice_agent.agents.files import AgentFiles
from voice_agent.agents.protocol import call_line
from voice_agent.domain.agents import AgentState
from voice_agent.domain.failure import Failure
from voice_agent.storage.paths import Paths

TIMEOUT_S = 15


def peek_state(name: str | None = None) -> AgentState:
    paths = Paths.from_environment()
    try:
        files = AgentFiles(paths, Registry(paths).find(name, Path.cwd()).id)
        with socket.socket(socket.AF_UNIX) as host:
            host.settimeout(TIMEOUT_S)
            host.connect(str(files.socket))
            host.sendall(call_line("state"))
            reply = host.recv(4096)
    except (NoAgent, FileNotFoundError, ConnectionError):
        return AgentState.STOPPED
    except TimeoutError as error:
        raise Failure("The agent is not responding. Run `vybespk restart`.") from error
    return AgentState(json.loads(reply)["value"]) if reply else AgentState.STOPPED
