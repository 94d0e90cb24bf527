"""Indexes one folder, and writes its lexicon to standard output: first without the symbols, then with them."""

import os
import pickle
import sys
from pathlib import Path

from voice_agent.english.project_words.lexicon import Lexicon
from voice_agent.project.vocabulary.project_terms import defined_terms, list_files, listed_terms

MANY_FILES = 1_000  # these take seconds, which must not come out of the recognisers' time


def _send(lexicon: Lexicon) -> None:
    pickle.dump(lexicon, sys.stdout.buffer)
    sys.stdout.flush()


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    files = list_files(folder)
    if len(files) > MANY_FILES:
        os.nice(10)
    terms = listed_terms(folder, files)
    _send(Lexicon.of(terms))
    _send(Lexicon.of(terms | defined_terms(folder, files)))
