"""What every benchmark shares: figures with targets, repeats, and the cost of a process tree."""

import ctypes
import os
import signal
import statistics
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from support.cprof import Cprof

PR_SET_CHILD_SUBREAPER = 36


@dataclass(frozen=True)
class Figure:
    """One value for each repeat. The median is judged; without a target it is only shown."""

    name: str
    values: Sequence[float]
    unit: str = ""
    at_least: float | None = None
    at_most: float | None = None

    @property
    def median(self) -> float:
        return statistics.median(self.values)

    @property
    def missed(self) -> bool:
        return (self.at_least is not None and not self.median >= self.at_least) or (
            self.at_most is not None and not self.median <= self.at_most
        )

    def __str__(self) -> str:
        def number(value: float) -> str:
            return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"

        bounds = ((">=", self.at_least), ("<=", self.at_most))
        target = ", ".join(f"{sign} {number(limit)}" for sign, limit in bounds if limit is not None)
        verdict = f"{'MISSED' if self.missed else 'met'} {target}" if target else ""
        spread = f"{number(min(self.values))} to {number(max(self.values))}"
        spread = f"({spread})" if len(self.values) > 1 else ""
        value = f"{number(self.median):>8} {self.unit:<5}"
        return f"  {self.name:<52} {value} {spread:<22} {verdict}".rstrip()


def ratios(ours: Sequence[float], theirs: Sequence[float]) -> list[float]:
    """Repeat by repeat, so that a slow minute touches both sides."""
    return [a / b for a, b in zip(ours, theirs, strict=True)]


@dataclass(frozen=True)
class Bench:
    repeats: int
    scale: float  # of the amount of work; targets hold at 1

    @contextmanager
    def folder(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="cprof-bench-") as folder:
            yield Path(folder)

    @contextmanager
    def cprof(self) -> Iterator[Cprof]:
        """cprof in an empty folder."""
        with self.folder() as folder, Cprof(folder) as cprof:
            yield cprof


@dataclass(frozen=True)
class Usage:
    cpu_seconds: float
    peak_bytes: int  # of the largest process, and never below what this one held when it forked


def adopt_orphans() -> None:
    """Lets finish() count the children that a program did not wait for."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def finish(
    process: "subprocess.Popen[str]",
    stop: signal.Signals | None = None,
    expected: Sequence[int] = (0,),
) -> Usage:
    """Waits for a process from running() and all of its group, and adds up what they used."""
    if stop:
        os.kill(process.pid, stop)
    seconds, peak = 0.0, 0
    with suppress(ChildProcessError):
        while True:
            pid, status, usage = os.wait4(-process.pid, 0)
            seconds += usage.ru_utime + usage.ru_stime
            peak = max(peak, usage.ru_maxrss * 1024)
            if pid == process.pid:
                process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (*expected, -stop if stop else 0):
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return Usage(seconds, peak)
