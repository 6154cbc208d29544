"""Time and memory follow what was sampled, and not the size of the binary."""

import time
from collections.abc import Iterator
from pathlib import Path

from harness import Bench, Figure
from programs import prepared
from support.profile_json import load

MIB = 1 << 20
BINARIES = {"xz": "/usr/bin/xz", "chromium": "/usr/lib/chromium/chromium"}


def first_profile(bench: Bench, name: str) -> tuple[float, float]:
    """The seconds until a named profile of the first half second, and cprof's MiB by then."""
    with bench.cprof() as cprof, prepared(name, cprof.folder) as command:
        start = time.monotonic()
        run = cprof.launch("-d", "0.5s", "--features", "-lines", "-o", "p.json", "--", *command)
        while not (cprof.folder / "p.json").exists():
            time.sleep(0.002)
        seconds = time.monotonic() - start
        run.wait()
        return seconds, sum(load(cprof.folder / "p.json").extra["Memory"].values()) / MIB


def figures(bench: Bench) -> Iterator[Figure]:
    for name, path in BINARIES.items():
        runs = [first_profile(bench, name) for _ in range(bench.repeats)]
        yield Figure(f"{name}: size", [Path(path).stat().st_size / MIB], "MiB")
        yield Figure("  start to a profile of 0.5 s", [run[0] for run in runs], "s", at_most=1.5)
        yield Figure("  memory", [run[1] for run in runs], "MiB", at_most=48)
