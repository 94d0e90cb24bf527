"""Finding secrets in text, at three levels of certainty. Each level includes the one before.

`holds_credential` knows keys by their shape. `masked` also hides a value that a name announces, and leaves words,
code, hashes and paths alone. `may_hold_secret` takes any hint, written or spoken: a false alarm only shares less.
"""

import re

HIDDEN = "[hidden]"

# What goes before the secret and stays is in the group `kept`.
_CREDENTIAL = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
    r"(?:(?:(?!-----BEGIN).)*?-----END [A-Z ]{1,50}-----|(?:(?:[\s>-]|\\n){0,40}+[A-Za-z\d+/=]{16,}+)*+)"
    r"|(?<![^\W_])(?<!-)(?:sk-(?:ant|proj)-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|xox[abeprs]-)[\w-]{6,}"
    r"|(?<![\w-])(?:sk-|whsec_|glpat-|npm_|hf_|pypi-|AIza|ya29\.|xapp-|xai-|gsk_|sbp_|shpat_|dop_v1_|tskey-|hvs\.)"
    r"(?=[\w-]{0,60}\d)[\w-]{20,}"
    r"|(?<![\w-])(?:vyb_[\w-]{40,}|SG\.[\w-]{20,}\.[\w-]{20,}|\d{8,10}:AA[\w-]{30,})"
    r"|\b(?:AKIA|ASIA)[A-Z\d]{12,16}\b"
    r"|(?<![\w-])eyJ[\w-]{10,}(?:\.[\w-]+){0,2}"
    r"|(?P<kept>://[^\s/:@]{0,100}:)(?!\d+[/?])(?:[^\s/]{1,200}|[\w/+=]{1,200})(?=@)",
    re.DOTALL,
)
# A request that carries one of these is going to the service that issued it, so it is masked but no cause for alarm.
_IN_A_REQUEST = re.compile(
    r"(?P<kept>://(?=[\w-]{20,200}@)|hooks\.slack\.com/services/|discord\.com/api/webhooks/"
    r"|[?&](?:key|sig|signature)=|\bsession_?id=)(?=[\w%+/=-]{0,60}\d)[\w%+/=-]{20,}"
)
# Names that end in one of these hold a secret: `DB_PASSWORD` and `apiKey`, but not `max_tokens` or `TOKEN_URL`.
_SECRET_NAME = r"""
    (?: pass(?:word|wd|phrase|code) | secret | token | (?<=_)(?:pass|pwd?) | (?<=;)pwd
      | (?:api|secret|access|private|auth|signing|encryption|master|licen[cs]e|account)[_ -]?key(?:_base)? )
    (?: _(?:\d|prod|production|staging|dev|test|live|local|old|new) )?"""
_UNSURE_NAMES = ("_KEY", "_PAT", "_CREDENTIALS")  # a cache has keys too
# An unquoted value ends where a shell would end it, so that no part of a command is hidden along with it.
_VALUE = r"""
    (?: (?P<quote>\\?["'`]) (?P<quoted>(?:(?!(?P=quote)|\$\().){1,200}+) (?=(?P=quote))
      | (?P<bare>(?:(?!&&|&\w+=|\$\(|\\["'n])[^\s"'`;|<>]){1,2000}+) )"""
_ANNOUNCED = [
    re.compile(before + _VALUE, re.IGNORECASE | re.VERBOSE)
    for before in (
        rf"""(?P<name>{_SECRET_NAME}|(?-i:{"|".join(_UNSURE_NAMES)})) \\?["'`*\]]{{0,3}}
             (?P<link> =(?!=) | [ \t]{{0,20}}(?::=|=>|=(?![ \t]*[\r\n])|[:|])(?![:=])\**\s{{0,20}}
               | (?:\ (?:for|of)(?:\ \S{{1,40}}){{1,3}}?)?
                 \ (?:is|was|to|equals|as)(?:\ (?:now|still|set\ to))?:?\s{{1,20}}
               | \ ) (?:\*\*|```\w*\n)?""",
        rf"<(?P<name>{_SECRET_NAME}) (?P<link>>) (?=[^<]{{1,200}}</)",
        r"(?P<name>\bidentified\ by) (?P<link>\ ) (?=')",
        r"\b (?P<name>bearer|authorization:\ basic) (?P<link>\ )",
        r"(?P<name>\bcurl\b[^\n|;]{0,200}?\ (?:-u|--user))[ =] [\"']?[^\s:\"']{0,100} (?P<link>:)",
        r"(?P<name>\b(?:mysql\w*|mariadb)\b[^\n|;]{0,200}?\ (?-i:-p)) (?P<link>)",
        r"(?P<name>\bsshpass\ -p | \blogin\ -[^\n|;]{0,200}?\ -p | \bredis-cli\b[^\n|;]{0,200}?\ -a) (?P<link>\ )",
    )
]
_PLACEHOLDER = re.compile(
    r"""\$(?:[{(].*|(?-i:[A-Z_\d]+|[a-z_]+)) | [<{\[].* | %.*[%s] | \W* | [\w-]*(?:\.\.\.|…) | your[a-z_-]* | x+
      | \d{1,3} | true | false | yes | no | null | nil | none | undefined | (?:secret)?str(?:ing)?
      | read | write | required | \w+://.* | (?:~|\.\.?)?/[a-z._][a-z\d_./-]*
      | [\s,)].* | (?=.*\s).*[;|&].*  # what lies between two strings
    """,
    re.IGNORECASE | re.VERBOSE,
)
_CODE = re.compile(r"[$(*].*|[\w.?!]+[(\[].*|[a-z_]+=[^=].*|[A-Z]+(?:_[A-Z\d]+)+|\w+(?:(?:\??\.|::|/)[A-Za-z_][\w-]*)+")
_TECHNICAL_TERM = re.compile(
    r"(?:sha|base|utf|[hre]s|aes|ed|oauth|argon|pbkdf|md|u?int|[iuv])-?\d+[a-z]{0,2}(?:-[a-z]+)?"
    r"|\d+-[a-z]+|[\d.]+\.\d+|\d{4}-\d\d-\d\d|[\w./-]+\.[a-z]{1,4}:\d+",
    re.IGNORECASE,
)
_SETTING = re.compile(r"\b(?:(?:re)?set|chang|updat|rotat)(?:e[ds]?|t?ing)?\b", re.IGNORECASE)
_MOVING = re.compile(r"\b(?:move|add|send|sent|upload|save|push)(?:e?d)? (?:the|my|our|your) (?:\w+ )?$", re.IGNORECASE)
_RANDOM_RUN = re.compile(
    r"(?<![\w/+.-])(?<!base64,)(?<!(?i:sha256):)(?!sha\d+-)(?:[A-Za-z\d][A-Za-z\d/+]{29,}+={0,2}(?![\w-])"
    # File names have dashes and underscores too, so with those it takes more to look random.
    r"|(?=[\w-]{0,60}\d)(?=(?:[\w-]{0,30}?[a-z][A-Z]){3})[\w-]{30,}+(?!/|\.\w))"
)

# The rest are only hints.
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


def holds_credential(text: str) -> bool:
    return _CREDENTIAL.search(text) is not None


def masked(text: str) -> str:
    for pattern in (_CREDENTIAL, _IN_A_REQUEST):
        text = pattern.sub(rf"\g<kept>{HIDDEN}", text)
    for pattern in _ANNOUNCED:
        text = _without_values(pattern, text)
    return _RANDOM_RUN.sub(lambda run: HIDDEN if _is_random(run[0]) else run[0], text)


def may_hold_secret(text: str) -> bool:
    text = _DATE.sub("today", text)
    as_words = _WORD_START.sub(" ", text).replace("_", " ")
    return (
        bool(_SIGN.search(text) or _SIGN.search(as_words))
        or any(map(_looks_like_a_password, _RUN.findall(text)))
        or any(map(_looks_like_a_key, _LONG_RUN.findall(text)))
        or masked(text) != text
    )


def _without_values(pattern: re.Pattern[str], text: str) -> str:
    pieces, copied, searched = [], 0, 0
    while found := pattern.search(text, searched):
        value = found["quoted"] or found["bare"].rstrip(".,:?)]}*")
        start = found.start("quoted" if found["quoted"] else "bare")
        if _is_secret(found, value):
            pieces += [text[copied:start], HIDDEN]
            copied = start + len(value)
        searched = max(copied, start, found.end() - 200)  # a harmless value may hold the next name
    return "".join([*pieces, text[copied:]])


def _is_secret(found: re.Match[str], value: str) -> bool:
    """After a plain announcement any word is a secret. Otherwise the value has to look like one."""
    name = found["name"]
    is_password = name.lower().startswith(("pass", "pw"))
    is_literal = found["quote"] not in (None, "`") or (name.isupper() and found["link"] == "=")
    is_code = _CODE.fullmatch(value) or (name.islower() and value.lower().endswith(name))
    if _PLACEHOLDER.fullmatch(value) or (is_code and not is_literal):
        return False
    if found["link"].strip() == "to" and _MOVING.search(_before(found)):
        return False
    shortest = (4 if is_password else 8) + (3 if found["link"] == " " else 0)
    return _is_plainly_announced(found, is_password) or (len(value) >= shortest and _looks_made_up(value))


def _before(found: re.Match[str]) -> str:
    return found.string[max(0, found.start() - 60) : found.start()]


def _is_plainly_announced(found: re.Match[str], is_password: bool) -> bool:
    name, link, quote = found["name"], found["link"], found["quote"]
    before = _before(found)
    is_setting = name.isupper() or before.endswith(("_", "-", "?", "&"))
    ends_line = bool(re.match(r"$|[\r\n]| +#", found.string[found.end() : found.end() + 20]))
    if name.lower().endswith(("-u", "--user", "-p", "-a", " by")) or link == ">":
        return True
    if name in _UNSURE_NAMES or (name == "token" and not is_setting):  # a lexer has tokens too
        return False
    if not quote and name.islower() and re.search(r"\w\((?:[\w=]+, )*$", before):  # an argument of a call
        return False
    if link == "=" and (is_setting or is_password):
        return True
    match link.strip(" \t\n*"):
        case "=" | ":" | ":=" | "=>" as sign:
            is_quoted = quote is not None and (is_password or quote != "`")
            return (
                is_quoted
                or (name.isupper() and (ends_line or link == " = "))
                or (ends_line and is_password and sign == ":")
            )
        case "":
            is_option = bool(re.search(r"(?<!\S)--[\w-]*$", before)) and found.string[found.end("link")] != "-"
            return is_password and (is_option or (quote is not None and before.lower().endswith("with ")))
        case "to":
            is_alone = quote is not None or (is_setting and (ends_line or found[0][-1] in ".,"))
            return (is_password or name.isupper()) and is_alone and bool(_SETTING.search(before))
        case words:
            return is_password and quote is not None and words != "|"


def _looks_made_up(value: str) -> bool:
    if " " in value or _TECHNICAL_TERM.fullmatch(value):
        return False
    return bool(re.search(r"\d|\w[!@#$%^&*]+\w", value)) or _is_random(value)


def _is_random(run: str) -> bool:
    """Hashes have one case, and names and paths are made of whole words."""
    pieces = _PIECE.findall(run)
    in_words = sum(len(piece) for piece in pieces if len(piece) >= 4 and piece[1:].islower())
    return run not in (run.lower(), run.upper()) and 2 * in_words < len(run) < 3.2 * len(pieces)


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
