import pytest

from evals import command_replay, interrupt_replay


@pytest.mark.parametrize(
    ("module", "name"),
    [pytest.param(module, name, id=name) for module in (command_replay, interrupt_replay) for name in module.SCENARIOS],
)
def test_scenario(module, name):
    module.SCENARIOS[name](module.start())


def test_a_replay_that_fails_names_the_condition_that_broke():
    with pytest.raises(AssertionError, match=r"the draft: got 'Add a retry\.', wanted ''"):
        command_replay.after("Add a retry.", check=command_replay.draft_is(""))(command_replay.start())
