"""What only Codex does: commands that outlast a turn, and questions that open no dialog."""

import json

from voice_agent.domain.agents import AgentState, Allow, Picks
from voice_agent.domain.events import TurnEnded


async def test_a_command_that_survives_an_interrupt_is_ended_or_named(start):
    run = await start("codex")
    request = await run.request("MOCK_BASH touch began; sleep 300")
    assert await run.agent.answer(request.id, Allow())
    await run.until((run.sandbox.project / "began").exists)
    named = await run.agent.interrupt()
    if named:
        assert named == ["touch began; sleep 300"]
    await run.until(lambda: ("sleep 300" in run.command_lines()) == bool(named))


async def test_a_question_in_a_message_is_a_choice(start):
    run = await start("codex")
    questions = {"questions": [{"title": "Which format?", "options": ["TOML", "JSON", "YAML"]}]}
    choice = await run.request(f"MOCK_TOOL request_user_input_async {json.dumps(questions)}")
    assert [option.label for option in choice.polls[0].options] == ["TOML", "JSON", "YAML"]
    await run.next(TurnEnded)
    assert await run.agent.answer(choice.id, Picks((("JSON",),)))
    await run.next(TurnEnded)
    await run.reaches(AgentState.READY)
    assert run.sandbox.api.prompts()[-1] == "Which format? JSON"
