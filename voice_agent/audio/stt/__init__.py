"""From samples to words: finding speech, recognising it, and telling it from noise."""
