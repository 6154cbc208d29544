"""Builds the programs in tests/workloads on demand."""

import hashlib
import os
import subprocess
import tempfile
from pathlib import Path

from support.host import BUILD, ROOT, need

SOURCES = ROOT / "tests/workloads"
CACHE = BUILD / "workloads"
# As distributions build, but with every call left on the stack.
DEFAULT_FLAGS = ("-O2", "-fomit-frame-pointer", "-fno-optimize-sibling-calls", "-pthread")
FRAME_POINTERS = ("-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer")


def build(source: str, *flags: str, compiler: str | None = None, name: str | None = None) -> Path:
    """Returns the built file, which is shared: copy it before changing it.

    It is named after the source unless `name` is given. `flags` override the default ones.
    """
    path = SOURCES / source
    compiler = need(compiler or ("gcc" if path.suffix == ".c" else "g++"))
    command = [compiler, *DEFAULT_FLAGS, f"-I{ROOT / 'include'}", str(path), *flags]
    digest = hashlib.sha256(repr((command, name)).encode())
    for file in (path, *sorted(SOURCES.rglob("*.h")), *sorted(ROOT.glob("include/*.h"))):
        digest.update(file.read_bytes())
    program = CACHE / digest.hexdigest()[:16] / (name or path.stem)
    if not program.exists():
        program.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=program.parent) as scratch:
            subprocess.run([*command, "-o", f"{scratch}/{program.name}"], check=True)
            os.rename(f"{scratch}/{program.name}", program)
        # Tests run as root, and `make clean` does not.
        owner = BUILD.stat()
        for made in (CACHE, program.parent, program):
            os.chown(made, owner.st_uid, owner.st_gid)
    return program
