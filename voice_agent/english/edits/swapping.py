"""Putting new words in place of old ones, which are found by quotation, by kind or by sound."""

import re
from dataclasses import replace

from voice_agent.english.edits.amounts import Amount, amount_in, change_amount, is_adjustable
from voice_agent.english.edits.categories import (
    COLOUR,
    PRODUCTS,
    Mention,
    Thing,
    mentions_in,
    opens_sentence,
    thing_called,
)
from voice_agent.english.edits.editable_text import EditableText, Replacement
from voice_agent.english.edits.instructions import Manner, Swap
from voice_agent.english.edits.mishearing import misheard_as, sounds_alike
from voice_agent.text.stems import stem, stems_in, topic_of
from voice_agent.text.tokens import (
    ARTICLES,
    GRAMMAR_WORDS,
    PREPOSITIONS,
    Span,
    Word,
    looks_like_code,
    tokenise,
    word_set,
)

# "Change the title to Welcome" gives the title a value, and does not replace the word "title".
_PROPERTIES = word_set(
    "title name label text caption heading message wording colour color background font size width height padding "
    "margin timeout limit delay interval port path url address version default value format type language database "
    "framework theme icon level status prefix suffix order threshold count rate schedule branch subject placeholder"
)
_OPPOSITES = dict(
    way
    for pair in word_set("left/right top/bottom true/false above/below enabled/disabled oldest/newest")
    for way in (pair.split("/"), pair.split("/")[::-1])
)
_VOWEL_SOUND = re.compile(r"(?i:[aei]|o(?!ne)|u(?!ni|s[ea]|rl|i|uid|til)|hour|8|1[18]\b)|[FHLMNRSX][A-Z]{1,2}\b|HT")
_SHAPES = [re.compile(r"[\w/]{2,}\.[a-z]{1,5}"), re.compile(r"/[\w/]+"), re.compile(r"[a-z]+(?:_\w+|[A-Z]\w+)")]
_LONGEST_ECHO_WORDS = 6
_PLACING = {stem(verb) for verb in word_set("go goes put belong live use make want need keep place write run call")}


def swap(draft: EditableText, ask: Swap) -> list[Replacement]:
    if any(kind(ask.about) and kind(ask.new) for kind in (thing_called, _bare_number)):  # "three should be five"
        ask = replace(ask, old=ask.about, about="")
    changes = _swap_quoted(draft, ask) if ask.old else _swap_unquoted(draft, ask)
    return [fitted for change in changes for fitted in _fitted(draft, change)]


def _bare_number(phrase: str) -> bool:
    amount = amount_in(phrase)
    return amount is not None and not amount.topic


def _swap_unquoted(draft: EditableText, ask: Swap) -> list[Replacement]:
    about = topic_of(tokenise(ask.about))
    if thing := thing_called(ask.new):
        spelled = _spelled(ask, thing)
        misheard = [] if about else misheard_as(draft, spelled)
        return _replace_term(misheard, spelled) if misheard else _swap_kind(draft, thing, spelled, about, ask.manner)
    if amount := amount_in(ask.new):
        return _swap_amount(draft, amount, about)
    words = tokenise(ask.new)
    if len(mentions := list(mentions_in(ask.new, words))) == 1:  # "a Postgres database"
        thing, span = mentions[0]
        about |= topic_of(word for word in words if not span.start <= word.start < span.end)
        return (
            [] if any(word.negates for word in words) else _swap_kind(draft, thing, span.of(ask.new), about, ask.manner)
        )
    if about or not words or any(word.negates for word in words):
        return []
    if words[-1].key in _OPPOSITES and len(topic_of(words)) == 1 and ask.new.lower() != "right":
        return _swap_opposite(draft, words[-1].key)
    if ask.manner == "said":
        return _replace_term(misheard_as(draft, ask.new), ask.new) or _swap_alike(draft, ask.new, words)
    return _swap_alike(draft, ask.new, words) if words[0].key == "the" else []


def _swap_opposite(draft: EditableText, new: str) -> list[Replacement]:
    """ "No, on the right" finds "on the left"."""
    spans = [word.span for word in draft.words if word.key in (new, _OPPOSITES[new])]
    if len(spans) != 1 or not _is_recent(draft, spans[0]) or _is_ruled_out(draft, spans[0]):
        return []
    is_a_side = [word.key for word in draft.before(spans[0])[-1:]] in (["the"], ["top"], ["bottom"], ["align"])
    return [Replacement(spans[0], new)] if new not in ("left", "right") or is_a_side else []  # not "right now"


def _swap_alike(draft: EditableText, new: str, words: list[Word]) -> list[Replacement]:
    """ "I meant session.py" finds the one file, and "I meant the logout bug" finds "the login bug"."""
    if shape := next((shape for shape in _SHAPES if shape.fullmatch(new)), None):
        spans = [word.span for word in draft.words if shape.fullmatch(draft.text, word.start, word.end)]
        return [] if any(_is_ruled_out(draft, span) for span in spans[:2]) else _replace_term(spans, new)
    if len(topic_of(words)) < 2 or len(words) > _LONGEST_ECHO_WORDS:
        return []
    changes = []
    for start in range(len(draft.words) - len(words) + 1):
        pairs = zip(draft.words[start : start + len(words)], words, strict=True)
        differing = [(old, word) for old, word in pairs if old.key != word.key]
        is_a_phrase = len(words) > 2 or (start > 0 and draft.words[start - 1].key in ARTICLES)
        if len(differing) == 1 and len(topic_of(differing[0])) == 2 and is_a_phrase:
            old, word = differing[0]
            changes.append(Replacement(old.span, new[word.start : word.end]))
    return changes if len(changes) == 1 else []


def _replace_term(spans: list[Span], term: str) -> list[Replacement]:
    """Misheard words may also stand for themselves elsewhere in the draft: "red is the error colour"."""
    return [Replacement(spans[0], term)] if len(spans) == 1 else []


def _swap_amount(draft: EditableText, amount: Amount, about: set[str]) -> list[Replacement]:
    numbers = (word for word in draft.words if word.is_number and is_adjustable(draft, word))
    changes = change_amount(draft, amount, numbers, about)
    says_what_it_counts = about or amount.unit or amount.topic
    return changes if changes and (says_what_it_counts or _is_recent(draft, changes[0].span)) else []


def _swap_kind(draft: EditableText, new: Thing, spelled: str, about: set[str], manner: Manner) -> list[Replacement]:
    about = about - {stem(word) for word in new.kind.split()}
    rivals = [mention for mention in draft.mentions if mention.thing.kind == new.kind]
    rivals = [mention for mention in rivals if _is_about(draft, mention, about)]
    if len({mention.thing.name for mention in rivals}) != 1 or any(_is_ruled_out(draft, each.span) for each in rivals):
        return []
    if all(_exists_already(draft, mention.span) for mention in rivals) and manner != "said":
        return []
    if new.kind not in PRODUCTS and (len(rivals) > 1 or not (about or _is_recent(draft, rivals[0].span))):
        return []
    return [Replacement(mention.span, spelled) for mention in rivals]


def _is_about(draft: EditableText, mention: Mention, about: set[str]) -> bool:
    if not about:
        return True
    coloured = topic_of(draft.after(mention.span)[:1]) if mention.thing.kind == COLOUR else set()
    return coloured <= about <= stems_in(draft.words_in(draft.clause_at(mention.span)))


def _exists_already(draft: EditableText, span: Span) -> bool:
    """In "the Python service is slow" or "read the CSV file", it is a fact and not a choice."""
    *earlier, last = ["", *(word.key for word in draft.before(span))]
    is_chosen = earlier[-1:] and earlier[-1] in ("to", "in", "into", "on", "with", "use", "using")
    return last in ("from", "uses", "existing", "current", "legacy", "old") or (
        last in ("the", "our") and not is_chosen
    )


def _is_recent(draft: EditableText, span: Span) -> bool:
    """A bare "make it red" may be about whatever was said since."""
    return span.start >= draft.sentences[-1].start


def _is_ruled_out(draft: EditableText, span: Span) -> bool:
    """After "don't use MySQL" or "move off MySQL", "make it Postgres" must not change that word."""
    return any(word.negates or word.key in ("instead", "rather", "off", "away") for word in draft.before(span))


def _swap_quoted(draft: EditableText, ask: Swap) -> list[Replacement]:
    old, new = tokenise(ask.old), tokenise(ask.new)
    if not old or not new or re.search(r"[,;.?!] ", ask.new):
        return []
    old_amount, new_amount = amount_in(ask.old), amount_in(ask.new)
    if old_amount and new_amount:
        return _swap_quoted_amount(draft, old_amount, new_amount)
    if ask.manner == "change" and _gives_a_value(ask, old, new):
        return _swap_unquoted(draft, replace(ask, old="", about=ask.old))
    if ask.manner != "change" and any(word.negates for word in new):
        return []
    spans = _places(draft, ask.old, old)
    if not spans or (ask.manner == "prefer" and any(_is_ruled_out(draft, span) for span in spans)):
        return []
    changes = [_aligned(draft, span, ask, new) for span in spans]
    return [change for change in changes if change] if all(changes) else []


def _swap_quoted_amount(draft: EditableText, old: Amount, new: Amount) -> list[Replacement]:
    numbers = [word for word in draft.words if word.key == old.key]
    if len(numbers) > 1 or old.unit:
        numbers = [number for number in numbers if change_amount(draft, old, [number], set())]
    return change_amount(draft, new, numbers, set())


def _gives_a_value(ask: Swap, old: list[Word], new: list[Word]) -> bool:
    if thing_called(ask.old) or (looks_like_code(ask.old) and not amount_in(ask.new)):
        return False
    if old[-1].key in _PROPERTIES and new[-1].key not in _PROPERTIES:
        return True
    if sounds_alike(ask.old, ask.new):
        return False
    is_a_name = ask.old[0].isupper()
    is_a_value = amount_in(ask.new) or thing_called(ask.new)
    return bool(is_a_value and not is_a_name) or (old[0].key == "the" and new[0].key not in ARTICLES)


def _places(draft: EditableText, quoted: str, old: list[Word]) -> list[Span]:
    """A name means the same thing wherever it is. Ordinary words must be in one place only."""
    thing = thing_called(quoted)
    spans = [mention.span for mention in draft.mentions if thing and mention.thing.name == thing.name]
    if spans and thing:
        return spans if len(spans) == 1 or thing.kind in PRODUCTS else []
    spans = draft.find(old)
    while not spans and len(old) > 1 and old[0].key in ARTICLES | PREPOSITIONS:
        old = old[1:]
        spans = draft.find(old)
    if any("-" in draft.text[max(0, start - 1) : start] + draft.text[end : end + 1] for start, end in spans):
        return []
    return spans if len(spans) == 1 or all(looks_like_code(span.of(draft.text)) for span in spans) else []


def _aligned(draft: EditableText, span: Span, ask: Swap, new: list[Word]) -> Replacement | None:
    """Leave out the words that only repeat the draft: "it goes on the settings screen, not profile"."""
    old, before, after = draft.words_in(span), draft.before(span), draft.after(span)
    new = _without_repeats(new, old, before, after)
    while len(old) > 1 and old[0].key in ARTICLES | PREPOSITIONS and not _can_stand_for(new[0], old[0]):
        old = old[1:]
    if new[0].key in ARTICLES and old[0].key not in ARTICLES and len(new) > 1 and _has_article(before):
        new = new[1:]
    text, span = ask.new[new[0].start : new[-1].end], Span(old[0].start, span.end)
    if ask.new[: new[0].start] in ("-", "--", ".", "#", "@", "$") and not draft.text[: span.start][-1:].strip():
        text = ask.new[: new[-1].end]
    if ask.manner != "change" and not _is_parallel(old, new) and not sounds_alike(span.of(draft.text), text):
        return None
    keys = [word.key for word in new]
    if ask.manner == "prefer" and keys != [word.key for word in old] and topic_of(new) <= topic_of(before + after):
        return None  # "from MySQL to Postgres", and then "Postgres, not MySQL"
    return Replacement(span, _cased(text, span.of(draft.text), ask))


def _without_repeats(new: list[Word], old: list[Word], before: list[Word], after: list[Word]) -> list[Word]:
    keys = [word.key for word in new]
    for count in range(min(len(new) - 1, len(after)), 0, -1):
        if keys[-count:] == [word.key for word in after[:count]]:
            new = new[:-count]
            break
    known = topic_of(before + after) | _PLACING
    for count in range(len(new) - 1, 0, -1):
        joins = (before and keys[count - 1] == before[-1].key) or _can_stand_for(new[count], old[0])
        if joins and topic_of(new[:count]) <= known and not _can_stand_for(new[0], old[0]):
            return new[count:]
    return new


def _can_stand_for(new: Word, old: Word) -> bool:
    return any(new.key in group and old.key in group for group in (ARTICLES, PREPOSITIONS))


def _has_article(before: list[Word]) -> bool:
    """However many words describe the thing: "a dark mode toggle"."""
    opener = next((word.key for word in reversed(before) if word.key in GRAMMAR_WORDS), "")
    return opener in ARTICLES | word_set("my our your their its")


def _is_parallel(old: list[Word], new: list[Word]) -> bool:
    """Whether the new words are the same sort of phrase, and not a sentence of their own."""
    grammar = {word.key for word in new if word.key in GRAMMAR_WORDS - ARTICLES} - {word.key for word in old}
    if _can_stand_for(new[0], old[0]):
        grammar -= {new[0].key}
    starts_with_verb = len(new) > len(old) and any(word.key in ARTICLES for word in new[1:])
    return not grammar and not starts_with_verb and len(topic_of(new)) <= len(topic_of(old)) + 1


def _spelled(ask: Swap, thing: Thing) -> str:
    return thing.spelling if ask.new.islower() or ask.opens_instruction or thing.is_ordinary_word else ask.new


def _cased(text: str, old: str, ask: Swap) -> str:
    thing = thing_called(text)
    if thing and (not thing.is_ordinary_word or thing_called(old)):
        return _spelled(replace(ask, new=text), thing)
    capital_is_chance = ask.opens_instruction and ask.new.startswith(text) and not looks_like_code(text)
    joins_up_a_name = " " in old and " " not in text and sounds_alike(old, text)
    return text[0].lower() + text[1:] if capital_is_chance and old[0].islower() and not joins_up_a_name else text


def _fitted(draft: EditableText, change: Replacement) -> list[Replacement]:
    """The change with a capital if it opens a sentence, and with "a" or "an" before it to suit."""
    span, text = change
    first = text.split()[0]
    if opens_sentence(draft.text, span.start) and draft.text[span.start].isupper() and first.isalpha():
        keeps_its_case = not first.islower() or ((thing := thing_called(text)) and thing.kind in PRODUCTS)
        return [change if keeps_its_case else Replacement(span, text[0].upper() + text[1:])]
    article = next((word for word in draft.before(span)[-1:] if word.key in ("a", "an")), None)
    if article is None:
        return [change]
    if re.search(r"\b[a-z]+[^sui]s\Z", text) and not topic_of(draft.after(span)[:1]):  # "a radio buttons"
        return [Replacement(Span(article.start, span.start), ""), change]
    return [Replacement(Span(article.start + 1, article.end), "n" if _VOWEL_SOUND.match(text) else ""), change]
