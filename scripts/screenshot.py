"""Draws the README's picture of the window: `.venv/bin/python -m scripts.screenshot`."""

import asyncio
from pathlib import Path

from tests.support.scenes import StillListener, four_agents
from voice_agent.tui.app import VybespkApp


async def draw() -> str:
    app = VybespkApp(StillListener(four_agents()))
    async with app.run_test(size=(124, 27)) as pilot:
        await pilot.pause(0.5)
        return app.export_screenshot(simplify=True)


if __name__ == "__main__":
    (Path(__file__).parents[1] / "docs/window.svg").write_text(asyncio.run(draw()), encoding="utf-8")
