"""Text to speech, and the cue sounds."""
