"""The marks on everything that an agent starts. Its host sets them on itself, so they are inherited:

- a variable in the environment, which names the state folder;
- a hard resource limit, lowered by a harmless step. It survives `setsid`, `env -i` and the death of every parent,
  and only root can raise it again.
"""

import os
import resource
import sys
from pathlib import Path

VARIABLE = "VYBESPK_AGENT_OF"
UNLIMITED = 1 << 62
RLIMIT_LOCKS = 10  # not enforced since Linux 2.4, and so not in `resource`
LIMIT = RLIMIT_LOCKS if sys.platform == "linux" else resource.RLIMIT_FSIZE


def own_limit() -> int:
    return finite(resource.getrlimit(LIMIT)[1])


def mark_as_agent(state: Path) -> None:
    os.environ[VARIABLE] = str(state)
    soft, hard = map(finite, resource.getrlimit(LIMIT))
    resource.setrlimit(LIMIT, (min(soft, hard - 1), hard - 1))


def finite(limit: int) -> int:
    return UNLIMITED if limit == resource.RLIM_INFINITY else min(limit, UNLIMITED)
