"""The entry point. It imports only the module of the command that was asked for, so that scripts stay quick."""

import importlib
import os
import sys
from typing import TYPE_CHECKING

from voice_agent.domain.failure import Failure

if TYPE_CHECKING:
    import typer

# Help panel -> module -> commands. Each is the function of the same name in that module.
COMMANDS = {
    "Talk": {"listening": ["listen", "demo"], "conversation": ["tell", "events", "reset"]},
    "Run agents": {"agents": ["start", "stop", "restart", "attach", "watch", "sessions", "resume"]},
    "Script an agent": {"scripting": ["send", "answer", "interrupt", "state", "mode"]},
    "Set up": {"setup": ["setup", "link"], "doctor": ["doctor"], "config": ["config"]},
    "Voices and the room": {
        "speakers": ["enroll", "whois"],
        "voices": ["voices", "voice", "voice-test"],
        "room": ["barge-ins", "noise-test"],
    },
    "Look back": {"history": ["history"], "usage": ["usage"]},
    "Relay account": {"account": ["login", "logout", "deactivate", "plan", "buy", "billing", "share"]},
}

HELP = """Run Claude Code or Codex by voice. With no command, start the agent in this folder and listen."""
EXAMPLES = """\b
Examples:
  vybespk demo                   a spoken tour that needs no microphone
  cd my-project && vybespk       start the agent here, and talk to it
  vybespk send "run the tests"   prompt it from a script
  vybespk doctor                 find out what is wrong, and the fix
"""


def build_app(only: str | None = None) -> "typer.Typer":
    import typer

    def talk(
        context: typer.Context, version: bool = typer.Option(False, "--version", help="Print the version.")
    ) -> None:
        if version:
            print(importlib.import_module("importlib.metadata").version("vybespk"))
            raise typer.Exit
        if context.invoked_subcommand is None:
            importlib.import_module("voice_agent.cli.listening").start_and_listen()

    app = typer.Typer(
        help=HELP,
        epilog=EXAMPLES,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback(invoke_without_command=True)(talk)
    table = [(panel, *entry) for panel, modules in COMMANDS.items() for entry in modules.items()]
    rows = [(panel, module, name) for panel, module, names in table for name in names]
    for panel, module, name in [row for row in rows if row[2] == only] or rows:
        function = getattr(importlib.import_module(f"voice_agent.cli.{module}"), name.replace("-", "_"))
        app.command(name, rich_help_panel=panel)(function)
    return app


def main() -> None:
    try:
        if sys.argv[1:] == ["state"]:  # scripts poll it, and importing typer takes longer than all the rest
            from voice_agent.agents.client.fast_state import read_state

            print(read_state())
        else:
            build_app(only=next(iter(sys.argv[1:]), None))(prog_name="vybespk")
    except BrokenPipeError:
        os._exit(0)  # `vybespk events | head`; a normal exit would flush into the closed pipe again
    except KeyboardInterrupt:  # typer does the same, once it is loaded
        sys.exit(130)
    except (Failure, OSError) as problem:
        from voice_agent.text.printable import printable

        sys.exit(printable(f"vybespk: {_in_words(problem)}"))


def _in_words(problem: Exception) -> str:
    if not (isinstance(problem, OSError) and problem.strerror):
        return str(problem)
    return f"I couldn't use {problem.filename2 or problem.filename or 'a file or device'}: {problem.strerror}."
