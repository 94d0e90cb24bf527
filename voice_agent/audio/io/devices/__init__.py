"""Microphones and outputs: which to use, keeping their streams alive, and one-off use by commands."""

from voice_agent.audio.io.devices.once import play, record

__all__ = ["play", "record"]
