"""Figures printed beside their targets."""

from dataclasses import dataclass


@dataclass
class Figures:
    missed: int = 0

    def note(self, name: str, figure: str) -> None:
        print(f"{name:58}{figure}", flush=True)

    def check(self, name: str, figure: str, target: str, met: bool) -> None:
        self.missed += not met
        self.note(name, f"{figure:34}{target:26}{'ok' if met else 'MISSED'}")

    @property
    def exit_status(self) -> int:
        return 1 if self.missed else 0
