"""cprof and each peer on PATH in turn, on the same work."""

import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from statistics import median

import peers
from arena import Arena
from entry_points import WHOLE, whole_percent
from harness import Bench, Figure, ratios
from peers import CPROF_NAME, OTEL, PERF_DWARF, Profiler
from programs import BUILD, prepared
from redis_service import LOAD
from support import workloads
from support.host import Missing

MIB = 1 << 20
FLOOR = "the bare timer's interrupt"
DEPTH = 30
GAP_HERTZ = 4999  # so that most interrupts are the profiler's


@dataclass(frozen=True)
class Trial:
    result: peers.Result
    cpu_seconds: float
    mebibytes: float
    launched: float  # Unix time
    output: str


def trial(bench: Bench, profiler: Profiler, script: str, hertz: int, early: str = "") -> Trial:
    """`early` runs from before the profiler starts."""
    with bench.folder() as folder, prepared("", folder), Arena(folder) as arena:
        if profiler is peers.opentelemetry:
            peers.start_sink(arena)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        work = arena.start(*arena.in_cgroup, "sh", "-c", f"{early}\nread line; {script}", **pipes)
        pid, launched = arena.inner_pid(work), time.time()
        with profiler(arena, pid, hertz) as result:
            output = work.communicate("\n")[0]
        return Trial(result, arena.cpu_seconds, arena.peak_bytes / MIB, launched, output)


def service(seconds: float) -> str:
    return f"""./redis-server --port 0 --unixsocket s --save '' >log &
        until [ -S s ]; do sleep 0.05; done
        timeout {seconds} redis-benchmark -s s -q -l -P 32 -r 10000 -n 20000 -t {LOAD} >log
        kill $!"""


def build(seconds: float) -> str:
    return (
        f"end=$(($(date +%s) + {round(seconds)})); while [ $(date +%s) -lt $end ]; do {BUILD}; done"
    )


def interrupt(bench: Bench, profiler: Profiler, *flags: str) -> float:
    """Microseconds for which one sample holds up a thread whose stack is warm."""
    gaps = workloads.build("gaps.c", *flags)
    return float(
        trial(bench, profiler, f"{gaps} {DEPTH} 1 >log; {gaps} {DEPTH} 1", GAP_HERTZ).output
    )


def kernel_side(
    bench: Bench, found: dict[str, Profiler], above: dict[str, float]
) -> Iterator[Figure]:
    others = {name: run for name, run in found.items() if name in (CPROF_NAME, OTEL, PERF_DWARF)}
    floors: list[float] = []
    excess: dict[str, list[float]] = {name: [] for name in ("bpf_get_stack", *others)}
    for _ in range(bench.repeats):
        floors.append(interrupt(bench, partial(peers.timer, "empty")))
        by_pointers = interrupt(bench, partial(peers.timer, "stack"), *workloads.FRAME_POINTERS)
        excess["bpf_get_stack"].append(by_pointers - floors[-1])
        for name, profiler in others.items():
            excess[name].append(interrupt(bench, profiler) - floors[-1])
    above[FLOOR] = median(floors)
    yield Figure(FLOOR, floors, "µs")
    for name, values in excess.items():
        above[name] = median(values)
        most = above["bpf_get_stack"] if name == CPROF_NAME else None
        yield Figure(f"  above it, {DEPTH} frames: {name}", values, "µs", at_most=most)


def total_seconds(run: Trial, microseconds: float) -> float:
    return run.cpu_seconds + run.result.stacks.total() * microseconds / 1e6


def cost_of_samples(
    bench: Bench, found: dict[str, Profiler], above: dict[str, float]
) -> Iterator[Figure]:
    script = service(20 * bench.scale)
    costs: dict[str, list[float]] = {name: [] for name in (CPROF_NAME, OTEL, PERF_DWARF)}
    totals: dict[str, list[float]] = {CPROF_NAME: [], OTEL: []}
    for _ in range(bench.repeats):
        for name, values in costs.items():
            run = trial(bench, found[name], script, 997)
            values.append(1e6 * total_seconds(run, above[name]) / run.result.stacks[WHOLE])
        for name, hertz in ((CPROF_NAME, 97), (OTEL, 20)):
            totals[name].append(
                1000 * total_seconds(trial(bench, found[name], script, hertz), above[name])
            )
    for name, values in costs.items():
        yield Figure(f"each whole sample of a service: {name}", values, "µs")
    yield Figure(
        "  cprof / perf dwarf", ratios(costs[CPROF_NAME], costs[PERF_DWARF]), at_most=1 / 10
    )
    yield Figure("  cprof / OpenTelemetry", ratios(costs[CPROF_NAME], costs[OTEL]), at_most=1 / 4)
    yield Figure("all CPU above the floor: OpenTelemetry, 20 Hz", totals[OTEL], "ms")
    yield Figure("  cprof, 97 Hz", totals[CPROF_NAME], "ms", at_most=median(totals[OTEL]))
    # Too small to see in a workload's own rate. At worst all of it falls on one busy CPU.
    seconds = 20 * bench.scale
    lost = [(each / 1000 / seconds + 97 * above[FLOOR] / 1e6) * 100 for each in totals[CPROF_NAME]]
    yield Figure("  with the floor, of one CPU's time", lost, "%")


def during_a_build(bench: Bench, found: dict[str, Profiler]) -> Iterator[Figure]:
    runs = {
        name: [trial(bench, found[name], build(8 * bench.scale), 97) for _ in range(bench.repeats)]
        for name in (CPROF_NAME, OTEL, PERF_DWARF)
    }
    memory = {name: [run.mebibytes for run in each] for name, each in runs.items()}
    whole = {
        name: [whole_percent(run.result.stacks) for run in each] for name, each in runs.items()
    }
    for name in (OTEL, PERF_DWARF):
        yield Figure(f"build: peak memory of {name}", memory[name], "MiB")
        yield Figure("  whole stacks", whole[name], "%")
    yield Figure("build: peak memory of cprof", memory[CPROF_NAME], "MiB", at_most=48)
    yield Figure("  / OpenTelemetry's", ratios(memory[CPROF_NAME], memory[OTEL]), at_most=1 / 4)
    best_peer = max(median(whole[OTEL]), median(whole[PERF_DWARF]))
    yield Figure("  whole stacks", whole[CPROF_NAME], "%", at_least=max(99, best_peer))


def start_up(bench: Bench, found: dict[str, Profiler]) -> Iterator[Figure]:
    early = f"{workloads.build('split.c')} 60 >log &"
    delays: dict[str, list[float]] = {CPROF_NAME: [], OTEL: []}
    for _ in range(bench.repeats):
        for name, values in delays.items():
            run = trial(bench, found[name], "sleep 1; kill $!", 97, early)
            assert run.result.first_whole
            values.append(1000 * (run.result.first_whole - run.launched))
    for name, values in delays.items():
        yield Figure(f"start to first whole sample: {name}", values, "ms")
    yield Figure("  cprof / OpenTelemetry", ratios(delays[CPROF_NAME], delays[OTEL]), at_most=1 / 5)


def figures(bench: Bench) -> Iterator[Figure]:
    found = peers.on_path()
    above: dict[str, float] = {}
    yield from kernel_side(bench, found, above)
    if OTEL not in found:
        raise Missing("ebpf-profiler and otelcol on PATH, for the rest")
    yield from cost_of_samples(bench, found, above)
    yield from during_a_build(bench, found)
    yield from start_up(bench, found)
