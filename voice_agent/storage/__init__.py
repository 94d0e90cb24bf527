"""Everything kept on disk: settings, keys, the session, history, usage and models."""
