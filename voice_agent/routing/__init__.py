"""Where speech goes when it matches no phrase: into the draft, to a side answer, or nowhere."""

from voice_agent.routing.loading import load_classifier

__all__ = ["load_classifier"]
