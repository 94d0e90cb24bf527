"""Codex: its own screen in the pane, attached to an app server that we join as a second client."""
