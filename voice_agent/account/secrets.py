"""Whether text may hold a secret, written or spoken. It errs towards yes: a false alarm only shares less."""

import re

_NAMES = r"""
    pass[ -]?(?:word|phrase|code|key) | passwd | pwd | secret | credential | bearer | token | pin | otp | cvv | cvc
  | (?:api|a\.?\ p\.?\ i\.?|access|private|ssh|signing|licen[cs]e|encryption|master|product|auth|deploy|gpg|pgp|aws
      |stripe|open\ ?ai|anthropic|account|service|wi-?fi|my|our)[ -]?key
  | (?:seed|recovery|backup|security|verification|access|one[ -]time|two[ -]factor|2fa|door|alarm|unlock|login|sort)
      [ -](?:phrase|code|word|answer|question)
  | (?:card|account|routing|passport|licen[cs]e|insurance)[ -]number | (?:credit|debit)[ -]card
  | social\ security | ssn | iban | mnemonic | maiden\ name | connection\ string | authorization
"""
_SPOKEN_CHARACTER = r"""
    [a-z] | \d+ | zero | oh | one | two | three | four | five | six | seven | eight | niner? | ten | eleven | twelve
  | (?:thir|four|fif|six|seven|eigh|nine)teen | (?:twen|thir|for|fif|six|seven|eigh|nine)ty | double | triple
  | dash | hyphen | underscore | bang | hash | dollar | exclamation(?:\ mark|\ point)? | capital
  | (?:upper|lower)\ ?case
  | alpha | bravo | charlie | delta | echo | foxtrot | golf | hotel | india | juliett? | kilo | lima | mike | november
  | oscar | papa | quebec | romeo | sierra | tango | uniform | victor | whiske?y | x-?ray | yankee | zulu
"""
# Every repeat is bounded or anchored at the start of a word, so the cost is linear in the text.
_SIGNS = [
    rf"(?<![a-z])(?:{_NAMES})s?(?![a-z])",
    r"\b(?:key|pass|login|combination)\W{0,2}(?:\ is\b|\ equals\b|s\ \S{0,20}\d|[:=])",  # "the key is ..."
    r"\b(?:log|sign)\ ?in\ (?:as|with)\b",
    r"_(?:key|pass|auth|dsn)\W{0,2}[:=]",
    r"://[^\s/@]{1,300}@ | \s(?:-u|--user)[ =]\S{1,100}:\S",  # a password in an address or a curl command
    r"-----BEGIN",
    r"\b[a-z]{5,30}\d{1,5}(?![\w-])(?<!python\d)",  # hunter2
    r"\b(?:[srp]k|gh[pousr]|github\ pat|glpat|xox[a-z]|hf|npm|pypi|whsec|vyb)[-\ ](?-i:[\w-]{0,20}[A-Z\d])[\w-]{3}",
    r"(?:\d[\ ,.-]{0,2}){6}",  # codes, cards and phone numbers
    rf"\b(?:(?:{_SPOKEN_CHARACTER})(?:[\ ,.-]{{1,3}}|$)){{6}}",  # something being spelled out
]
_SIGN = re.compile("|".join(f"(?:{sign})" for sign in _SIGNS), re.IGNORECASE | re.VERBOSE)
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
_DATE = re.compile(r"\b(?:19|20)\d\d-[01]\d-[0-3]\d\b")
_RUN = re.compile(r"[A-Za-z0-9!@#$%^&*+]{8,}")
_LONG_RUN = re.compile(r"[A-Za-z0-9_+-]{20,}")
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+|[!@#$%^&*+]")


def may_hold_secret(text: str) -> bool:
    text = _DATE.sub("today", text)
    as_words = _WORD_START.sub(" ", text).replace("_", " ")
    return (
        bool(_SIGN.search(text) or _SIGN.search(as_words))
        or any(map(_looks_like_a_password, _RUN.findall(text)))
        or any(map(_looks_like_a_key, _LONG_RUN.findall(text)))
    )


def _looks_like_a_password(run: str) -> bool:
    """It keeps changing between letters, digits and signs."""
    run = run.strip("*!")
    return not run.isalpha() and len(_PIECE.findall(run)) >= 4


def _looks_like_a_key(run: str) -> bool:
    """A long name is whole words: it has no digits, and its pieces are neither mostly tiny nor ever huge."""
    pieces = _PIECE.findall(run)
    lengths = [len(piece) for piece in pieces] or [0]
    tiny = sum(length <= 2 for length in lengths)
    return any(map(str.isdigit, pieces)) or max(lengths) >= 20 or (tiny >= 3 and sum(lengths) < 4 * len(lengths))
