"""Fixtures for the tests of userspace/binary."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import pytest

from support.binary_reader import Reader, run
from support.workloads import SOURCES


@pytest.fixture
def new_reader() -> Iterator[Callable[..., Reader]]:
    with ExitStack() as stack:

        def start(**options: Any) -> Reader:
            return stack.enter_context(closing(Reader(**options)))

        yield start


@pytest.fixture
def reader(new_reader: Callable[..., Reader]) -> Reader:
    return new_reader()


@pytest.fixture(scope="session")
def go_program(tmp_path_factory: pytest.TempPathFactory) -> Callable[..., tuple[Path, Path]]:
    """go_program("-buildmode=pie", link="-linkmode=external") is a build and its stripped twin."""
    built: dict[tuple[str, ...], tuple[Path, Path]] = {}

    def build(*flags: str, link: str = "") -> tuple[Path, Path]:
        if (link, *flags) not in built:
            folder = tmp_path_factory.mktemp("go")
            whole, stripped = built[link, *flags] = folder / "whole", folder / "stripped"
            environment = {"HOME": str(folder), **os.environ}
            source = SOURCES / "binary/spin.go"
            for path, linking in ((whole, link), (stripped, f"{link} -s -w")):
                options = (*flags, f"-ldflags={linking}", "-o", path)
                run("go", "build", *options, source, env=environment)
        return built[link, *flags]

    return build
