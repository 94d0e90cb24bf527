"""Vybespk: run a coding agent by voice."""
