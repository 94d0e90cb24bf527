"""Utterances: their order, their meaning, and the record of where each went."""
