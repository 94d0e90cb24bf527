"""Showing the settings."""

import json
from typing import Annotated

import typer

from voice_agent.storage.paths import Paths


def config(as_json: Annotated[bool, typer.Option("--json", help="Print only the values, as JSON.")] = False) -> None:
    """Show every setting as it stands, with its explanation."""
    import tomlkit

    from voice_agent.storage.settings import DEFAULTS_TEXT, load_settings
    from voice_agent.text.printable import printable

    path = Paths.from_environment().settings_file
    values = load_settings(path).model_dump()
    if as_json:
        print(json.dumps(values))
        return
    document = tomlkit.parse(DEFAULTS_TEXT)
    tables = {name: table for name, table in document.items() if isinstance(table, tomlkit.items.Table)}
    for name, table in tables.items():
        for key, default in table.unwrap().items():
            if values[name][key] != default:
                table[key] = tomlkit.item(values[name][key]).comment(f"default: {tomlkit.item(default).as_string()}")
    print(printable(f"# To change a setting, put it in {path}\n{tomlkit.dumps(document)}"), end="")
