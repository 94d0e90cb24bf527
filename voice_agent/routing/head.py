"""The small trained part of the local router: one hidden layer over an utterance's features."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from voice_agent.domain.failure import Failure
from voice_agent.domain.intents import Route
from voice_agent.english.sentences import about_routing as say
from voice_agent.routing.encoder import Vectors
from voice_agent.routing.features import Features

FILE = Path(__file__).with_name("head.npz")
VERSION = 1
_WEIGHTS = ("centre", "scale", "from_numbers", "from_terms", "to_routes")


@dataclass(frozen=True)
class Head:
    routes: list[Route]
    terms: list[str]
    centre: Vectors  # of `Features.numbers`, over the training examples
    scale: Vectors
    from_numbers: Vectors  # a row for each of `Features.numbers`, a column for each hidden unit
    from_terms: Vectors  # a row for each term
    to_routes: Vectors  # a row for each hidden unit, a column for each route

    @classmethod
    def load(cls, path: Path = FILE) -> "Head":
        with np.load(path) as saved:
            if saved["version"] != VERSION:
                raise Failure(say.OTHER_VERSION.format(path=path))
            weights = (saved[name].astype(np.float32) for name in _WEIGHTS)
            return cls(list(map(Route, saved["routes"])), saved["terms"].tobytes().decode().split("\n"), *weights)

    def save(self, path: Path = FILE) -> None:
        np.savez_compressed(
            path,
            version=VERSION,
            routes=[str(route) for route in self.routes],
            terms=np.frombuffer("\n".join(self.terms).encode(), dtype=np.uint8),
            **{name: getattr(self, name).astype(np.float16) for name in _WEIGHTS},
        )

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {term: row for row, term in enumerate(self.terms)}

    def odds(self, features: Features) -> dict[Route, float]:
        rows = sorted(self._rows[term] for term in features.terms if term in self._rows)
        numbers = (features.numbers - self.centre) * self.scale
        # einsum, because a matrix product would wake BLAS threads that then spin.
        hidden = np.einsum("n,nh", numbers, self.from_numbers) + self.from_terms[rows].sum(axis=0)
        scores = np.einsum("h,hr", np.maximum(hidden, 0), self.to_routes)
        return dict(zip(self.routes, softmax(scores).tolist(), strict=True))


def softmax(scores: Vectors) -> Vectors:
    raised = np.exp(scores - scores.max(axis=-1, keepdims=True))
    shares: Vectors = raised / raised.sum(axis=-1, keepdims=True)
    return shares
