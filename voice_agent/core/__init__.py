"""The conversation. It takes an event and the time, and returns effects; it never waits or does I/O."""
