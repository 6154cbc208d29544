"""One profiler on one script, in an arena of their own."""

import subprocess
import time
from dataclasses import dataclass

import peers
from arena import Arena
from harness import Bench
from peers import Profiler
from programs import BUILD, prepared
from redis_service import LOAD
from support import workloads

MIB = 1 << 20
GAP_HERTZ = 4999  # so that most interrupts are the profiler's


@dataclass(frozen=True)
class Trial:
    result: peers.Result
    cpu_seconds: float
    mebibytes: float
    launched: float  # Unix time
    output: str


def trial(
    bench: Bench,
    profiler: Profiler,
    script: str,
    hertz: int,
    early: str = "",
    watches_memory: bool = True,
) -> Trial:
    """`early` runs from before the profiler starts."""
    with bench.folder() as folder, prepared("", folder), Arena(folder, watches_memory) as arena:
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


def watch_clock(bench: Bench, profiler: Profiler, depth: int, seconds: float, *flags: str) -> Trial:
    """A thread with a warm stack. Its output begins with the microseconds of an interrupt."""
    gaps = workloads.build("gaps.c", *flags)
    return trial(bench, profiler, f"{gaps} {depth} 1 >log; {gaps} {depth} {seconds}", GAP_HERTZ)
