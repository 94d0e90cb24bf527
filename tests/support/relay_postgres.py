"""A private PostgreSQL in a scratch folder, from Debian's or Homebrew's binaries."""

import os
import shutil
import subprocess
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg

PLACES = ("usr/lib/postgresql/*/bin", "opt/homebrew/opt/postgresql*/bin", "usr/local/opt/postgresql*/bin")


class Postgres:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def new_database(self) -> str:
        name = f"relay_{uuid.uuid4().hex}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def _url(self, database: str) -> str:
        return f"postgresql://relay@/{database}?host={self._folder}&port=5432"


@contextmanager
def private_postgres() -> Iterator[Postgres]:
    """It listens only on a socket in its own folder, which is under /tmp because a socket's path must be short."""
    user = "postgres" if os.getuid() == 0 else None  # it refuses to run as root
    search = os.pathsep.join([*(str(path) for place in PLACES for path in Path("/").glob(place)), *os.get_exec_path()])
    if not (initdb := shutil.which("initdb", path=search)):
        raise FileNotFoundError("PostgreSQL is not installed. Run scripts/test, which installs it.")
    with tempfile.TemporaryDirectory(prefix="relay-pg-", dir="/tmp") as folder:
        if user:
            shutil.chown(folder, user)

        def run(program: str, *arguments: str) -> None:
            command = [str(Path(initdb).with_name(program)), "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, env={"LC_ALL": "C"}, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--username=relay", "--auth=trust", "--encoding=UTF8", "--no-sync")
        run("pg_ctl", "start", "--wait", "-l", f"{folder}/log", "-o", f"-k {folder} -c listen_addresses=''")
        try:
            yield Postgres(Path(folder))
        finally:
            run("pg_ctl", "stop", "--wait", "--mode=immediate")
