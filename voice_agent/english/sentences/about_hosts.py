"""What an agent's host and its clients say.

A host does not know what the listener calls its agent, so a sentence about the agent starts with "{agent}", and
whoever speaks or prints it calls `with_title`. A template that also takes fields doubles those braces.
"""

from voice_agent.english.sentences.common import about


def with_title(text: str, title: str) -> str:
    """Hosts and outboxes of the first release give only what follows the title: "hit a rate limit"."""
    return about(title, text.removeprefix("{agent} "))
