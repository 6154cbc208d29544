"""Debian's PostgreSQL, in single-user mode and in a folder of its own."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from support.host import need

NOBODY = 65534
AS_NOBODY = {"SUDO_UID": str(NOBODY), "SUDO_GID": str(NOBODY)}


@contextmanager
def postgres() -> Iterator[tuple[Path, list[str]]]:
    """A folder, and a command that takes one statement on each line. It refuses to run as root."""
    unpacked = next(up for up in Path(need("postgres")).resolve().parents if up.name == "usr")
    with tempfile.TemporaryDirectory(prefix="cprof-postgres-") as name:
        folder = Path(name)
        os.chown(folder, NOBODY, NOBODY)
        shutil.copytree(
            unpacked,
            folder / "usr",
            ignore=shutil.ignore_patterns("bitcode", "doc", "locale", "man"),
        )
        (programs,) = folder.glob("usr/lib/postgresql/*/bin")
        subprocess.run(
            [programs / "initdb", "--no-sync", "--no-locale", "-A", "trust", "-D", "data"],
            cwd=folder,
            user=NOBODY,
            stdout=subprocess.DEVNULL,
            check=True,
        )
        yield folder, [f"{programs}/postgres", "--single", "-F", "-D", f"{folder}/data", "postgres"]
