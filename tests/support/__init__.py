"""Fixtures: the virtual clock, sandboxes for the real agents, and loopback stand-ins for remote services."""
