"""Whether a model is weaker than the floor in the settings."""

import re

# Weakest first. A GPT model that names no family is the main one.
FAMILIES = {
    "claude": {"haiku": 0, "sonnet": 1, "opus": 2, "fable": 3, "mythos": 3},
    "gpt": {"nano": 0, "mini": 0, "spark": 0, "oss": 0, "luna": 0, "terra": 1, "sol": 2, "astra": 3, "gpt": 2},
}
VERSION = re.compile(r"(?<![a-z\d])(\d{1,2})(?:[.-](\d{1,2}))?(?!\d)")


def is_weaker(model: str, floor: str) -> bool:
    """A name that we cannot place, such as a local model's, is the person's own choice and is left alone."""
    for families in FAMILIES.values():
        ours, wanted = _place(model, families), _place(floor, families)
        if ours and wanted:
            (rank, version), (wanted_rank, wanted_version) = ours, wanted
            if rank == wanted_rank:
                return version < wanted_version
            return rank < wanted_rank or version[0] < wanted_version[0]
    return False


def _place(model: str, families: dict[str, int]) -> tuple[int, tuple[int, int]] | None:
    name = model.lower()
    words = re.findall("[a-z]+", name)
    rank = next((rank for family, rank in families.items() if family in words), None)
    if rank is None:
        return None
    version = VERSION.search(name)
    # An alias such as "opus" means the newest of its family.
    return rank, (int(version[1]), int(version[2] or 0)) if version else (99, 0)
