"""Taking something out of a draft, when what remains is sure to mean what it did."""

import re
from typing import NamedTuple

from voice_agent.english.edits.editable_text import EditableText, Replacement
from voice_agent.english.edits.instructions import Cut, CutEnd
from voice_agent.text.stems import stems_in, topic_of
from voice_agent.text.tokens import ARTICLES, PREPOSITIONS, Span, Word, tokenise, word_set

_JOINT = re.compile(
    r"(?:[,;] (?:(?:and|but|or) )?| (?:and|but|or|plus) )(?:(?:then|also) )?| then "
    r"|,? (?=(?:with|using|including|without|so that|because) )"
)
_VERBS = word_set(
    "add allow avoid build bump cache call change check clean commit convert create delete deploy disable display do "
    "document don't drop email enable ensure export fetch fix format generate handle hide implement include install "
    "keep leave let limit load log make merge migrate move never notify open ping print publish push put read refactor "
    "remove rename replace restart retry return run save send set show skip sort split start stop store tag tell test "
    "time update upgrade upload use validate verify wrap write i it we you they please"
)
_ADDITIONS = word_set("with using including without so because")
_CONDITIONS = word_set("if when whenever unless once after before while until between both either otherwise")
_POINTS_BACK = word_set("it its it's they them that those these this otherwise")
_OPENERS = word_set("also and then please finally next first")
_MOST_PARTS = 50


class Part(NamedTuple):
    """A clause, or an item of a list."""

    joint: Span  # what ties it to the part before
    span: Span
    words: list[Word]

    @property
    def is_clause(self) -> bool:
        return len(self.words) > 1 and self.words[0].key in _VERBS

    @property
    def is_addition(self) -> bool:
        return self.words[0].key in _ADDITIONS


def cut_end(draft: EditableText, ask: CutEnd) -> list[Replacement]:
    words = ask.unit == "word"
    spans = [Span(*match.span()) for match in re.finditer(r"\S+", draft.text)] if words else draft.sentences
    chosen = spans[ask.where]
    return [_without(draft, Span(chosen[0].start, chosen[-1].end))] if chosen else []


def cut(draft: EditableText, ask: Cut) -> list[Replacement]:
    said = tokenise(ask.topic)
    topic = topic_of(said)
    holding = [sentence for sentence in draft.sentences if topic and topic <= stems_in(draft.words_in(sentence))]
    if len(holding) != 1:
        return []
    sentence = holding[0]
    parts = _parts(draft, sentence)
    found = [index for index, part in enumerate(parts) if topic <= stems_in(part.words)]
    if len(found) != 1 or not (ask.whole_part or _is_the_point(parts[found[0]], topic, said)):
        return []
    index = found[0]
    if index == 0 and all(part.is_addition for part in parts[1:]):
        return [] if _is_referred_to(draft, sentence) else [_without(draft, sentence)]
    if any(word.key in _CONDITIONS for part in parts[: index + 1] if part != parts[index] for word in part.words):
        return []
    return _cut_first(draft, parts, topic) if index == 0 else _cut_later(draft, parts, index)


def _parts(draft: EditableText, sentence: Span) -> list[Part]:
    end = sentence.start + len(sentence.of(draft.text).rstrip(".?!"))
    opener = re.compile(rf"(?:(?:{'|'.join(_OPENERS)}),? )*", re.IGNORECASE).match(draft.text, sentence.start, end)
    start = opener.end() if opener else sentence.start
    joints = [Span(start, start), *(Span(*mark.span()) for mark in _JOINT.finditer(draft.text, start, end))]
    ends = [*(joint.start for joint in joints[1:]), end]
    spans = [Span(joint.end, end) for joint, end in zip(joints, ends, strict=True)]
    parts = [Part(joint, span, draft.words_in(span)) for joint, span in zip(joints, spans, strict=True)]
    return parts if len(parts) <= _MOST_PARTS and all(part.words for part in parts) else []


def _is_the_point(part: Part, topic: set[str], said: list[Word]) -> bool:
    """In "add logging to the cache layer", that is the logging: "remove the cache" means something else."""
    if any(word.negates for word in part.words):
        return False  # "skip the migrations" agrees with "don't touch the migrations"
    words = part.words[1:] if part.is_addition else part.words
    quoted = {word.key for word in said}
    end = next((at for at, word in enumerate(words) if word.key in PREPOSITIONS - quoted), len(words))
    head = words[:end]
    return bool(head) and topic <= stems_in(head) and (topic_of(head[-1:]) <= topic or topic_of(head[:1]) == topic)


def _is_referred_to(draft: EditableText, sentence: Span) -> bool:
    """Without "Add a cache.", "It should expire." would be about something else."""
    index = draft.sentences.index(sentence)
    following = draft.sentences[index + 1 : index + 2]
    if not following or any(word.key in _POINTS_BACK for word in draft.words_in(sentence)[:3]):
        return False
    return any(word.key in _POINTS_BACK for word in draft.words_in(following[0])[:3])


def _cut_first(draft: EditableText, parts: list[Part], topic: set[str]) -> list[Replacement]:
    first, second = parts[:2]
    if first.words[0].key in _CONDITIONS or any(word.negates for word in first.words) or second.is_addition:
        return []
    if not second.is_clause:  # "write tests and docs" keeps its verb
        if not first.is_clause or topic_of(first.words[1:]) != topic:
            return []
        keeps_article = first.words[1].key == "the" and second.words[0].key not in ARTICLES
        return [Replacement(Span(first.words[1 + keeps_article].start, second.span.start), "")]
    if not first.is_clause or any(word.key in _POINTS_BACK for word in second.words):
        return []
    subject = next((at for at, word in enumerate(first.words[:3]) if word.key in ("should", "must", "to")), None)
    if subject is not None and subject + 1 < len(first.words):  # "it should ping and time out"
        return [Replacement(Span(first.words[subject + 1].start, second.span.start), "")]
    initial = draft.text[second.span.start]
    capital = draft.text[first.span.start].isupper()
    return [Replacement(Span(first.span.start, second.span.start + 1), initial.upper() if capital else initial)]


def _cut_later(draft: EditableText, parts: list[Part], index: int) -> list[Replacement]:
    previous, part = parts[index - 1 : index + 1]
    following = parts[index + 1] if index + 1 < len(parts) else None
    if part.is_clause or part.is_addition:
        if following and (not following.is_clause or any(word.key in _POINTS_BACK for word in following.words)):
            return []
    elif not _is_a_whole_item(part, previous) or (following and following.is_addition):
        return []
    changes = [Replacement(Span(part.joint.start, part.span.end), "")]
    joint = part.joint.of(draft.text)
    closes_a_list = re.search(r"\b(?:and|or) \Z", joint) and previous.joint.of(draft.text) == ", "
    if closes_a_list and previous.is_clause == part.is_clause:
        changes.append(Replacement(previous.joint, joint if index > 2 else joint.lstrip(",")))
    return changes


def _is_a_whole_item(item: Part, previous: Part) -> bool:
    """Not "integration tests" of "unit and integration tests", nor "docs for it" of "tests and docs for it"."""
    if any(word.key in PREPOSITIONS for word in item.words):
        return False
    return len(item.words) == 1 or item.words[0].key in ARTICLES or previous.words[-1].key.endswith("s")


def _without(draft: EditableText, span: Span) -> Replacement:
    """Cut a span, with the space on one side of it."""
    rest = draft.text[span.end :]
    if rest.strip():
        return Replacement(Span(span.start, len(draft.text) - len(rest.lstrip())), "")
    return Replacement(Span(len(draft.text[: span.start].rstrip()), len(draft.text)), "")
