"""The vocabulary that every layer shares: events, effects, settings, the view and the adapters' protocols."""
