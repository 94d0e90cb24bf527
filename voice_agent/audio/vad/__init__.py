"""Voice activity detection: which frames are speech, and where an utterance ends."""
