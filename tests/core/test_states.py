from typing import get_args

import pytest

from voice_agent.core.states import MOVES, Checking, PromptState, QuestionState, Restored, Sending, Unconfirmed, move


def reachable(state, found=frozenset()):
    return found.union(*(reachable(each, found | MOVES[state]) for each in MOVES[state] - found))


def test_every_state_has_its_moves():
    assert set(MOVES) == {*get_args(QuestionState), *get_args(PromptState)}


def test_a_restored_prompt_can_never_be_sent():
    assert Checking in reachable(Restored) and Sending not in reachable(Restored)


def test_an_unconfirmed_prompt_cannot_go_straight_to_the_agent():
    with pytest.raises(RuntimeError, match="Unconfirmed cannot become Sending"):
        move(Unconfirmed(), Sending(since=0, retries=0))
