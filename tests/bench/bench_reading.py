"""Reading a day of a simulated 64-core host, and `cprof report` beside `perf report`."""

import json
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from harness import Bench, Figure, ratios
from support import workloads
from support.cprof import Cprof
from support.host import CPROF, need
from support.processes import wait_until
from support.reading import chromium, serve, simulate

BUSY_PERCENT = 100
FIRST_SECOND = 1767225600
WORK = """
import json, time
while time.process_time() < {seconds}:
    json.loads(json.dumps([{{str(i): [i] * 9}} for i in range(999)]))
"""
TIMELINE_SHOWN = "return document.querySelector('#legend button') !== null"


def measure(folder: Path, *command: object) -> tuple[float, float]:
    """Seconds, and peak MiB."""
    start = time.monotonic()
    timed = [need("time"), "-f", "%M", *map(str, command)]
    run = subprocess.run(
        timed, cwd=folder, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    return time.monotonic() - start, int(run.stderr.split()[-1]) / 1024


def timeline_seconds(cprof: Cprof) -> float:
    """From starting cprof until a browser that is already open has drawn the timeline."""
    with chromium(cprof.folder / "chromium") as driver:
        driver.get("data:text/html,ready")
        start = time.monotonic()
        run, address = serve(cprof)
        driver.get(address)
        wait_until(lambda: driver.execute_script(TIMELINE_SHOWN), "the timeline is drawn")
        seconds = time.monotonic() - start
    run.stop()
    return seconds


def day(bench: Bench) -> Iterator[Figure]:
    minutes = max(int(1440 * bench.scale), 240)
    with bench.cprof() as cprof:
        simulate("host", cprof.data, minutes, BUSY_PERCENT)

        def report(first_hour: int, hours: int) -> tuple[float, float]:
            since = FIRST_SECOND + 3600 * first_hour
            return measure(
                cprof.folder, CPROF, "report", "--since", since, "--until", since + 3600 * hours
            )

        timelines = [timeline_seconds(cprof) for _ in range(bench.repeats)]
        seconds, peaks = zip(*(report(i % 4, 1) for i in range(bench.repeats)), strict=True)
        yield Figure(f"timeline of {minutes} windows, in Chromium", timelines, "s", at_most=1)
        yield Figure("report over one hour", seconds, "s", at_most=2)
        yield Figure("its peak memory", peaks, "MiB")
        yield Figure(
            "peak memory for four times the samples",
            [report(0, 4)[1] / max(peaks)],
            "x",
            at_most=1.25,
        )


def beside_perf(bench: Bench) -> Iterator[Figure]:
    """Both record the same work at the same rate, each in the way that gives whole stacks."""
    work = ("/usr/bin/python3", "-c", WORK.format(seconds=10 * bench.scale))
    with_pointers = (workloads.build("split.c", *workloads.FRAME_POINTERS), 10 * bench.scale)
    for name, command, graph, target in (
        ("Python", work, "dwarf", 10),
        ("frame pointers", with_pointers, "fp", None),
    ):
        with bench.cprof() as cprof:
            cprof.run("-F", 4999, "--", *command)
            perf = need("perf")
            record = (
                "record",
                "-o",
                "perf.data",
                "-e",
                "cpu-clock",
                "-F",
                4999,
                "--call-graph",
                graph,
            )
            measure(cprof.folder, perf, *record, "--", *command)
            report = (perf, "report", "-i", "perf.data", "--stdio", "--no-inline", "-g", "none")
            theirs = [measure(cprof.folder, *report)[0] for _ in range(bench.repeats)]
            ours = [measure(cprof.folder, CPROF, "report")[0] for _ in range(bench.repeats)]
            samples = json.loads(cprof.run("report", "--json").stdout)["samples"]
        yield Figure(f"{name}: report on {samples:,} samples", ours, "s")
        yield Figure(
            f"{name}: times as fast as perf report", ratios(theirs, ours), "x", at_least=target
        )


def figures(bench: Bench) -> Iterator[Figure]:
    yield from day(bench)
    yield from beside_perf(bench)
