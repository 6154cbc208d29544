"""Where things are, and what this host lacks."""

import os
import shutil
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("CPROF_TEST_BUILD", ROOT / "build"))
CPROF = BUILD / "cprof"
TOOLS = BUILD / "tools/bin"
IN_VM = "CPROF_TEST_VM" in os.environ


class Missing(Exception):
    """Names something that a test or benchmark needs and the host lacks. The test skips."""


def need(program: str) -> str:
    path = shutil.which(program)
    if path is None:
        raise Missing(program)
    return path
