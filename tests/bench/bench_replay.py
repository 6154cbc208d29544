"""The agent's cost on the record stream of a large, busy host with 20,000 threads."""

import subprocess
from collections.abc import Iterator

from arena import Arena
from harness import Bench, Figure, ratios
from programs import prepared
from support.host import BUILD
from trials import service


def replay(bench: Bench, cpus: int) -> tuple[float, float]:
    """The percent of one core, and the microseconds for each sample, with windows and JSON."""
    seconds = 30 * bench.scale
    command = ("env", f"REPLAY_CPUS={cpus}", BUILD / "cprof-replay", "--all", "-q", "--max-cpu", 0)
    with bench.folder() as folder, prepared("", folder), Arena(folder) as arena:
        arena.start("sh", "-c", service(seconds + 5), stderr=subprocess.DEVNULL)
        with arena.measured(*command, "-d", seconds, stop=None, stdout=subprocess.PIPE) as cprof:
            assert cprof.stdout
            samples, making = map(float, cprof.stdout.read().split())
        cpu = arena.cpu_seconds - making
        return 100 * cpu / seconds, 1e6 * cpu / samples


def figures(bench: Bench) -> Iterator[Figure]:
    small, large = ([replay(bench, cpus) for _ in range(bench.repeats)] for cpus in (64, 256))
    yield Figure("256 CPUs at 97 Hz: of one core", [run[0] for run in large], "%", at_most=25)
    each_large, each_small = [run[1] for run in large], [run[1] for run in small]
    yield Figure("  each sample", each_large, "µs")
    yield Figure("  / each sample at 64 CPUs", ratios(each_large, each_small), at_most=1)
