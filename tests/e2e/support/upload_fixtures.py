"""Servers to upload to, and recordings to send."""

import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

from support import workloads
from support.cprof import Cprof
from support.host import BUILD, Missing, need
from support.processes import running
from support.servers import Server


@pytest.fixture
def serve(monkeypatch: pytest.MonkeyPatch) -> Iterator[Callable[..., Server]]:
    """serve(answer) is a mock server. Nothing in the environment can send a request elsewhere."""
    for name in list(os.environ):
        if name.startswith("AWS_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    with ExitStack() as stack:

        def start(*args: Any, **options: Any) -> Server:
            return stack.enter_context(Server(*args, **options))

        yield start


@pytest.fixture(scope="session")
def recording(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """One stored window of the program `split`, with tags."""
    if os.geteuid() != 0:
        raise Missing("root")
    with Cprof(tmp_path_factory.mktemp("recording")) as cprof:
        tags = ("--tag", 'team.name=é "x"', "--tag", "__name__=mine")
        cprof.run("-w", "24h", *tags, "--", workloads.build("split.c"), 0.2)
    return cprof.windows()[-1]


@pytest.fixture(scope="session")
def crowded_window(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A window past every server's limits; tests/unit/test_series.c says what it holds."""
    folder = tmp_path_factory.mktemp("crowded")
    subprocess.run([need(str(BUILD / "unit/test_series")), folder], check=True)
    return next(folder.glob("*.cprof"))


@pytest.fixture
def spinner() -> Iterator[int]:
    """The pid of a program that burns CPU until the test ends."""
    with running(workloads.build("split.c"), 600) as process:
        yield process.pid
