"""cprof and each peer on PATH in turn, on the same work."""

from collections.abc import Iterator
from functools import partial
from statistics import median

import peers
from entry_points import WHOLE, whole_percent
from harness import Bench, Figure, ratios
from peers import CPROF_NAME, OTEL, PERF_DWARF, Profiler
from support import workloads
from support.host import Missing
from trials import Trial, build, service, trial, watch_clock

DEPTH = 30
WINDOW_SECONDS = 60


def kernel_side(
    bench: Bench, found: dict[str, Profiler], above: dict[str, float]
) -> Iterator[Figure]:
    """Fills in `above`: the microseconds by which each profiler lengthens an interrupt."""

    def interrupt(profiler: Profiler) -> float:
        return float(watch_clock(bench, profiler, DEPTH, 1).output.split()[0])

    floors: list[float] = []
    excess: dict[str, list[float]] = {
        name: [] for name in (CPROF_NAME, OTEL, PERF_DWARF) if name in found
    }
    for _ in range(bench.repeats):
        for name, values in excess.items():
            floors.append(interrupt(partial(peers.timer, "empty")))
            values.append(interrupt(found[name]) - floors[-1])
    yield Figure("the bare timer's interrupt", floors, "µs")
    for name, values in excess.items():
        above[name] = median(values)
        yield Figure(f"  above it, {DEPTH} frames: {name}", values, "µs")


def total_seconds(run: Trial, microseconds: float) -> float:
    return run.cpu_seconds + run.result.stacks.total() * microseconds / 1e6


def cost_of_samples(
    bench: Bench, found: dict[str, Profiler], above: dict[str, float]
) -> Iterator[Figure]:
    script = service(WINDOW_SECONDS * bench.scale)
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
