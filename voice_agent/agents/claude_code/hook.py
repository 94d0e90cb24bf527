"""The hook script's path in the first release. A Claude Code that was running during the upgrade still runs it."""

import runpy
from pathlib import Path

if __name__ == "__main__":
    runpy.run_path(str(Path(__file__).parents[1] / "drivers/forward_hook.py"), run_name="__main__")
