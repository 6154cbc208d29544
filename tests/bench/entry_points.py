"""Judges whether a stack is whole from its root frame and binutils, without trusting cprof."""

import re
import subprocess
from collections import Counter
from functools import cache
from pathlib import Path

from support.host import need
from support.profile_json import Profile

WHOLE, CUT, NO_USER_PART = "whole", "cut", "no user part"
START_BYTES = 64  # the loader's _start is the longest, and makes its last call before this
FIRST_FUNCTIONS = ("_start", "_dl_start_user", "__libc_start_call_main", "start_thread")
PERF_DEPTH_LIMIT = 127


def readelf(path: str, option: str) -> str:
    command = [need("readelf"), "--wide", "--debug-dump=no-follow-links", option, path]
    return subprocess.check_output(command, text=True)


@cache
def entry_ranges(path: str) -> list[range]:
    """Where a thread's outermost frame can be, as offsets from the file's base."""
    if not Path(path).is_file():
        return []
    headers = readelf(path, "--program-headers")
    entry = int(re.findall(r"Entry point (\w+)", headers)[0], 16)
    base = int(re.findall(r"LOAD +\w+ (\w+)", headers)[0], 16)
    ranges = [range(entry - base, entry - base + START_BYTES)]
    if Path(path).name.startswith("libc.so"):
        # Threads begin in clone, which declares that nothing called it.
        for description in readelf(path, "--debug-dump=frames").split("\n\n"):
            span = re.search(r"pc=(\w+)\.\.(\w+)", description)
            if span and re.search(r"DW_CFA_undefined: r(16|30) ", description):
                ranges.append(range(int(span[1], 16), int(span[2], 16)))
    return ranges


def judge_perf_stacks(script: str) -> Counter[str]:
    """The same for the output of `perf script -F ip,sym,dso`. A likely name is enough for perf."""
    verdicts: Counter[str] = Counter()
    for sample in filter(str.strip, script.split("\n\n")):
        frames = re.findall(r"^\s*(\w+) (.*) \((.*)\)$", sample, re.MULTILINE)
        if frames and all("kernel" in path for _, _, path in frames):
            verdicts[NO_USER_PART] += 1
            continue
        is_whole = any(
            name in FIRST_FUNCTIONS or any(int(address, 16) in r for r in entry_ranges(path))
            for address, name, path in frames[-2:]
        )
        verdicts[WHOLE if is_whole or len(frames) >= PERF_DEPTH_LIMIT else CUT] += 1
    return verdicts


def whole_percent(verdicts: Counter[str]) -> float:
    return 100 * verdicts[WHOLE] / (verdicts[WHOLE] + verdicts[CUT])


def judge_stacks(profile: Profile) -> Counter[str]:
    """Counts samples as WHOLE (to an entry point or the depth limit), CUT or NO_USER_PART."""
    shared = profile.raw["shared"]
    stacks, frames, functions = shared["stackTable"], shared["frameTable"], shared["funcTable"]

    @cache
    def judge_root(frame: int) -> str:
        function, category = frames["func"][frame], frames["category"][frame]
        if shared["stringArray"][functions["name"][function]] == "[truncated]":
            return WHOLE
        if category is not None and profile.meta["categories"][category]["name"] == "Kernel":
            return NO_USER_PART
        if (resource := functions["resource"][function]) < 0:
            return CUT
        path = profile.raw["libs"][shared["resourceTable"]["lib"][resource]]["path"]
        return WHOLE if any(frames["address"][frame] in r for r in entry_ranges(path)) else CUT

    verdicts: list[str] = []
    for frame, prefix in zip(stacks["frame"], stacks["prefix"], strict=True):
        verdicts.append(judge_root(frame) if prefix is None else verdicts[prefix])
    return Counter(
        CUT if stack is None else verdicts[stack]
        for thread in profile.threads
        for stack in thread["samples"]["stack"]
    )
