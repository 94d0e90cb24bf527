"""Every spoken command, as one table of phrases, handler and consent policy. Each module holds one topic's rows."""

from voice_agent.commands import agents, draft, modes, project, settings, talk
from voice_agent.core.commands import CommandTable

COMMANDS = CommandTable([*draft.ROWS, *talk.ROWS, *agents.ROWS, *modes.ROWS, *project.ROWS, *settings.ROWS])
match_phrase = COMMANDS.phrases.match
