"""Deciding what open-ended speech was: dictation, an edit, a question or an aside."""
