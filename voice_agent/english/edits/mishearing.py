"""Telling a misheard term ("red is" for Redis) from a change of mind."""

from rapidfuzz.distance import Levenshtein

from voice_agent.english.edits.categories import PRODUCTS, thing_called
from voice_agent.english.edits.editable_text import EditableText
from voice_agent.text.sounds import Form, form_of, form_of_name, likeness
from voice_agent.text.stems import stem
from voice_agent.text.tokens import Span, looks_like_code, name_parts

_MOST_WORDS = 3
_SHORTEST_FINDABLE = 5  # letters; a shorter term sounds like too many words
_ALIKE = 0.78
_ALIKE_UNQUOTED = 0.84  # any word of the draft may be taken, and "button" is not Python


def sounds_alike(heard: str, written: str) -> bool:
    first, second = _form(heard), _form(written)
    return min(len(first.letters), len(second.letters)) >= 3 and likeness(first, second) >= _ALIKE


def is_mishearing(heard: str, written: str) -> bool:
    """Only a term is worth learning, and only from words that were not a term themselves."""
    thing = thing_called(written)
    is_term = thing.kind in PRODUCTS if thing else looks_like_code(written) or written[:1].isupper()
    same_word = stem(heard.lower()) == stem(written.lower())
    return (
        is_term
        and not same_word
        and not (thing_called(heard) or looks_like_code(heard))
        and len(written.split()) <= _MOST_WORDS
        and sounds_alike(heard, written)
    )


def misheard_as(draft: EditableText, written: str) -> list[Span]:
    """The runs of words that sound just like a term, keeping the closest where they overlap."""
    term = _form(written)
    if len(term.letters) < _SHORTEST_FINDABLE:
        return []
    found: list[tuple[int, Span]] = []
    for index, first in enumerate(draft.words):
        if form_of_name(first.key[:3]).sound[:1] != term.sound[:1]:
            continue
        for last in draft.words[index : index + _MOST_WORDS]:
            span = Span(first.start, last.end)
            heard = span.of(draft.text)
            form = _form(heard)
            if likeness(form, term) >= _ALIKE_UNQUOTED and is_mishearing(heard, written):
                distance = Levenshtein.distance(form.letters, term.letters)
                if not found or found[-1][1].end <= span.start:
                    found.append((distance, span))
                elif distance < found[-1][0]:
                    found[-1] = (distance, span)
    return [span for _, span in found]


def _form(text: str) -> Form:
    """As one word, since a recogniser may split a term anywhere."""
    return form_of(["".join(name_parts(text))])
