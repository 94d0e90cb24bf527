"""What a permission request would do, and whether a plain "yes" is enough for it.

A request is taken apart into acts, and is destructive if any of them is. Nothing is ever run to find out, and only
what a rule knows to be harmless passes. The rules are the TOML files in `rules/`.
"""

from voice_agent.risk.assessment import Assessment, assess
from voice_agent.risk.paths import is_secret

__all__ = ["Assessment", "assess", "is_secret"]
