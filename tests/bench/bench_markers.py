"""What cprof.h costs a program, beside an empty uprobe, and how soon cprof finds it."""

import re
import subprocess
import time
from collections.abc import Iterator

from harness import Bench, Figure, ratios
from support import workloads
from support.processes import running

FLOOD_RATE = 200_000
FLOOD_SECONDS = 10


def nanoseconds(*command: object) -> float:
    return float(subprocess.check_output([str(word) for word in command]))


def profiled(bench: Bench, *command: object) -> float:
    with bench.cprof() as cprof:
        return float(cprof.run("--marker-rate", 0, "-o", "p.folded", "--", *command).stdout)


def flood_losses(bench: Bench) -> int:
    count = round(FLOOD_RATE * FLOOD_SECONDS * bench.scale)
    command = (workloads.build("probes/cost.c"), "marker", count, FLOOD_RATE)
    with bench.cprof() as cprof:
        cprof.run("--marker-rate", 0, "-o", "p.folded", "--", *command)
        report = cprof.run("report", "--markers", "--json").stdout
    return count - sum(map(int, re.findall(r'"count": *(\d+)', report)))


def discovery_milliseconds(bench: Bench) -> float:
    """From the start of a program that is not the command, until it sees that it is profiled."""
    script = f"read line; exec {workloads.build('probes/markers.c')} late"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with running("sh", "-c", script, **pipes) as shell, bench.cprof() as cprof:
        assert shell.stdin and shell.stdout
        cprof.start("-p", shell.pid, "-F", 97)
        start = time.monotonic()
        print(file=shell.stdin, flush=True)
        shell.stdout.readline()
        return 1000 * (time.monotonic() - start)


def figures(bench: Bench) -> Iterator[Figure]:
    program = workloads.build("probes/cost.c")
    empty_probe = workloads.build("probes/empty_uprobe.c", "-lbpf")
    many, few = round(3e8 * bench.scale), round(1e6 * bench.scale)
    uprobes, labels, idle, markers = [], [], [], []
    for _ in range(bench.repeats):
        uprobes.append(nanoseconds(empty_probe, program, "call", few))
        markers.append(profiled(bench, program, "marker", few))
        labels.append(profiled(bench, program, "label", many))
        idle.append(nanoseconds(program, "marker", many))

    yield Figure("an empty uprobe", uprobes, "ns")
    yield Figure("a label, push and pop, while profiled", labels, "ns", at_most=5)
    two_uprobes = [2 * each for each in uprobes]
    yield Figure("  / two empty uprobes", ratios(labels, two_uprobes), at_most=1 / 100)
    yield Figure("a marker, with no profiler", idle, "ns", at_most=1)
    yield Figure("a marker with two fields, profiled", markers, "ns")
    yield Figure("  / an empty uprobe", ratios(markers, uprobes), at_most=2)
    lost = [flood_losses(bench) for _ in range(bench.repeats)]
    yield Figure("lost of 200,000 markers a second", lost, at_most=0)
    delays = [discovery_milliseconds(bench) for _ in range(3 * bench.repeats)]
    yield Figure("until a new program's probe is attached", delays, "ms")
