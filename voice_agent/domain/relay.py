"""How a relay marks its own words, on whichever API it is speaking."""

REFUSAL_HEADER = "x-vybespk-refusal"
NOTICE_HEADER = "x-vybespk-notice"  # such as that an allowance has run out, and credit now pays
MAX_SENTENCE_CHARS = 300
