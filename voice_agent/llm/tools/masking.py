"""Hiding the keys and passwords that turn up in ordinary files."""

import re

_SECRET = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----.*?(?:-----END [A-Z ]{1,50}-----|\Z)"
    r"|(?<![\w-])(?:sk-|[sr]k_live_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|npm_|hf_|pypi-|AIza)"
    r"(?=[\w-]{0,60}\d)[\w-]{20,}"
    r"|\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"
    r"|(?<![\w-])eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]+"
    r"|(?P<kept>://[^\s/:@]{0,100}:)[^\s/@]{1,200}(?=@)",
    re.DOTALL,
)


def masked(text: str) -> str:
    return _SECRET.sub(lambda secret: f"{secret['kept'] or ''}[hidden]", text)
