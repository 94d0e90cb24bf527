"""The prompts that have left one agent's draft, or never were in it, and have not yet reached the agent."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from voice_agent.core.states import Checking, Delivered, PromptState, Restored, Returned, Sending, Unconfirmed, move
from voice_agent.domain.session import SavedPrompt
from voice_agent.english.sentences import about_agents


@dataclass(eq=False)
class OutgoingPrompt:
    text: str
    slash_command: bool = False
    state: PromptState = field(default_factory=Unconfirmed)

    @property
    def is_dictated(self) -> bool:
        """Whether these are the person's own words, which must not be lost."""
        return not self.slash_command and self.text != about_agents.CARRY_ON_PROMPT


class PromptOutbox:
    def __init__(self, saved: Iterable[SavedPrompt] = ()) -> None:
        self._prompts = [OutgoingPrompt(each.text, state=Restored(each.sending_since)) for each in saved]
        self.last_sent = ""

    def __iter__(self) -> Iterator[OutgoingPrompt]:
        return iter(list(self._prompts))

    def __len__(self) -> int:
        return len(self._prompts)

    def in_state(self, *states: type) -> list[OutgoingPrompt]:
        return [prompt for prompt in self._prompts if isinstance(prompt.state, states)]

    def add(self, text: str, slash_command: bool = False) -> OutgoingPrompt:
        self._prompts.append(prompt := OutgoingPrompt(text, slash_command))
        return prompt

    def move(self, prompt: OutgoingPrompt, state: PromptState) -> None:
        prompt.state = move(prompt.state, state)
        if isinstance(state, Sending):
            self.last_sent = prompt.text
        elif isinstance(state, Delivered | Returned):
            self._prompts.remove(prompt)

    def put_first(self, prompt: OutgoingPrompt) -> None:
        self._prompts.sort(key=lambda each: each is not prompt)

    def clear(self) -> None:
        """A prompt that is with the agent right now can't be called back."""
        for prompt in self:
            if not isinstance(prompt.state, Sending | Checking):
                self.move(prompt, Returned())

    def save(self) -> tuple[SavedPrompt, ...]:
        return tuple(
            SavedPrompt(each.text, each.state.since if isinstance(each.state, Sending | Restored | Checking) else None)
            for each in self._prompts
            if each.is_dictated
        )
