"""Rules about words: what a phrase means, how to say a thing aloud, how risky a request is."""
