"""Removing our own voice from the microphone."""
