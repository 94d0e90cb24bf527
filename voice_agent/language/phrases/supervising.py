"""Phrases for running several agents and checking their work. `{agent}` takes only the name of a running one."""

from voice_agent.domain.intents import Act, Route
from voice_agent.language.phrases.phrase import Phrase, When

_NAMED = "({agent}|the {agent} (agent|session|project|one))"
_START = "(start|launch|open|spin up|fire up|start up|open up)"
_NEW_AGENT = "([a|another|a new|a second] {kind} [agent|session]|(an|another|a new|a second) agent)"
_WHEN = "(when|once|after|as soon as)"
_TELL_IT = "((tell|ask) it to|have it)"
_FINISHES = "(finishes|is (done|finished|through)|has finished|completes)"
_FOLLOW_UPS = "(follow (up|ups)|followup|followups|queued (prompt|prompts))"
_TURN = "(that|this|the|the last|that last|the previous|its last|last) (turn|term)"


def _supervise(act: Act, notation: str, when: When = When.ALWAYS) -> Phrase:
    return Phrase(Route.SUPERVISE, act, notation, when)


SUPERVISING = (
    _supervise(Act.START_AGENT, f"""
        {_START} {_NEW_AGENT} (in|on|for) [the|my] {{name}} [project|folder|repo|directory]
    """),
    _supervise(Act.START_AGENT, f"{_START} [the|my] {{name}} (project|folder|repo)", When.AFTER_KEYWORD),
    _supervise(Act.SWITCH_AGENT, f"""
        (switch [over|back]|go back|go over|change over|back|[i want to|let me] talk) to {_NAMED}
    """),
    _supervise(Act.SWITCH_AGENT, "switch to [the] {name} [agent|session|project]", When.AFTER_KEYWORD),
    _supervise(Act.TELL_AGENT, f"(tell|ask) {_NAMED} (to|that) {{text}}"),
    _supervise(Act.RENAME_AGENT, """
        rename (this [one]|(this|the|the current) (agent|session)) (to|as) {name}
        (call|name) this (agent|session) {name}
    """),
    _supervise(Act.RENAME_AGENT, "rename [it|that] (to|as) {name} | (call|name) (this|it) {name}", When.AFTER_KEYWORD),
    _supervise(Act.CLOSE_AGENT, "(close|quit|shut down|dismiss) (this agent|the [current] agent|this session)"),
    _supervise(Act.CLOSE_AGENT, f"(close [down]|quit|shut down|dismiss) {_NAMED}"),
    _supervise(Act.CLOSE_AGENT, "close [<it>|this one]", When.AFTER_KEYWORD),
    _supervise(Act.SLASH_COMMAND, "(run|do|execute) [the|a] (slash [command]|/) {slash} [command]"),
    _supervise(Act.SLASH_COMMAND, "(slash|/) {slash}", When.AFTER_KEYWORD),
    _supervise(Act.FOLLOW_UP, f"""
        {_WHEN} <the_agent> {_FINISHES} [then] [{_TELL_IT}] {{text}} | queue a follow up to {{text}}
        {_WHEN} it {_FINISHES} [then] ({_TELL_IT} {{text}}|{{chore}})
    """),
    # In the middle of a draft, "it" is more likely the upload than the agent: "when it finishes, show a toast".
    _supervise(Act.FOLLOW_UP, f"{_WHEN} it {_FINISHES} [then] {{text}}", When.NOT_DRAFTING),
    _supervise(Act.FOLLOW_UP, f"{_WHEN} {{agent}} {_FINISHES} [then] [{_TELL_IT}] {{text}}"),
    _supervise(Act.LIST_FOLLOW_UPS, f"""
        [list|read [me]|what are|tell me|show [me]|are there|do (i|we) have] [the|my|any|all [the]] {_FOLLOW_UPS}
        (what|which) {_FOLLOW_UPS} (are there|are (queued|waiting|pending)|do (i|we) have) | what's queued [up]
    """),
    _supervise(Act.CANCEL_FOLLOW_UPS, f"""
        (cancel|clear|drop|forget|delete|remove|scrap) [the|my|that|those|all [[of] (the|my)]] {_FOLLOW_UPS}
    """),
    _supervise(Act.UNDO_TURN, f"""
        (undo|revert|roll back) ({_TURN}|what <worker> [just] (did|changed)|its [last] changes) | roll {_TURN} back
    """),
    _supervise(Act.UNDO_WHOLE_TURN, f"""
        (undo|revert|roll back) ((the|that) (whole|entire) (turn|term)|(all|the rest) of {_TURN})
        (undo|revert|roll back) everything (from|in) {_TURN}
    """),
    _supervise(Act.UNDO_WHOLE_TURN, """
        undo (the rest [too|as well]|(that|those|them|mine|those files|my changes) (too|as well|anyway)|it anyway)
    """, When.NOT_DRAFTING),
    _supervise(Act.REDO_TURN, f"""
        (redo|restore|reapply) {_TURN} | redo | (undo|revert) the (undo|revert) | (bring|put) {_TURN} back
    """),
)  # fmt: skip
