"""The tokeniser, stemmer, sound-alike key, number reader and secret detector that everything else builds on."""
