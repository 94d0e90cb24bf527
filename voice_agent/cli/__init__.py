"""The vybespk command."""
