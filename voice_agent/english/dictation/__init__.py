"""Rules for dictated words: fillers, broken-off sentences, asides, and whether a rewrite is faithful."""
