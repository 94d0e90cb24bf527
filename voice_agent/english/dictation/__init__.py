"""Rules for dictated words: fillers, broken-off sentences, held remarks, and whether a rewrite is faithful."""
