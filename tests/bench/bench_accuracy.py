"""A workload split 3:1 reads 3:1, and samples times period is the CPU time used."""

import math
from collections.abc import Iterator

from harness import Bench, Figure
from support import workloads

HERTZ = 997


def figures(bench: Bench) -> Iterator[Figure]:
    seconds = 5 * bench.scale
    splits, agreements = [], []
    for _ in range(bench.repeats):
        with bench.cprof() as cprof:
            run = cprof.run("-F", HERTZ, "--", workloads.build("split.c"), seconds)
            stacks, used = cprof.stacks(), float(run.stdout)
        splits.append(stacks.through("three_parts").total / stacks.through("one_part").total)
        agreements.append(stacks.total / HERTZ / used)

    # Two standard errors of that many independent samples.
    error = 2 / math.sqrt(seconds * HERTZ)
    split_error = 3 * error / math.sqrt(0.75 * 0.25)
    yield Figure("split of 3:1", splits, ": 1", 3 - split_error, 3 + split_error)
    yield Figure("samples times period / getrusage", agreements, "", 1 - error, 1 + error)
