"""Over 1,000 short windows with process churn, uploads and retention, nothing may grow."""

import json
import re
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import Bench, Figure
from support import workloads
from support.cprof import Cprof
from support.processes import running
from support.servers import Server

WINDOWS = 1100
WARM_UP = 100
MIB = 1024 * 1024
# Each copy is a file that cprof has never seen.
CHURN = 'while :; do n=$((n + 1)); cp "$0" "p$n"; "./p$n" 0.01; rm "p$n"; done'


def hash_map_entries(pid: int) -> int:
    infos = [path.read_text() for path in Path(f"/proc/{pid}/fdinfo").iterdir()]
    ids = {re.findall(r"map_id:\s+(\d+)", text)[0] for text in infos if "map_type:\t1\n" in text}
    dumps = [subprocess.check_output(["bpftool", "-j", "map", "dump", "id", id]) for id in ids]
    return sum(len(json.loads(dump)) for dump in dumps)


def observe(cprof: Cprof) -> dict[str, Any]:
    status = json.loads(cprof.run("ctl", "status", "--json").stdout)
    while True:
        try:
            return {
                "windows": status["windows"]["closed"],
                "memory": sum(status["memory_bytes"].values()) / MIB,
                "descriptors": len(list(Path(f"/proc/{status['pid']}/fd").iterdir())),
                "entries": hash_map_entries(status["pid"]),
                "data": status["data_bytes"] / MIB,
            }
        except FileNotFoundError:  # a descriptor was closed while they were listed
            continue


def figures(bench: Bench) -> Iterator[Figure]:
    seen: list[dict[str, Any]] = []
    with (
        bench.cprof() as cprof,
        Server() as server,
        running("sh", "-c", CHURN, workloads.build("brief.c"), cwd=cprof.folder) as churn,
    ):
        uploads = ("--upload", server.url, "--upload", f"pyroscope+{server.url}")
        run = cprof.start("-p", churn.pid, "-w", "100ms", "--retain-size", "1M", *uploads)
        while not seen or seen[-1]["windows"] < WARM_UP + (WINDOWS - WARM_UP) * bench.scale:
            time.sleep(1)
            seen.append(observe(cprof))
        run.stop()
    settled = [each for each in seen if each["windows"] >= WARM_UP]
    fifth = max(len(settled) // 5, 1)
    for key, name, unit, most in (
        ("memory", "memory", "MiB", 1),
        ("descriptors", "descriptors", "", 30),
        ("entries", "BPF hash map entries", "", 30),
    ):
        early = statistics.median(each[key] for each in settled[:fifth])
        late = statistics.median(each[key] for each in settled[-fifth:])
        yield Figure(f"{name} at the end", [late], unit)
        yield Figure(f"{name}: growth", [late - early], unit, at_most=most)
    yield Figure("largest data folder", [max(each["data"] for each in seen)], "MiB", at_most=1)
