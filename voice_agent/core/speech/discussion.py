"""The recent side questions about one agent's work, with their answers."""

from collections.abc import Iterable

from voice_agent.domain.effects import Exchange

EXCHANGES_KEPT = 12


class Discussion:
    def __init__(self, exchanges: Iterable[Exchange] = ()) -> None:
        self.exchanges = tuple(exchanges)

    @property
    def latest(self) -> Exchange:
        """Empty if nothing has been asked."""
        return self.exchanges[-1] if self.exchanges else Exchange("", "")

    def add(self, exchange: Exchange) -> None:
        self.exchanges = (*self.exchanges, exchange)[-EXCHANGES_KEPT:]

    def remove(self, exchange: Exchange | None) -> None:
        self.exchanges = tuple(each for each in self.exchanges if each is not exchange)

    def take(self) -> tuple[Exchange, ...]:
        taken, self.exchanges = self.exchanges, ()
        return taken

    def restore(self, earlier: Iterable[Exchange]) -> None:
        self.exchanges = (*earlier, *self.exchanges)
