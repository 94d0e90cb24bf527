"""Microphones and outputs: which to use, keeping their streams alive, and one-off use by commands."""
