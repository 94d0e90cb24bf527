"""What each turn changed in the project, for review and undo by ear."""

from voice_agent.project.undo.snapshots import Snapshots

__all__ = ["Snapshots"]
