"""Claude Code's settings in a home that has been used for a while. Nothing here changes what a prompt does."""

import json
import shlex
from pathlib import Path
from typing import Any

OWN_HOOKS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop")
# Merged into ~/.claude.json. The last version that they ran is older, so release notes are due.
CLAUDE_STATE = {"numStartups": 212, "lastReleaseNotesSeen": "2.1.300", "lastOnboardingVersion": "2.0.0"}


def write_claude_settings(home: Path) -> None:
    hook = {"type": "command", "command": f"cat >> {shlex.quote(str(home / 'own-hooks.log'))}"}
    settings: dict[str, Any] = {
        "editorMode": "vim",
        "hooks": {event: [{"hooks": [hook]}] for event in OWN_HOOKS},
        "statusLine": {"type": "command", "command": r"printf '\033[32mmain\033[0m ❯ 12%% of context\nsecond row'"},
        "permissions": {"defaultMode": "acceptEdits"},
    }
    (home / ".claude" / "settings.json").write_text(json.dumps(settings))
    (home / ".claude" / "cache").mkdir(exist_ok=True)
    (home / ".claude" / "cache" / "changelog.md").write_text("# Changelog\n\n## 2.1.358\n\n- Fixed a crash\n")
