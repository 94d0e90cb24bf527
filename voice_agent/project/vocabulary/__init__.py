"""The words of each project, and those that the person taught, kept ready for correcting a transcript."""

from voice_agent.project.vocabulary.vocabulary import Vocabulary

__all__ = ["Vocabulary"]
