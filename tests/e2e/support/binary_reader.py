"""Asks a reader about files, through tests/binary/driver.c, and reads them with binutils."""

import functools
import json
import os
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from support.host import BUILD, ROOT, need

KINDS = ("no info", "call", "signal", "outermost")
REGISTERS = (
    *("rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp"),
    *(f"r{number}" for number in range(8, 32)),
    *("cfa", "lost"),
)


class Rule(NamedTuple):
    start: int
    end: int
    kind: str
    cfa: str
    pc: str
    fp: str
    extra: str
    provisional: bool


class Frame(NamedTuple):
    function: str
    file: str | None
    line: int
    function_line: int


class Name(NamedTuple):
    address: int
    symbol_address: int
    symbol_size: int
    named: bool
    frames: list[Frame]


class Names(NamedTuple):
    build_id: str | None
    arch: str | None
    problem: str | None
    names: list[Name]

    @property
    def functions(self) -> list[str]:
        return [name.frames[0].function for name in self.names]


def run(program: str, *arguments: object, **options: Any) -> str:
    command = [need(program), *map(str, arguments)]
    result = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options)
    return str(result.stdout)


@functools.cache
def driver() -> Path:
    """With CPROF_TEST_SANITIZE set, the one built with ASan and UBSan."""
    name = "binary-driver-checked" if "CPROF_TEST_SANITIZE" in os.environ else "binary-driver"
    build = os.path.relpath(BUILD, ROOT)
    run("make", "-C", ROOT, f"BUILD={build}", f"{build}/{name}")
    return BUILD / name


def place(base: int, offset: int, load: int, addend: int) -> str:
    text = REGISTERS[base] + (f"{offset:+}" if offset else "")
    return (f"[{text}]" if load else text) + (f"{addend:+}" if addend else "")


class Elf:
    """A file as binutils sees it. Every place is given as a file offset."""

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        rows = (line.split() for line in run("readelf", "-lW", path).splitlines())
        self.segments = [
            (int(row[1], 16), int(row[2], 16), int(row[4], 16))
            for row in rows
            if row[:1] == ["LOAD"]
        ]
        self.base = self.segments[0][1]

    def offset(self, address: int) -> int:
        return next(o + address - a for o, a, size in self.segments if a <= address < a + size)

    def address(self, offset: int) -> int:
        return next(a + offset - o for o, a, size in self.segments if o <= offset < o + size)

    @functools.cached_property
    def symbols(self) -> dict[str, range]:
        table = run("nm", "--defined-only", "-fposix", self.path) or run(
            "nm", "--defined-only", "-fposix", "-D", self.path
        )
        found = {}
        for line in table.splitlines():
            name, kind, value, size = line.rsplit(" ", 3)
            if kind in "tTwW" and any(0 <= int(value, 16) - a < n for _, a, n in self.segments):
                start = self.offset(int(value, 16))
                found[name.split("@")[0]] = range(start, start + int(size or "1", 16))
        return found

    def __getitem__(self, symbol: str) -> int:
        return self.symbols[symbol].start

    def instructions(self, *options: str) -> dict[int, str]:
        listing = run("objdump", "-d", "--no-show-raw-insn", *options, self.path)
        rows = (line.split(":\t") for line in listing.splitlines())
        return {self.offset(int(r[0], 16)): " ".join(r[1].split()) for r in rows if len(r) == 2}


class Reader:
    """A file is a path, or what `open` returned."""

    def __init__(
        self,
        lines: bool = False,
        debug_dirs: Iterable[Path] = (),
        timeout_ms: int = 60_000,
        **options: Any,
    ) -> None:
        with driver().open("rb") as program:
            # By descriptor, so that a user who cannot reach the build folder can run it too.
            self.process = subprocess.Popen(
                [f"/proc/self/fd/{program.fileno()}", str(timeout_ms), str(+lines), *debug_dirs],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                pass_fds=[program.fileno()],
                **options,
            )

    def close(self) -> None:
        if self.process.returncode is None:
            self.process.communicate()
        assert self.process.wait() <= 0

    def call(self, verb: str, **arguments: object) -> Any:
        assert self.process.stdin
        assert self.process.stdout
        print(json.dumps({"verb": verb, **arguments}), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def open(self, file: Path | str | int, root: Path | str = "/") -> int:
        if isinstance(file, int):
            return file
        return int(self.call("open", path=str(file), root=str(root)))

    def mixed_rules(self, queries: Iterable[tuple[int, int]]) -> list[Rule]:
        return [
            Rule(start, end, KINDS[kind], place(*cfa), place(*pc), place(*fp), place(*extra), later)
            for start, end, kind, cfa, pc, fp, extra, later in self.call(
                "rules", queries=[*queries]
            )
        ]

    def rules(self, file: Path | str | int, offsets: Iterable[int]) -> list[Rule]:
        number = self.open(file)
        return self.mixed_rules((number, offset) for offset in offsets)

    def rule(self, file: Path | str | int, offset: int) -> Rule:
        return self.rules(file, [offset])[0]

    def names(self, file: Path | str | int, offsets: Iterable[int]) -> Names:
        build_id, arch, problem, rows = self.call("names", file=self.open(file), offsets=[*offsets])
        names = [Name._make([*row[:4], [Frame(*frame) for frame in row[4]]]) for row in rows]
        return Names(build_id, arch, problem, names)

    def function(self, file: Path | str | int, offset: int) -> str:
        return self.names(file, [offset]).functions[0]

    def children(self) -> dict[str, Path]:
        """The /proc folders of its live processes, by their names."""
        pids = run("ps", "-o", "pid=,state=", "--ppid", self.process.pid).splitlines()
        folders = [Path("/proc", row.split()[0]) for row in pids if "Z" not in row]
        return {(folder / "comm").read_text().strip(): folder for folder in folders}
