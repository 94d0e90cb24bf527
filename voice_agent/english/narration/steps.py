"""A few words on what an agent is doing now: "running the unit tests", "editing user store dot py"."""

import re

from voice_agent.domain.acts import ActKind
from voice_agent.risk.tools import ToolInput, acts_anywhere
from voice_agent.text.printable import printable

MAX_STEP_WORDS = 8

_DOUBLING = frozenset({"run", "stop", "commit", "drop", "tag", "shut"})


def describe_step(tool_name: str, tool_input: ToolInput) -> str:
    acts = acts_anywhere(tool_name, tool_input)
    # Prefer a build, lint or test run to its side effects, such as writing a log file.
    checks = [act for act in acts if ActKind.BUILD <= act.kind <= ActKind.TEST]
    main = max(reversed(checks or acts), key=lambda act: (not act.caveat or bool(act.file), act.kind), default=None)
    verb, *rest = printable(main.doing if main else "run a command").split()[:MAX_STEP_WORDS]
    if verb == "force":
        return " ".join([verb, _continuous(rest[0]), *rest[1:]])
    return re.sub(r" (?:and|to|with|from|the)$", "", " ".join([_continuous(verb), *rest]))


def _continuous(verb: str) -> str:
    return (verb + verb[-1] if verb in _DOUBLING else verb.removesuffix("e")) + "ing"
