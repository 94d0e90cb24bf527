"""Model-written sentences for `evals.project_words`: frames for a project's names, and English that has none."""

import random
import re
from dataclasses import dataclass
from pathlib import Path

from voice_agent.english.project_words.terms import Term, TermKind
from voice_agent.project.vocabulary.project_terms import defined_terms, list_files, listed_terms

# Some frames say what kind of thing the name is, and some leave it bare, as people do.
FRAMES = {
    TermKind.FILE: (
        "Fix the imports in {}.",
        "Open {} and remove the dead code.",
        "Can you split {} into two smaller pieces?",
        "There is a typo near the top of {}.",
        "Don't touch {} for now.",
        "I think {} needs a better opening comment.",
        "Compare {} with last week's version.",
        "Move those helpers out of {} and run the tests.",
    ),
    TermKind.FUNCTION: (
        "Add a test for the {} function.",
        "Why does {} return nothing here?",
        "Rename {} to something clearer.",
        "The {} method should log a warning.",
        "We call {} twice, so cache the result.",
        "There's an off by one error in {}.",
        "Make {} handle an empty list.",
        "I think {} is too slow.",
        "Add type hints to {} and its callers.",
    ),
    TermKind.TYPE: (
        "Add a docstring to the {} class.",
        "Make {} a frozen data class.",
        "Create a subclass of {} for the tests.",
        "Where do we use {} at the moment?",
        "The constructor of {} takes too many arguments.",
        "Move the {} class into its own file.",
    ),
    TermKind.CONSTANT: ("Change the {} constant to ten.", "Where is {} defined?", "Set {} from the environment."),
    TermKind.BRANCH: ("Check out the {} branch.", "Merge {} into main.", "Rebase on {} before you push."),
    TermKind.DEPENDENCY: ("Upgrade {} to the latest version.", "Do we still need the {} package?", "Pin {} for now."),
}
SHARES = {
    TermKind.FILE: 30,
    TermKind.FUNCTION: 32,
    TermKind.TYPE: 20,
    TermKind.CONSTANT: 5,
    TermKind.BRANCH: 4,
    TermKind.DEPENDENCY: 9,
}
MAX_WORDS = 5  # nobody says a longer name in full
SAID_AS = {".": "dot", "/": "slash", "py": "pie", "md": "M D", "txt": "text", "json": "Jason", "src": "source"}

ORDINARY = (
    "Add a retry when the request times out.",
    "The error message should say which file was missing.",
    "Read the user's name from the session and show it in the header.",
    "We need to handle the case where the response is empty.",
    "Make the test client follow redirects by default.",
    "Don't send the cookie to another host.",
    "The status code should be different when the token has expired.",
    "Check the content type before you parse the body.",
    "I want to load the config once at start up.",
    "Please run the tests and tell me what failed.",
    "Close the connection after each request.",
    "The command line flags should be documented in the help text.",
    "Get the value from the cache, or compute it if it isn't there.",
    "Add a column for the date when the order was created.",
    "The progress bar flickers when the window is too narrow.",
    "Use a context manager so that the file is always closed.",
    "Drop the table and create the index again.",
    "There is too much white space at the end of each line.",
    "Write a short note in the change log about this fix.",
    "Keep the default value the same as before.",
    "Red is the error colour, and green is for success.",
    "Put a blue dot next to every unread message.",
    "That function does too much, so split it in two.",
    "The base class should not know about its children.",
    "Sort the list of files by size, largest first.",
    "Can you make the time limit a setting?",
    "Render the template with the current user and the page title.",
    "If the path is not a directory, raise an error.",
    "Remove the old handler and update the docs.",
    "Set the log level from an environment variable.",
    "The server is running but nothing is listening on that port.",
    "We should stream the download instead of holding it in memory.",
    "Open a new branch and commit what you have so far.",
    "The query string needs to be encoded properly.",
    "Show the stack trace only in debug mode.",
    "Make sure that static files are served with the right headers.",
    "There were too many redirects, so the browser gave up.",
    "Add basic auth to the admin pages.",
    "The last migration failed halfway through.",
    "Print the version number and exit.",
    "Could you put the apple pie in the oven for twenty minutes?",
    "Jason said that he would pick up the children at four.",
    "I left the flask of tea on the kitchen table.",
    "The train was late again, so I walked home along the river.",
    "Did you remember to feed the cat this morning?",
    "Her new class starts on Monday at nine on the dot.",
    "They had to slash prices to sell the rest of the stock.",
    "These results underscore how little we know.",
    "We can go to the library after lunch if it stops raining.",
    "A rich black coffee would be lovely, thank you.",
    "He made a dash for the door when the package arrived.",
    "The branch fell on the car during the storm.",
    "My sister is ready to move into her new flat.",
    "Please turn the music down, I'm trying to think.",
    "It was a rough week, but the sequel was worth the wait.",
    "You need a different method for cooking brown rice.",
    "The constant noise from the road keeps me awake.",
    "Let's get a table by the window and look at the menu.",
    "Nobody has any idea where the spare key went.",
    "Type your name at the top and click the green button.",
)


@dataclass(frozen=True)
class Sentence:
    spoken: str
    repository: Path
    name: str  # the one identifier in it, as written
    kind: TermKind


def coding_sentences(repository: Path, count: int, seed: int) -> list[Sentence]:
    """About names drawn at random, leaving out those that are a plain word, which any recogniser can write."""
    files = list_files(repository)
    terms = sorted(term for term in listed_terms(repository, files) | defined_terms(repository, files) if _fits(term))
    chance = random.Random(seed)
    unused = {kind: list(dict.fromkeys(term.name for term in terms if term.kind is kind)) for kind in FRAMES}
    sentences: list[Sentence] = []
    while len(sentences) < count and (kinds := [kind for kind in FRAMES if unused[kind]]):
        [kind] = chance.choices(kinds, [SHARES[kind] for kind in kinds])
        name = unused[kind].pop(chance.randrange(len(unused[kind])))
        sentences.append(Sentence(chance.choice(FRAMES[kind]).format(_say(name)), repository, name, kind))
    return sentences


def _fits(term: Term) -> bool:
    words = len(_say(term.name).split())
    return (1 if term.kind is TermKind.DEPENDENCY else 2) <= words <= MAX_WORDS + 2 * (term.kind is TermKind.FILE)


def _say(name: str) -> str:
    """With no "underscore" or "camel case", and deliberately without the product's own way of splitting names."""
    pieces = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[./]", name.lower() if "_" in name else name)
    return " ".join(SAID_AS.get(piece, piece if piece.isupper() else piece.lower()) for piece in pieces)
