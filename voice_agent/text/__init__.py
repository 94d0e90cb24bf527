"""Words, numbers, names and secrets in text. Everything that reads or says text builds on these."""
