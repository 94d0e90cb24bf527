"""Fits the head by gradient descent. With so few examples, heavy dropout is what makes it generalise."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voice_agent.domain.intents import Route
from voice_agent.routing.encoder import WIDTH, Vectors
from voice_agent.routing.features import Features
from voice_agent.routing.head import Head, softmax

HIDDEN_UNITS = 96
EPOCHS = 5
BATCH = 64
RATE = 0.002
TERM_RATE = 0.004
NUMBER_DROPOUT, TERM_DROPOUT, HIDDEN_DROPOUT = 0.25, 0.4, 0.3
MEANING_SPREAD, SETTING_SPREAD = 0.1, 0.7  # the thousands from the encoder must not drown the few from the context
SMOOTHING = 0.02
FEWEST_SOURCES = 2  # written examples that a term must occur in


@dataclass(frozen=True, slots=True)
class Lesson:
    source: int  # the example that this is a variant of
    route: Route
    features: Features


class _Adam:
    def __init__(self, weights: Vectors, rate: float) -> None:
        self._weights, self._rate = weights, rate
        self._mean, self._square = np.zeros_like(weights), np.zeros_like(weights)
        self._steps = np.zeros((len(weights), 1), dtype=np.float32)

    def step(self, gradient: Vectors, pace: float, rows: slice | list[int] = slice(None)) -> None:
        self._steps[rows] += 1
        mean = self._mean[rows] = 0.9 * self._mean[rows] + 0.1 * gradient
        square = self._square[rows] = 0.99 * self._square[rows] + 0.01 * gradient**2
        self._weights[rows] -= pace * self._rate * mean / (np.sqrt(square / (1 - 0.99 ** self._steps[rows])) + 1e-4)


def fit(lessons: Sequence[Lesson], seed: int = 0) -> Head:
    random = np.random.default_rng(seed)
    numbers = np.stack([lesson.features.numbers for lesson in lessons])
    head = _untrained(lessons, numbers, random)
    numbers -= head.centre
    numbers *= head.scale
    row_of = {term: row for row, term in enumerate(head.terms)}
    terms = [sorted(row_of[term] for term in lesson.features.terms if term in row_of) for lesson in lessons]
    wanted = np.eye(len(head.routes), dtype=np.float32)[[head.routes.index(lesson.route) for lesson in lessons]]
    wanted = wanted * (1 - SMOOTHING) + SMOOTHING / len(head.routes)
    learners = _Adam(head.from_numbers, RATE), _Adam(head.from_terms, TERM_RATE), _Adam(head.to_routes, RATE)

    def dropout(shape: tuple[int, ...], share: float) -> Vectors:
        return ((random.random(shape, dtype=np.float32) >= share) / (1 - share)).astype(np.float32)

    order = np.concatenate([random.permutation(len(lessons)) for _ in range(EPOCHS)])
    for start in range(0, len(order), BATCH):
        batch, pace = order[start : start + BATCH], 1 - start / len(order)
        rows, present = _presence([terms[index] for index in batch])
        present *= dropout(present.shape, TERM_DROPOUT)
        shown = numbers[batch] * dropout((len(batch), numbers.shape[1]), NUMBER_DROPOUT)
        summed = shown @ head.from_numbers + present @ head.from_terms[rows]
        gate = (summed > 0) * dropout(summed.shape, HIDDEN_DROPOUT)
        error = (softmax((summed * gate) @ head.to_routes) - wanted[batch]) / len(batch)
        blame = (error @ head.to_routes.T) * gate
        learners[0].step(shown.T @ blame, pace)
        learners[1].step(present.T @ blame, pace, rows)
        learners[2].step((summed * gate).T @ error, pace)
    return head


def _untrained(lessons: Sequence[Lesson], numbers: Vectors, random: np.random.Generator) -> Head:
    sources = Counter(term for _, term in {(one.source, term) for one in lessons for term in one.features.terms})
    terms = sorted(term for term, count in sources.items() if count >= FEWEST_SOURCES)
    routes = sorted({lesson.route for lesson in lessons})
    from_encoder = np.arange(numbers.shape[1]) < numbers.shape[1] // WIDTH * WIDTH
    return Head(
        routes,
        terms,
        centre=numbers.mean(axis=0),
        scale=(np.where(from_encoder, MEANING_SPREAD, SETTING_SPREAD) / (numbers.std(axis=0) + 1e-3)).astype(
            np.float32
        ),
        from_numbers=0.03 * random.standard_normal((numbers.shape[1], HIDDEN_UNITS), np.float32),
        from_terms=np.zeros((len(terms), HIDDEN_UNITS), dtype=np.float32),
        to_routes=0.1 * random.standard_normal((HIDDEN_UNITS, len(routes)), np.float32),
    )


def _presence(terms: list[list[int]]) -> tuple[list[int], Vectors]:
    """The terms that occur in a batch, and which lesson has which."""
    rows, columns = np.unique([row for lesson in terms for row in lesson], return_inverse=True)
    present = np.zeros((len(terms), len(rows)), dtype=np.float32)
    present[np.repeat(np.arange(len(terms)), [len(lesson) for lesson in terms]), columns] = 1
    return rows.tolist(), present
