"""What the workload pays: BPF time beside bpf_get_stack, and time lost under plain --all."""

import os
from collections.abc import Iterator
from functools import partial
from statistics import mean

import peers
from harness import Bench, Figure, ratios
from peers import Profiler
from support import workloads
from trials import trial, watch_clock

DEPTHS = (10, 30, 100)
WINDOW_SECONDS = 60


def bpf_time(bench: Bench, depth: int) -> Iterator[Figure]:
    ours, theirs = [], []
    for _ in range(bench.repeats):
        helper = partial(peers.timer, "stack")
        theirs.append(watch_clock(bench, helper, depth, 2, *workloads.FRAME_POINTERS))
        ours.append(watch_clock(bench, peers.cprof, depth, 2))
    whole, call = ([run.result.bpf_microseconds for run in runs] for runs in (ours, theirs))
    yield Figure(f"{depth} frames: bpf_get_stack alone, by frame pointers", call, "µs")
    yield Figure("  cprof's whole program, without them", whole, "µs")
    yield Figure("  cprof / bpf_get_stack", ratios(whole, call), at_most=1)


def percent_lost(bench: Bench, profiler: Profiler) -> float:
    """A thread on every CPU adds up the time for which anything else ran there."""
    gaps, seconds = workloads.build("gaps.c"), WINDOW_SECONDS * bench.scale
    script = "".join(f"taskset -c {cpu} {gaps} 30 {seconds} & " for cpu in os.sched_getaffinity(0))
    lines = trial(bench, profiler, script + "wait", 97, watches_memory=False).output.splitlines()
    return 100 * mean(float(line.split()[1]) for line in lines)


def figures(bench: Bench) -> Iterator[Figure]:
    for depth in DEPTHS:
        yield from bpf_time(bench, depth)
    alone, added = [], []
    for _ in range(bench.repeats):
        alone.append(percent_lost(bench, peers.nothing))
        added.append(percent_lost(bench, peers.cprof) - alone[-1])
    yield Figure("time that busy CPUs lose with no profiler", alone, "%")
    yield Figure("  and further under --all, over one window", added, "%", at_most=0.5)
