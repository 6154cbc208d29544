"""usage: soak.py SECONDS SANITIZER

Every feature, under churn of processes, threads, containers and labels, with a server that keeps
failing. The first recorder is killed. In the second, memory must stay flat, and every sample that
the kernel side took must be stored or counted as lost.
"""

import json
import random
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from support import workloads
from support.cgroups import cgroup, own_cgroup
from support.cprof import Cprof, Run
from support.processes import running
from support.servers import Request, Server

FEATURES = "default,privatememory,wall,sched,fileio,net,alloc"
GROWTH_MAX = 4 << 20


def churn(cgroups: Path) -> str:
    brief = workloads.build("brief.c", "-static")
    return f"""mkdir box; while :; do
        n=$((n + 1)); cp {workloads.build("brief.c")} p$n; ./p$n 0.01; rm p$n
        group={cgroups}/docker-$(printf %064x $n).scope; mkdir $group
        unshare -mpf sh -c "echo 0 >$group/cgroup.procs
            mount -t tmpfs none box; cp {brief} box; chroot box /brief 0.02"
        rmdir $group
        /usr/bin/python3 -c "exec('def f$n(): sum(range(1000000))'); f$n()"
        {workloads.build("../../docs/example-server.c")} 1 &
        sleep 0.1; kill -9 $!
        {workloads.build("probes/labels.c")} texts
        {workloads.build("probes/markers.c")} names 1500
        {workloads.build("crowd.c")} 20 0.02 &
        {workloads.build("waits.c")} split 0.01
        wait
    done"""


def answer_at_random(request: Request) -> int:
    request.body = b""  # the server keeps its requests
    return random.choice((200, 200, 200, 413, 429, 500, 503))


def status(cprof: Cprof) -> dict[str, Any]:
    return dict(json.loads(cprof.run("ctl", "status", "--json").stdout))


def watch(cprof: Cprof, seconds: float) -> list[int]:
    memory, end = [], time.monotonic() + seconds
    while time.monotonic() < end:
        time.sleep(2)
        memory.append(sum(status(cprof)["memory_bytes"].values()))
    return memory


def assert_no_finding(run: Run) -> None:
    assert "Sanitizer" not in run.stderr and "CRITICAL" not in run.stderr, run.stderr[:20000]


def soak(cprof: Cprof, pid: int, url: str, seconds: float) -> list[int]:
    options = ("-p", pid, "-F", 199, "-w", "2s", "--features", FEATURES, "--upload", url)
    killed = cprof.start(*options)
    watch(cprof, seconds / 10)
    assert_no_finding(killed.stop(signal.SIGKILL, status=None))

    run = cprof.start(*options)
    memory = watch(cprof, seconds * 9 / 10)
    cprof.run("ctl", "pause")
    cprof.run("ctl", "flush")
    taken = status(cprof)["samples_taken"]
    assert_no_finding(run.stop(status=None))
    stored, lost = cprof.stacks().total, lost_samples(run)
    print(f"{taken} samples taken, {stored} stored, {lost} counted as lost")
    assert taken == stored + lost
    return memory


def lost_samples(run: Run) -> int:
    (text,) = re.findall(r"samples in .*, ([\d,]+) lost;", run.stderr)
    return int(text.replace(",", ""))


def main(seconds: float, sanitizer: str) -> None:
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with (
        tempfile.TemporaryDirectory(prefix="cprof-soak-") as folder,
        Cprof(Path(folder)) as cprof,
        Server(answer_at_random) as server,
        cgroup(own_cgroup(2)) as cgroups,
        running("sh", "-c", churn(cgroups), cwd=folder, **quiet) as shell,
    ):
        memory = soak(cprof, shell.pid, server.url, seconds)
    fifth = max(len(memory) // 5, 1)
    early, late = statistics.median(memory[fifth : 2 * fifth]), statistics.median(memory[-fifth:])
    print(f"{sanitizer}: memory went from {early / 2**20:.1f} to {late / 2**20:.1f} MiB")
    # A sanitizer holds on to freed memory.
    assert sanitizer != "none" or late - early < GROWTH_MAX


if __name__ == "__main__":
    main(float(sys.argv[1]), sys.argv[2])
