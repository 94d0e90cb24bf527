"""The draft, and the dictation, edits and corrections that change it."""
