"""The kinds of agent. A new one is a `Driver` and a row here."""

from collections.abc import Sequence
from dataclasses import dataclass

from voice_agent.domain.agents import AgentKind


@dataclass(frozen=True)
class Kind:
    title: str
    driver: str  # by name, so that only a host loads it
    program: str = ""  # empty: `[agent] command`
    package: str = ""  # on npm
    # The person's flags that choose a mode, a model or a conversation, with a value and without one.
    valued_flags: tuple[str, ...] = ()
    bare_flags: tuple[str, ...] = ()

    def without_session_flags(self, flags: Sequence[str]) -> list[str]:
        return split_flags(flags, self.valued_flags, self.bare_flags)[1]


KINDS: dict[AgentKind, Kind] = {
    "claude_code": Kind(
        "Claude Code",
        "voice_agent.agents.claude_code.driver:ClaudeCode",
        "claude",
        "@anthropic-ai/claude-code",
        ("--permission-mode", "--model", "--resume", "-r", "--session-id"),
        ("--dangerously-skip-permissions", "--continue", "-c", "--fork-session"),
    ),
    "codex": Kind(
        "Codex",
        "voice_agent.agents.codex.driver:Codex",
        "codex",
        "@openai/codex",
        ("--sandbox", "-s", "--ask-for-approval", "-a", "--model", "-m"),
        ("--approve-for-me", "--dangerously-bypass-approvals-and-sandbox", "--yolo"),
    ),
    "terminal": Kind("The terminal agent", "voice_agent.agents.terminal:Terminal"),
    "acp": Kind("The ACP agent", "voice_agent.agents.acp.driver:Acp"),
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
