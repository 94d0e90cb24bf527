"""Answering a question about the past from the history, with no model."""

from datetime import datetime

from voice_agent.english.grammar.history_query import parse_query
from voice_agent.english.narration.speakable import gist, sentences, speakable
from voice_agent.english.sentences import about_project as say
from voice_agent.english.sentences.common import outline
from voice_agent.storage.history import History, HistoryRecord
from voice_agent.text.stems import stem

MATCHES_SPOKEN = 2


def recall(history: History, question: str, now: datetime) -> str:
    query = parse_query(question, now)
    if query.words:
        found = history.search(query.words, MATCHES_SPOKEN, query.since, query.until)
    else:
        found = history.recent(MATCHES_SPOKEN, query.since, query.until)
    results = [history.result_of(record) for record in found if record.kind == "prompt"]
    records = sorted({record for record in (*found, *results) if record}, key=lambda record: record.id)
    return " ".join(_retell(record, query.words, now) for record in records) or say.NOTHING_FOUND


def _retell(record: HistoryRecord, words: tuple[str, ...], now: datetime) -> str:
    day, agent = say.day_name(datetime.fromtimestamp(record.t), now), record.agent or "the agent"
    if record.kind == "answer":
        question, _, answer = record.text.partition("\n")
        return say.YOU_ASKED.format(day=day, question=outline(question), answer=gist(answer))
    relevant = [each for each in sentences(speakable(record.text)) if any(stem(word) in each.lower() for word in words)]
    what = outline(" ".join(relevant[:2]) or gist(record.text))
    return (say.YOU_TOLD if record.kind == "prompt" else say.AGENT_SAID).format(day=day, agent=agent, what=what)
