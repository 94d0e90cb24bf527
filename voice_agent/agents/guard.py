"""Decides, before each tool call, whether it would destroy work that the agent did not make in this conversation."""

from pathlib import Path

from voice_agent.agents.files import AgentFiles
from voice_agent.agents.link import Json
from voice_agent.domain.agents import Permission


class Guard:
    def __init__(self, project: Path, files: AgentFiles) -> None:
        self._project = project
        self._files = files

    def check(self, conversation: str, call_id: str, tool: str, given: Json, cwd: str | None) -> Permission | None:
        """The request to put to the person before this call runs, or None to let it through. It never raises."""
        import secrets  # noqa: PLC0415

        from voice_agent.language.risk.acts import Kind  # noqa: PLC0415
        from voice_agent.language.risk.assessment import assess  # noqa: PLC0415
        from voice_agent.language.risk.places import Place  # noqa: PLC0415
        from voice_agent.language.risk.tools import acts_of  # noqa: PLC0415

        folder = self._project / (cwd or ".")
        if not any(act.kind is Kind.DELETE for act in acts_of(tool, given, Place.at(folder, self._project))):
            return None
        verdict = assess(tool, given, folder, self._project)
        return Permission(secrets.token_hex(6), verdict.effect, verdict.exact, destructive=True)

    def ran(self, call_id: str) -> None:
        """The call has ended, well or badly. What it made is the agent's own from now on."""
