"""Answering a question about the past from the history, with no model."""

from datetime import datetime

from voice_agent.english.grammar.recall import day_name, parse_query
from voice_agent.english.sentences.common import outline
from voice_agent.english.speakable import gist, sentences, speakable
from voice_agent.storage.history import History, HistoryRecord

MATCHES_SPOKEN = 2


def recall(history: History, question: str, now: datetime) -> str:
    query = parse_query(question, now)
    if query.words:
        found = history.search(query.words, MATCHES_SPOKEN, query.since, query.until)
    else:
        found = history.recent(MATCHES_SPOKEN, query.since, query.until)
    results = [history.result_of(record) for record in found if record.kind == "prompt"]
    records = sorted({record for record in (*found, *results) if record}, key=lambda record: record.id)
    return " ".join(_retell(record, query.words, now) for record in records) or "I found nothing about that."


def _retell(record: HistoryRecord, words: tuple[str, ...], now: datetime) -> str:
    day, agent = day_name(datetime.fromtimestamp(record.t), now), record.agent or "the agent"
    if record.kind == "answer":
        question, _, answer = record.text.partition("\n")
        return f"{day} you asked: {outline(question)} I said: {gist(answer)}"
    stems = [word[: max(4, len(word) - 3)] for word in words]
    relevant = [each for each in sentences(speakable(record.text)) if any(stem in each.lower() for stem in stems)]
    what = outline(" ".join(relevant[:2]) or gist(record.text))
    return f"{day} you told {agent}: {what}" if record.kind == "prompt" else f"{day} {agent} said: {what}"
