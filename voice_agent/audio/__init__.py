"""Hearing and speaking: devices, echo, voice activity, recognisers, speaker ID, the voice and its cues."""
