"""How true `wall` and `alloc` are, and what they cost beside perf."""

import re
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path

from harness import Bench, Figure
from redis_service import server_command
from support import workloads
from support.host import need
from support.processes import running, wait_until

Profiler = Callable[[int], AbstractContextManager[object]]
MIB = 1 << 20


def share_error(bench: Bench) -> float:
    """The largest difference between a phase's share of the profile and of the clock."""
    with bench.cprof() as cprof:
        run = cprof.run(
            "--features", "+wall", "--", workloads.build("waits.c"), "split", bench.scale
        )
        stacks = cprof.stacks("--measure", "wall").through("main")
        timed = {name: float(text) for name, text in map(str.split, run.stdout.splitlines())}
    del timed["port"]
    whole = sum(timed.values())
    return 100 * max(abs(stacks.through(p).total / stacks.total - timed[p] / whole) for p in timed)


def leak_error_and_cost(bench: Bench) -> tuple[float, float]:
    mebibytes = 64
    with bench.cprof() as cprof:
        start = time.monotonic()
        cprof.run("--features", "alloc", "--", workloads.build("leak.cc"), mebibytes)
        microseconds = 1e6 * (time.monotonic() - start) / (6 * 1024 * mebibytes)
        found = cprof.stacks("--measure", "live").through("leak_small").total
    return 100 * abs(found / (mebibytes * MIB) - 1), microseconds


@contextmanager
def with_wall(bench: Bench, pid: int) -> Iterator[None]:
    with bench.cprof() as cprof:
        run = cprof.start("-p", pid, "-F", 97, "--features", "+wall,-lines", "-o", "p.folded")
        yield
        run.stop()


@contextmanager
def with_perf(bench: Bench, pid: int) -> Iterator[None]:
    """This event fires where sched:sched_switch does, and needs no tracefs."""
    command = (need("perf"), "record", "-e", "context-switches", "-c", 1, "--call-graph", "dwarf")
    with running(*command, "-p", pid, "-o", "/dev/null", stderr=subprocess.DEVNULL) as perf:
        time.sleep(0.5)
        yield
        perf.send_signal(signal.SIGINT)


def ping_pong_rate(bench: Bench, profiler: Profiler) -> float:
    script = (
        f"read line; exec taskset -c 0 {workloads.build('waits.c')} ping-pong {2 * bench.scale}"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with running("sh", "-c", script, **pipes) as shell, profiler(shell.pid):
        return float(shell.communicate("\n")[0])


def redis_rate(bench: Bench, folder: Path, pid: int, profiler: Profiler) -> float:
    options = f"-q -t get -n {round(500_000 * bench.scale)} -s {folder}/redis.sock"
    with profiler(pid):
        output = subprocess.check_output([need("redis-benchmark"), *options.split()], text=True)
    return float(re.findall(r"([\d.]+) requests per second", output)[0])


def losses(rate: Callable[[Profiler], float], profiler: Profiler, rounds: int) -> list[float]:
    return [100 * (1 - rate(profiler) / rate(nullcontext)) for _ in range(rounds)]


def figures(bench: Bench) -> Iterator[Figure]:
    errors = [share_error(bench) for _ in range(bench.repeats)]
    yield Figure("work, sleep, lock, disk, network: worst share", errors, "pts", at_most=3)
    leaks = [leak_error_and_cost(bench) for _ in range(bench.repeats)]
    yield Figure("a leak of 64 MiB: error", [leak[0] for leak in leaks], "%", at_most=10)
    yield Figure("alloc: each call of the allocator", [leak[1] for leak in leaks], "µs")

    wall, perf = partial(with_wall, bench), partial(with_perf, bench)
    theirs = Figure(
        "ping-pong lost to perf", losses(partial(ping_pong_rate, bench), perf, bench.repeats), "%"
    )
    yield theirs
    ours = losses(partial(ping_pong_rate, bench), wall, bench.repeats)
    yield Figure("ping-pong lost to wall", ours, "%", at_most=theirs.median / 2)
    with (
        bench.folder() as folder,
        running(*server_command(folder), stdout=subprocess.DEVNULL) as redis,
    ):
        wait_until((folder / "redis.sock").exists, "redis listens")
        lost = losses(partial(redis_rate, bench, folder, redis.pid), wall, 3 * bench.repeats)
    yield Figure("redis-benchmark lost to wall", lost, "%", at_most=3)
