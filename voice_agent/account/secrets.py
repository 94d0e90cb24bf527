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
    [a-z] | \d+ | zero | oh | one | two | three | four | five | six | seven | eight | nine | ten | eleven | twelve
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
    r"\b(?:[srp]k|gh[pousr]|github\ pat|glpat|xox[a-z]|hf|npm|pypi|whsec|vyb)[-\ ](?-i:[\w-]{0,20}[A-Z\d])[\w-]{3}",
    r"(?:\d[\ ,.-]{0,2}){6}(?<!\d{4}-\d\d)",  # codes, cards and phone numbers, but not dates
    rf"\b(?:(?:{_SPOKEN_CHARACTER})(?:[\ ,.-]{{1,3}}|$)){{6}}",  # something being spelled out
]
_SIGN = re.compile("|".join(f"(?:{sign})" for sign in _SIGNS), re.IGNORECASE | re.VERBOSE)
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
_LONG_RUN = re.compile(r"[A-Za-z0-9!@#$%^&*+]{8,}")
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+|\W")


def may_hold_secret(text: str) -> bool:
    as_words = _WORD_START.sub(" ", text).replace("_", " ")
    return bool(_SIGN.search(text) or _SIGN.search(as_words)) or any(map(_looks_random, _LONG_RUN.findall(text)))


def _looks_random(run: str) -> bool:
    """Names are made of a few whole words. Keys keep changing between letters, capitals, digits and signs."""
    pieces = _PIECE.findall(run.strip("*!"))
    choppy = len(pieces) >= 4 and len(run) < 3.5 * len(pieces)
    return choppy or any(len(piece) >= 20 for piece in pieces)
