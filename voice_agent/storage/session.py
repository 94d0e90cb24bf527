"""The session file. One that can't be read is kept aside under another name, never overwritten."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from voice_agent.domain.failure import Failure
from voice_agent.domain.session import SavedSession
from voice_agent.english.sentences import about_storage
from voice_agent.storage.paths import Paths, write_private

FORMAT = TypeAdapter(SavedSession)


def session_file(paths: Paths) -> Path:
    return paths.state / "session.json"


def load_session(paths: Paths) -> SavedSession:
    """Raises Failure for a damaged file, after renaming it."""
    path = session_file(paths)
    try:
        return FORMAT.validate_json(path.read_text(encoding="utf-8-sig"), extra="forbid")
    except FileNotFoundError:
        return SavedSession()
    except (ValidationError, UnicodeDecodeError) as error:
        path.rename(path.with_name(f"session.damaged-{datetime.now():%Y%m%d-%H%M%S-%f}.json"))
        raise Failure(about_storage.SESSION_DAMAGED) from error


def save_session(paths: Paths, session: SavedSession) -> None:
    write_private(session_file(paths), FORMAT.dump_json(session, by_alias=True))


def discard_session(paths: Paths) -> None:
    with suppress(Failure):
        load_session(paths)  # moves a damaged one aside
    session_file(paths).unlink(missing_ok=True)
