"""Each profiler at its best fair settings: kernel and script frames, and no lines."""

import json
import shutil
import signal
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from arena import Arena
from entry_points import CUT, NO_USER_PART, WHOLE, entry_ranges, judge_perf_stacks, judge_stacks
from support import workloads
from support.host import CPROF
from support.processes import wait_until
from support.profile_json import load

SINK = "127.0.0.1:4317"
PATHS: dict[str, str] = {}  # by file name, from cprof's runs: OTLP has only the names


@dataclass
class Result:
    """Filled in when the profiler has ended."""

    stacks: Counter[str] = field(default_factory=Counter)
    first_whole: float | None = None  # Unix time
    bpf_microseconds: float = 0  # for each sample, where the program times itself


Profiler = Callable[[Arena, int, int], AbstractContextManager[Result]]


def await_text(path: Path, text: str) -> None:
    wait_until(lambda: text in path.read_text(), f"{path.name} says {text!r}", 30)


@contextmanager
def cprof(arena: Arena, pid: int, hertz: int) -> Iterator[Result]:
    result, log = Result(), arena.folder / "cprof.log"
    with arena.measured(
        CPROF, "--all", "-F", hertz, "--max-cpu", 0, "-o", "p.json.gz", stderr=log.open("w")
    ):
        await_text(log, "recording")
        yield result
    profile = load(arena.folder / "p.json.gz")
    PATHS.update((library["name"], library["path"]) for library in profile.raw["libs"])
    result.stacks = judge_stacks(profile)
    samples = max(len(profile.samples), 1)
    result.bpf_microseconds = 1000 * profile.extra["Cost"]["BPF programs"] / samples
    times = [s.time for s in profile.samples if s.stack[0] == "_start" and "cprof" not in s.process]
    result.first_whole = (profile.meta["startTime"] + min(times)) / 1000 if times else None


@contextmanager
def perf(mode: str, arena: Arena, pid: int, hertz: int) -> Iterator[Result]:
    """It follows the workload alone, since it cannot be kept to a PID namespace."""
    result, log = Result(), (arena.folder / "perf.log").open("w")
    lean = ("--no-buildid", "--no-buildid-cache", "--no-bpf-event")
    record = ("perf", "record", "-e", "cpu-clock", "-F", hertz, "--call-graph", mode, *lean)
    with arena.measured(*record, "-p", pid, "-o", "perf.data", stderr=log):
        time.sleep(0.5)
        yield result
    script = ("perf", "script", "-i", "perf.data", "--no-inline", "-F", "ip,sym,dso")
    with arena.measured(*script, stop=None, stdout=(arena.folder / "stacks").open("w"), stderr=log):
        pass
    result.stacks = judge_perf_stacks((arena.folder / "stacks").read_text(errors="replace"))


def judge_otlp(request: dict[str, Any], result: Result) -> None:
    tables = request["dictionary"]

    def judge(stack: int) -> str:
        locations = [
            tables["locationTable"][i]
            for i in tables["stackTable"][stack].get("locationIndices", ())
        ]
        for location in locations[-2:]:
            mapping = tables["mappingTable"][location.get("mappingIndex", 0)]
            path = PATHS.get(tables["stringTable"][mapping.get("filenameStrindex", 0)], "")
            address = int(location.get("address", 0))
            if any(address in span or address - 0x400000 in span for span in entry_ranges(path)):
                return WHOLE
        kinds = [str(tables["attributeTable"][at["attributeIndices"][0]]) for at in locations]
        return NO_USER_PART if all("kernel" in kind for kind in kinds) else CUT

    for resource in request["resourceProfiles"]:
        for sample in resource["scopeProfiles"][0]["profiles"][0]["samples"]:
            times, verdict = sample["timestampsUnixNano"], judge(sample["stackIndex"])
            result.stacks[verdict] += len(times)
            if verdict == WHOLE:
                first = min(map(int, times)) / 1e9
                result.first_whole = min(result.first_whole or first, first)


def start_sink(arena: Arena) -> None:
    settings = {
        "receivers": {"otlp": {"protocols": {"grpc": {"endpoint": SINK}}}},
        "exporters": {"file": {"path": "sink.json", "flush_interval": "100ms"}},
        "service": {
            "pipelines": {"profiles": {"receivers": ["otlp"], "exporters": ["file"]}},
            "telemetry": {"metrics": {"level": "none"}},
        },
    }
    (arena.folder / "sink.yaml").write_text(json.dumps(settings))
    log = arena.folder / "sink.log"
    options = ("--config=sink.yaml", "--feature-gates=service.profilesSupport")
    arena.start("otelcol", *options, stderr=log.open("w"))
    await_text(log, "Everything is ready")


@contextmanager
def opentelemetry(arena: Arena, pid: int, hertz: int) -> Iterator[Result]:
    """It leaves native frames to be named elsewhere, and its sink is not counted."""
    result, log = Result(), arena.folder / "otel.log"
    options = (f"-collection-agent={SINK}", "-disable-tls", f"-samples-per-second={hertz}")
    with arena.measured(
        "ebpf-profiler", *options, stop=signal.SIGTERM, stderr=log.open("w"), stdout=log.open("a")
    ):
        await_text(log, "Attached sched monitor")
        yield result
        time.sleep(6.2)  # it reports every five seconds or so, and not when it ends
    for line in (arena.folder / "sink.json").read_text().split("\n")[:-1]:
        judge_otlp(json.loads(line), result)


@contextmanager
def bpftrace(arena: Arena, pid: int, hertz: int) -> Iterator[Result]:
    """By frame pointers. It is kept to the workload's cgroup, and its stacks are not judged."""
    log = arena.folder / "bpftrace.log"
    script = f"profile:hz:{hertz} /cgroup == {arena.cgroup_id}/ {{ @[kstack, ustack] = count(); }}"
    with arena.measured("bpftrace", "-e", script, stdout=log.open("w"), stderr=log.open("a")):
        await_text(log, "Attaching")
        time.sleep(0.5)
        yield Result()


@contextmanager
def timer(kind: str, arena: Arena, pid: int, hertz: int) -> Iterator[Result]:
    floor = arena.start(
        workloads.build("timer_floor.c", "-lbpf"), kind, hertz, pid, stdout=subprocess.PIPE
    )
    assert floor.stdout and floor.stdout.readline()
    result = Result()
    yield result
    result.bpf_microseconds = float(floor.stdout.readline())


@contextmanager
def nothing(arena: Arena, pid: int, hertz: int) -> Iterator[Result]:
    yield Result()


CPROF_NAME, OTEL, PERF_DWARF = "cprof", "OpenTelemetry", "perf dwarf"


def on_path() -> dict[str, Profiler]:
    needs: dict[str, tuple[Profiler, tuple[str, ...]]] = {
        CPROF_NAME: (cprof, ()),
        OTEL: (opentelemetry, ("ebpf-profiler", "otelcol")),
        PERF_DWARF: (partial(perf, "dwarf"), ("perf",)),
        "perf fp": (partial(perf, "fp"), ("perf",)),
        "bpftrace": (bpftrace, ("bpftrace",)),
    }
    return {
        name: run for name, (run, programs) in needs.items() if all(map(shutil.which, programs))
    }
