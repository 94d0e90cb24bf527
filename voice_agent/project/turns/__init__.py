"""What each turn changed in the project, for review and undo by ear."""

from voice_agent.project.turns.keeper import TurnKeeper

__all__ = ["TurnKeeper"]
