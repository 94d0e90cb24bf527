"""The one open question, and the sends and agents' requests that ask it."""
