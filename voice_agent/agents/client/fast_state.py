"""An agent's state, for scripts to poll. It loads neither asyncio nor pydantic, which are slow to import."""

import json
from pathlib import Path

from voice_agent.agents.client.registry import NoAgent, Registry
from voice_agent.agents.files import AgentFiles
from voice_agent.agents.protocol import HostCalls, call_line
from voice_agent.domain.agents import AgentState
from voice_agent.domain.failure import Failure
from voice_agent.storage.paths import Paths
from voice_agent.system.json_lines import reply_lines

TIMEOUT_S = 15


def read_state(name: str | None = None) -> AgentState:
    paths = Paths.from_environment()
    try:
        files = AgentFiles(paths, Registry(paths).find(name, Path.cwd()).id)
        reply = "".join(reply_lines(files.socket, call_line(HostCalls.state), TIMEOUT_S))
    except NoAgent:
        return AgentState.STOPPED
    except TimeoutError as error:
        raise Failure("The agent is not responding. Run `vybespk restart`.") from error
    return AgentState(json.loads(reply)["value"]) if reply else AgentState.STOPPED
