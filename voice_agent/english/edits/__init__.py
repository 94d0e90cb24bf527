"""Spoken corrections that need no model. A wrong edit is worse than none, so any doubt gives None."""

from functools import lru_cache

from voice_agent.english.edits.cutting import cut, cut_end
from voice_agent.english.edits.editable_text import EditableText, Replacement
from voice_agent.english.edits.instructions import Cut, CutEnd, Instruction, Swap, readings
from voice_agent.english.edits.mishearing import is_mishearing
from voice_agent.english.edits.swapping import swap

MAX_INSTRUCTION_CHARS = 300  # anything longer says more than one simple correction


def apply_edit(draft: str, instruction: str) -> str | None:
    changes = _changes(draft, instruction)
    pieces = []
    end = 0
    for change in changes:
        pieces += [draft[end : change.span.start], change.text]
        end = change.span.end
    edited = "".join(pieces) + draft[end:]
    return edited if edited != draft and edited.strip() else None


def corrected_word(draft: str, instruction: str) -> tuple[str, str] | None:
    """(heard, written), if the edit puts right a term that was misheard."""
    pairs = ((change.span.of(draft), change.text) for change in _changes(draft, instruction))
    return next((pair for pair in pairs if is_mishearing(*pair)), None)


@lru_cache(maxsize=2)  # an edit is applied when heard and again when settled, and then searched for a word to learn
def _changes(text: str, instruction: str) -> list[Replacement]:
    """Nothing, unless all the readings that fit the draft agree."""
    if len(instruction) > MAX_INSTRUCTION_CHARS or not (asks := list(readings(instruction))):
        return []
    draft = EditableText(text)
    outcomes = {tuple(changes) for ask in asks if (changes := _carry_out(ask, draft))}
    return sorted(outcomes.pop()) if len(outcomes) == 1 else []


def _carry_out(ask: Instruction, draft: EditableText) -> list[Replacement]:
    match ask:
        case Swap():
            return swap(draft, ask)
        case Cut():
            return cut(draft, ask)
        case CutEnd():
            return cut_end(draft, ask)
