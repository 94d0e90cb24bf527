"""What a pattern can't express: git's options before the subcommand, `checkout`'s two meanings, and API queries."""

import re
from collections.abc import Iterator
from dataclasses import replace

from voice_agent.domain.acts import UNKNOWN, ActKind, ToolAct, unchecked
from voice_agent.risk.calls import Call
from voice_agent.risk.changes.by_program import note_changes
from voice_agent.risk.programs.matching import by_rules
from voice_agent.risk.rulebook import is_listed


def _git(call: Call) -> Iterator[ToolAct]:
    words, cwd = list(call.words), call.cwd
    while words and words[0].startswith("-"):
        option = words.pop(0)
        if option == "-C" and words:
            cwd = cwd.moved(words.pop(0))
        elif option == "-c" and words:
            if not is_listed(words.pop(0), "git.tame_settings"):
                yield unchecked("run git with a changed setting")
        elif option in ("--git-dir", "--work-tree") and words:
            words[0] = f"{option}={words[0]}"
        elif option not in ("--no-pager", "-P", "--no-optional-locks", "--literal-pathspecs"):
            yield unchecked("run git with unusual options")
    call = replace(call, words=words, cwd=cwd)
    if words[:1] == ["checkout"] and (files := _checked_out_files(call)):
        call = replace(call, words=["restore", *files])
    if words[:2] == ["bisect", "run"]:
        yield from call.running(words[2:])
    else:
        yield from (acts := list(by_rules(call)))
        if cwd.log:
            note_changes(call, acts)


def _gh(call: Call) -> Iterator[ToolAct]:
    """Fields make `gh api` post, unless they are a search's terms or a GraphQL query."""
    arguments = call.arguments
    asks = arguments.operands[1:2] == ["graphql"] or arguments.values("-X", "--method") == ["GET"]
    changes = re.search(rf"mutation|=@|--input|{UNKNOWN}", " ".join(call.words))
    if arguments.operands[:1] == ["api"] and asks and not changes:
        yield ToolAct(ActKind.LOOK, "look at the hosted repository")
    else:
        yield from by_rules(call)


def _checked_out_files(call: Call) -> list[str]:
    """`git checkout x` switches to a branch, or throws away the changes to a file, depending on what x is."""
    if "--" in call.words:
        return list(call.words[call.words.index("--") + 1 :])
    names = call.arguments.operands[1:]
    if call.arguments.has("-b", "-B") or len(names) != 1:
        return [] if call.arguments.has("-b", "-B") else names[1:]
    name = names[0]
    on_disk = call.cwd.is_file(name) or call.cwd.is_folder(name)
    looks_like_path = re.search(rf"^[.:/]|[*?{UNKNOWN}…]|/$|\.[a-wA-Z]\w*$|\.x\w+$", name) or is_listed(
        name, "git.usual_paths"
    )
    return names if on_disk or looks_like_path else []


READERS = {"git": _git, "gh": _gh}
