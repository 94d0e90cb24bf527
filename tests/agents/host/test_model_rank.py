import pytest

from voice_agent.agents.host.model_rank import is_weaker


@pytest.mark.parametrize(
    ("floor", "weaker", "strong_enough"),
    [
        (
            "claude-opus-5-5",
            [
                "claude-sonnet-5-6",
                "claude-haiku-5-5",
                "claude-opus-5",
                "claude-opus-4-20250514",
                "claude-3-opus",
                "sonnet",
            ],
            [
                "claude-opus-5-5[1m]",
                "us.anthropic.claude-opus-5-10-v1:0",
                "claude-opus-6",
                "claude-fable-5",
                "opus",
                "qwen3",
                "",
            ],
        ),
        (
            "gpt-6.1-sol",
            ["gpt-6-sol", "gpt-6.2-luna", "gpt-5.5", "gpt-5-codex", "gpt-7-mini"],
            ["gpt-6.1-sol", "gpt-6.10-sol", "gpt-6-astra", "gpt-7", "llama4"],
        ),
    ],
)
def test_models_are_compared_by_family_and_version(floor, weaker, strong_enough):
    assert [model for model in weaker + strong_enough if is_weaker(model, floor)] == weaker
