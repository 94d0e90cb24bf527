"""What one agent is doing, and what it last did."""

from dataclasses import dataclass

from voice_agent.core.speech.progress import Progress
from voice_agent.domain.agents import AgentState


@dataclass
class AgentActivity:
    last_prompt: str = ""
    last_result: str = ""  # as written, with code in backticks
    state: AgentState = AgentState.STOPPED
    will_restart: bool = False  # by itself, once a limit has passed
    progress: Progress | None = None  # of the turn that is going on
    turns: int = 0
    interrupted_at: float | None = None  # by us, so "carry on" resumes it

    @property
    def working(self) -> bool:
        return self.state in (AgentState.BUSY, AgentState.DIALOG)

    def change_state(self, state: AgentState, now: float, will_restart: bool = False) -> None:
        self.state, self.will_restart = state, will_restart
        if self.working and self.progress is None:
            self.progress = Progress(now)
        elif state is AgentState.STOPPED:
            self.progress = None

    def start_turn(self, prompt: str, now: float) -> None:
        self.last_prompt, self.interrupted_at, self.progress = prompt, None, Progress(now)
        self.turns += 1

    def end_turn(self, result: str | None = None) -> None:
        """An interrupted turn has no result."""
        self.progress, self.last_result = None, self.last_result if result is None else result

    def note_interrupt(self, now: float) -> None:
        self.interrupted_at = now

    def forget_interrupt(self) -> None:
        self.interrupted_at = None

    def forget_history(self) -> None:
        self.last_prompt = self.last_result = ""
