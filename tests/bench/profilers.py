"""Each profiler, from attaching to a running process to named output, with what that cost."""

import re
import signal
import subprocess
from dataclasses import dataclass

from harness import Bench, finish
from support.host import need
from support.processes import running, wait_for_cpu
from support.profile_json import load

NO_LINES = ("--features", "-lines")  # perf is not asked for them either


@dataclass(frozen=True)
class Cost:
    samples: int
    user_space_seconds: float  # all CPU of the profiler's processes, system calls included
    bpf_seconds: float = 0

    @property
    def microseconds_per_sample(self) -> float:
        return 1e6 * (self.user_space_seconds + self.bpf_seconds) / self.samples


def cprof_cost(bench: Bench, pid: int, hertz: int, samples: int) -> Cost:
    with bench.cprof() as cprof:
        recording = cprof.start("-p", pid, "-F", hertz, *NO_LINES, "-o", "profile.json.gz")
        wait_for_cpu(pid, samples / hertz)
        usage = finish(recording.process, signal.SIGINT)
        profile = load(cprof.folder / "profile.json.gz")
    # The kernel's own BPF statistics are a host-wide switch, so cprof times its programs itself.
    (bpf_ms,) = (ms for part, ms in profile.extra["Cost"].items() if "BPF" in part)
    return Cost(round(profile.total()), usage.cpu_seconds, bpf_ms / 1000)


def perf_dwarf_cost(bench: Bench, pid: int, hertz: int, samples: int) -> Cost:
    """Leaves out the time that the kernel takes to copy stacks for perf, which favours perf."""
    perf = need("perf")
    lean = ("--no-buildid", "--no-buildid-cache", "--no-bpf-event", "--mmap-pages=4096")
    record = (perf, "record", "-e", "cpu-clock", "-F", hertz, "--call-graph", "dwarf", *lean)
    with bench.folder() as folder, open(folder / "log", "w") as log:
        with running(*record, "-p", pid, "-o", "perf.data", cwd=folder, stderr=log) as recorder:
            wait_for_cpu(pid, samples / hertz)
            seconds = finish(recorder, signal.SIGINT).cpu_seconds
        script = (perf, "script", "-i", "perf.data", "--no-inline")
        with running(*script, cwd=folder, stdout=subprocess.DEVNULL, stderr=log) as reader:
            seconds += finish(reader).cpu_seconds
        stats = subprocess.check_output(
            [perf, "report", "-i", "perf.data", "--stats"], cwd=folder, stderr=log
        )
    return Cost(int(re.findall(rb"SAMPLE events: +(\d+)", stats)[0]), seconds)
