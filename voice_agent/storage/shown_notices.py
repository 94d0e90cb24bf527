"""Which one-time notices have been given."""

from voice_agent.storage.paths import Paths, private_folder


def first_time(paths: Paths, topic: str) -> bool:
    """True once for each topic. The record is one empty file a topic, in a folder that carries its version."""
    try:
        (private_folder(paths.state / "told-v1") / topic).touch(mode=0o600, exist_ok=False)
    except FileExistsError:
        return False
    return True
