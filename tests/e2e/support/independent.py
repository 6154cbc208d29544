"""Stops a program at random places, and asks both cprof and elfutils for its stack there."""

import os
import random
import re
import signal
import subprocess
import time
from pathlib import Path

from support.cprof import Cprof
from support.host import need
from support.processes import wait_for_cpu, wait_until
from support.profile_json import load

Addresses = tuple[int, ...]


def _by_elfutils(pid: int) -> Addresses:
    """From each file's base, innermost first; in callers, the return address less one."""
    command = [need("eu-stack"), "-1", "-p", str(pid), "-q", "-b", "-n", "0"]
    text = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    return tuple(int(offset, 16) for offset in re.findall(r"@0x\w+\+0x(\w+)", text))


def _by_cprof(path: Path) -> set[Addresses]:
    raw = load(path).raw
    stacks, frames = raw["shared"]["stackTable"], raw["shared"]["frameTable"]
    kernel = [category["name"] for category in raw["meta"]["categories"]].index("Kernel")
    chains: list[Addresses] = []
    for frame, prefix in zip(stacks["frame"], stacks["prefix"], strict=True):
        is_native = frames["address"][frame] > 0 and frames["category"][frame] != kernel
        chains.append(
            (frames["address"][frame],) * is_native + (() if prefix is None else chains[prefix])
        )
    return {chains[stack] for thread in raw["threads"] for stack in thread["samples"]["stack"]}


def disagreements(cprof: Cprof, pid: int, stops: int) -> list[Addresses]:
    """The stacks that elfutils found and cprof did not. A stopped thread is a wait to cprof."""
    wait_for_cpu(pid, 0.05)
    run = cprof.start("-p", pid, "--features", "wall", "-F", 5000, "-o", "stops.json")
    expected = []
    for _ in range(stops):
        time.sleep(random.uniform(0.0003, 0.002))
        os.kill(pid, signal.SIGSTOP)
        wait_until(lambda: ") T " in Path(f"/proc/{pid}/stat").read_text(), "it has stopped")
        expected.append(_by_elfutils(pid))
        os.kill(pid, signal.SIGCONT)
    run.stop()
    assert all(expected)
    found = _by_cprof(cprof.folder / "stops.json")
    return [stack for stack in expected if stack not in found]
