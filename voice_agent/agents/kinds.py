"""The kinds of agent. A new one is a `Driver` and a row here."""

from collections.abc import Sequence
from dataclasses import dataclass

from voice_agent.domain.agents import AgentKind

MODEL_FLAGS = ("--model", "-m")


@dataclass(frozen=True)
class AgentSpec:
    title: str
    driver: str  # by name, so that only a host loads it
    package: str = ""  # on npm
    # The person's flags that choose a mode or a conversation, with a value and without one.
    valued_flags: tuple[str, ...] = ()
    bare_flags: tuple[str, ...] = ()

    def without_session_flags(self, flags: Sequence[str]) -> list[str]:
        """Those that still apply after a restart. An opening prompt must not be sent again."""
        others = split_flags(flags, self.valued_flags, self.bare_flags)[1]
        return others[1:] if self.package and others and not others[0].startswith("-") else others


KINDS: dict[AgentKind, AgentSpec] = {
    "claude_code": AgentSpec(
        "Claude Code",
        "voice_agent.agents.drivers.claude_code.driver:ClaudeCode",
        "@anthropic-ai/claude-code",
        ("--permission-mode", "--resume", "-r", "--session-id"),
        ("--dangerously-skip-permissions", "--continue", "-c", "--fork-session"),
    ),
    "codex": AgentSpec(
        "Codex",
        "voice_agent.agents.drivers.codex.driver:Codex",
        "@openai/codex",
        ("--sandbox", "-s", "--ask-for-approval", "-a"),
        ("--approve-for-me", "--dangerously-bypass-approvals-and-sandbox", "--yolo"),
    ),
    "terminal": AgentSpec("The terminal agent", "voice_agent.agents.drivers.terminal:Terminal"),
    "acp": AgentSpec("The ACP agent", "voice_agent.agents.drivers.acp.driver:Acp"),
}


def split_flags(
    flags: Sequence[str], valued: Sequence[str] = (), bare: Sequence[str] = ()
) -> tuple[list[str], list[str]]:
    """The values of the named flags (for a bare one, itself), and all the other flags."""
    taken: list[str] = []
    others: list[str] = []
    words = iter(flags)
    for word in words:
        name, equals, value = word.partition("=")
        if name in valued:
            taken.append(value if equals else next(words, ""))
        else:
            (taken if word in bare else others).append(word)
    return taken, others
