"""The keys and passwords that can be told by their shape, wherever they turn up."""

import re

_CREDENTIAL = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----.*?(?:-----END [A-Z ]{1,50}-----|\Z)"
    r"|(?<![\w-])(?:sk-(?:ant|proj)-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|xox[abeprs]-)[\w-]{6,}"
    r"|(?<![\w-])(?:sk-|whsec_|glpat-|npm_|hf_|pypi-|AIza)(?=[\w-]{0,60}\d)[\w-]{20,}"
    r"|\b(?:AKIA|ASIA)[A-Z\d]{12,16}\b"
    r"|(?<![\w-])eyJ[\w-]{10,}(?:\.[\w-]+){0,2}"
    r"|(?P<kept>://[^\s/:@]{0,100}:)[^\s/@]{1,200}(?=@)",
    re.DOTALL,
)
# A setting with a literal value: `DB_PASSWORD: hunter2`, but not `DB_PASSWORD = os.environ["X"]` or `${DB_PASSWORD}`.
_SETTING = re.compile(
    r"""(?P<kept>(?:PASSW(?:OR)?D|SECRET|TOKEN|(?:SECRET|API|ACCESS|PRIVATE)_KEY)["']? ?[:=] ?)"""
    r"""(?:"[^"$\n]{1,200}"|'[^'$\n]{1,200}'|[^\s"'$(\[]{1,200}(?=\r?$))""",
    re.MULTILINE,
)


def holds_credential(text: str) -> bool:
    return _CREDENTIAL.search(text) is not None


def masked(text: str) -> str:
    return _SETTING.sub(r"\g<kept>[hidden]", _CREDENTIAL.sub(r"\g<kept>[hidden]", text))
