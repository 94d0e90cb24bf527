import pytest

from evals import command_replay, interrupt_replay


@pytest.mark.parametrize(
    ("module", "name"),
    [pytest.param(module, name, id=name) for module in (command_replay, interrupt_replay) for name in module.SCENARIOS],
)
def test_scenario(module, name):
    talk = module.start()
    assert module.SCENARIOS[name](talk), talk.said
