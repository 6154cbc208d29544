"""The language runtimes that tests run, and the programs in tests/workloads/runtimes."""

import hashlib
import os
import subprocess
from pathlib import Path

from support.host import need
from support.workloads import CACHE, SOURCES

FOLDER = SOURCES / "runtimes"
# `make test` runs the oldest and the newest of each; `make test-runtimes` runs all.
EVERY_VERSION = "CPROF_TEST_EVERY_VERSION" in os.environ
PYTHONS = ["/usr/bin/python3", "python3.14", *(["python3.12", "python3.13"] * EVERY_VERSION)]
NODES = ["node", *(["node20", "node22"] * EVERY_VERSION)]
JAVAS = ["java", *(["java21", "java25"] * EVERY_VERSION)]
GOS = ["/usr/bin/go", *(["go-newest"] * EVERY_VERSION)]


def line_of(source: str, word: str) -> int:
    """The number of the line that ends in this word."""
    lines = (FOLDER / source).read_text().splitlines()
    (number,) = (i for i, line in enumerate(lines, 1) if line.endswith(f" {word}"))
    return number


def _output(*inputs: object) -> Path:
    digest = hashlib.sha256(repr(inputs).encode())
    for file in sorted(FOLDER.rglob("*.*")):
        digest.update(file.read_bytes())
    return CACHE / digest.hexdigest()[:16]


def java_classes(source: str) -> Path:
    folder = _output(source)
    if not folder.exists():
        command = [need("javac"), "--release", "17", "-encoding", "UTF-8", "-d", str(folder)]
        subprocess.run([*command, FOLDER / source], check=True)
    return folder


def go_environment(cgo: bool = False) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name != "GOROOT"}
    return inherited | {"GO111MODULE": "off", "CGO_ENABLED": str(int(cgo)), "CC": "gcc"}


def go_program(go: str, package: str, *flags: str, cgo: bool = False) -> Path:
    """Without symbols or DWARF."""
    program = _output(go, package, flags, cgo) / package
    if not program.exists():
        command = [
            need(go),
            "build",
            "-buildvcs=false",
            "-ldflags=-s -w",
            *flags,
            "-o",
            str(program),
        ]
        subprocess.run(command, cwd=FOLDER / package, env=go_environment(cgo), check=True)
    return program
