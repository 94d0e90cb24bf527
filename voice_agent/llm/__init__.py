"""Language models: providers, drafting, summaries and read-only research."""
