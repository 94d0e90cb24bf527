"""Commands about the project: where we are, what a turn changed, undoing it, and what was said before."""

import asyncio
import os
from datetime import datetime

from voice_agent.commands.recall import recall
from voice_agent.commands.tasks import Task, TaskCall
from voice_agent.core.commands import Command, Consent
from voice_agent.domain.intents import Act, Route
from voice_agent.english.grammar import When
from voice_agent.english.sentences import about_project
from voice_agent.system.git import GitRunner

_TURN = "(that|this|the|the last|that last|the previous|its last|last) (turn|term)"  # "term" is a mishearing


async def folder(call: TaskCall) -> str:
    return about_project.in_folder(call.folder)


async def branch(call: TaskCall) -> str:
    worked, name = await GitRunner(call.folder, os.environ).read("branch", "--show-current")
    return about_project.on_branch(name.strip()) if worked else about_project.NOT_A_REPOSITORY


async def search_history(call: TaskCall) -> str:
    return await asyncio.to_thread(recall, call.adapters.history, call.intent.text, datetime.now())


async def review(call: TaskCall) -> str:
    return await call.adapters.snapshots.review(call.agent.info)


async def undo(call: TaskCall) -> str:
    snapshots, whole = call.adapters.snapshots, call.intent.act is Act.UNDO_WHOLE_TURN
    return await (snapshots.preview_undo if call.preview else snapshots.undo)(call.agent.info, whole=whole)


async def redo(call: TaskCall) -> str:
    snapshots = call.adapters.snapshots
    return await (snapshots.preview_redo if call.preview else snapshots.redo)(call.agent.info)


ROWS = (
    Command(Route.QUESTION, Act.WHICH_FOLDER, Task(folder), Consent.NONE, """
        (what|which) <folder> [(are (we|you)|am i|is <worker>) [working|running] (in|on)|is this]
        what's the (current|working|current working) <folder>
        tell me (what|which) <folder> (we're|i'm|you're) in
    """),
    Command(Route.QUESTION, Act.WHICH_BRANCH, Task(branch), Consent.NONE, """
        (what|which) [git] branch [(are (we|you)|am i|is <worker>) [currently] [working] (on|in)|is (this|checked out)]
        what's the [current] [git] branch [name] | tell me (what|which) branch (we're|i'm|you're) on
    """),
    # Its opening words are in `english/grammar/matching.py`, because any words may follow them.
    Command(Route.QUESTION, Act.RECALL, Task(search_history), Consent.NONE),
    Command(Route.QUESTION, Act.WHAT_CHANGED, Task(review), Consent.NONE, """
        what [has|just] changed [in (that|this|the last) turn] | what (did|has) (<worker>|you) [just] (change|changed)
        (what|which) files (changed|did (<worker>|you) (change|touch|edit)) | what's changed
        what (were|are) the changes | (walk|talk|take) me through (the|its|that) (diff|changes)
        (read|tell) me (the (diff|changes)|what changed)
    """, needs_agent=True),
    Command(Route.SUPERVISE, Act.UNDO_TURN, Task(undo), Consent.SURE, f"""
        (undo|revert|roll back) ({_TURN}|what <worker> [just] (did|changed)|its [last] changes) | roll {_TURN} back
    """, previewed=True, needs_agent=True),
    Command(Route.SUPERVISE, Act.UNDO_WHOLE_TURN, Task(undo), Consent.SURE, {
        When.ALWAYS: f"""
            (undo|revert|roll back) ((the|that) (whole|entire) (turn|term)|(all|the rest) of {_TURN})
            (undo|revert|roll back) everything (from|in) {_TURN}
        """,
        When.NOT_DRAFTING: """
            undo (the rest [too|as well]|(that|those|them|mine|those files|my changes) (too|as well|anyway)|it anyway)
        """,
    }, previewed=True, needs_agent=True),
    Command(Route.SUPERVISE, Act.REDO_TURN, Task(redo), Consent.SURE, f"""
        (redo|restore|reapply) {_TURN} | redo | (undo|revert) the (undo|revert) | (bring|put) {_TURN} back
    """, previewed=True, needs_agent=True),
)  # fmt: skip
