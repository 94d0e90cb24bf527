"""`vybespk usage`: every model call and what it cost."""

from typing import Annotated

import typer


def usage(
    days: Annotated[int, typer.Argument(min=1, metavar="[DAYS]", help="How many days to show. 1 is today.")] = 1,
    as_json: Annotated[bool, typer.Option("--json", help="Print the calls as JSON.")] = False,
) -> None:
    """List every call to a language or decision model, with its tokens and cost."""
    import json
    from dataclasses import asdict
    from datetime import datetime

    from voice_agent.storage.paths import Paths
    from voice_agent.storage.settings import load_settings
    from voice_agent.storage.usage import Usage
    from voice_agent.text.printable import printable
    from voice_agent.text.spoken import count

    paths = Paths.from_environment()
    record = Usage(paths)
    calls = record.calls(days)
    if as_json:
        print(json.dumps([asdict(call) for call in calls], indent=2))
        return
    row = "{:<16}  {:<11}  {:<18}  {:<10}  {:>8}  {:>8}  {:>7}  {:>9}"
    if calls:
        print(row.format("When", "Provider", "Model", "For", "In", "Cached", "Out", "Cost"))
    for call in calls:
        when = f"{datetime.fromtimestamp(call.at):%Y-%m-%d %H:%M}"
        tokens = (call.tokens.prompt, call.tokens.cache_read, call.tokens.output)
        print(printable(row.format(when, call.provider, call.model, call.purpose, *tokens, f"${call.cost_usd:.5f}")))
    period = "today" if days == 1 else f"in the last {days} days"
    cap = load_settings(paths.settings_file).llm.daily_cap_usd
    cost = sum(call.cost_usd for call in calls)
    print(f"{count(len(calls), 'call')} {period}, costing ${cost:.4f}." if calls else f"No calls {period}.")
    print(f"${record.today_usd():.2f} of today's ${cap:.2f} cap is used.")
