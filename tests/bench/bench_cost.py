"""CPU for each sample of redis-server under load, from start-up to named output, beside perf."""

from collections.abc import Iterator

from harness import Bench, Figure, ratios
from profilers import Cost, cprof_cost, perf_dwarf_cost
from redis_service import busy_redis

HERTZ = 997
SAMPLES = 50_000


def figures(bench: Bench) -> Iterator[Figure]:
    samples = round(SAMPLES * bench.scale)
    ours: list[Cost] = []
    perfs: list[Cost] = []
    with bench.folder() as folder, busy_redis(folder) as pid:
        for _ in range(bench.repeats):
            perfs.append(perf_dwarf_cost(bench, pid, HERTZ, samples))
            ours.append(cprof_cost(bench, pid, HERTZ, samples))

    our_total = [cost.microseconds_per_sample for cost in ours]
    perf_total = [cost.microseconds_per_sample for cost in perfs]
    yield Figure("perf: samples", [cost.samples for cost in perfs])
    yield Figure("perf record --call-graph dwarf, and perf script", perf_total, "µs")
    yield Figure("cprof: samples", [cost.samples for cost in ours])
    yield Figure("cprof: BPF", [1e6 * cost.bpf_seconds / cost.samples for cost in ours], "µs")
    yield Figure("cprof: agent and BPF", our_total, "µs")
    yield Figure("cprof / perf", ratios(our_total, perf_total), at_most=1 / 5)
