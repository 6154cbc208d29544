"""What a real recording says in the Firefox Profiler's format."""

import os
import re
import signal
import subprocess

import pytest

from support.processes import PID_NAMESPACE, wait_for_cpu
from support.profile_json import load
from support.profiler_cli import ProfilerCli


def test_all_gives_json_that_the_firefox_profiler_counts_as_we_do(cprof, record, workload):
    script = '"$0" 100 & /usr/bin/python3 -c "while True: sorted(map(str, range(999)))" & exec "$@"'
    under = (*PID_NAMESPACE, "sh", "-c", script, workload("example.c"))

    profile = record("--all", "-d", "1.5s", "-w", "1s", under=under)

    assert profile.total(lambda s: s.thread == "orders" and "serve_orders" in s.stack) > 0
    assert profile.total(lambda s: s.process == "python3" and s.stack[0] == "_start") > 0
    assert {sample.pid for sample in profile.samples} <= set(range(1, 20))
    with ProfilerCli(cprof.folder / "p.json.gz") as viewer:
        assert viewer.total() == profile.total() == cprof.stacks().total


@pytest.mark.vm
def test_samples_keep_their_thread_and_time(record, workload):
    profile = record("--", workload("family.c"), 0.2)

    thread, child, parent = (
        [sample for sample in profile.samples if function in sample.stack]
        for function in ("in_thread", "in_child", "in_parent")
    )
    pid = parent[0].pid
    assert {(s.pid, s.tid, s.thread) for s in parent} == {(pid, pid, "family")}
    assert {(s.pid, s.tid == pid, s.thread) for s in thread} == {(pid, False, "helper")}
    assert {(s.pid == pid, s.tid == s.pid) for s in child} == {(False, True)}
    assert thread[-1].time < child[0].time < child[-1].time < parent[0].time
    assert parent[-1].time - parent[0].time > 150


def test_threads_have_lifetimes_and_cpu_use(record, workload):
    profile = record("--", workload("family.c"), 0.3)

    (helper,) = (thread for thread in profile.threads if thread["name"] == "helper")
    times = helper["samples"]["time"]
    assert 0 < helper["registerTime"] <= times[0]
    assert helper["unregisterTime"] == pytest.approx(times[-1], abs=100)
    assert sum(helper["samples"]["threadCPUDelta"]) == pytest.approx(300_000, rel=0.2)


def test_frames_have_categories_and_libraries_have_build_ids(record, workload):
    program = workload("through_libc.c")

    profile = record("--", program, "read", 0.2)

    frames = {frame.name: frame for sample in profile.samples for frame in sample.frames}
    assert frames["main"].library == "through_libc"
    assert frames["vfs_read"].category == "Kernel" != frames["main"].category
    (library,) = (lib for lib in profile.raw["libs"] if lib["path"] == str(program))
    notes = subprocess.check_output(["readelf", "--notes", program], text=True)
    assert [library["codeId"]] == re.findall(r"Build ID: (\w+)", notes)


def test_the_profile_tells_of_the_host_and_of_its_own_cost(record, workload):
    profile = record("-F", 500, "--", workload("split.c"), 0.3)

    assert profile.interval == 2
    assert profile.meta["oscpu"] == f"Linux {os.uname().release}"
    assert profile.extra["Configuration"]
    assert profile.extra["Stacks"]["Share of whole stacks"] > 0.98
    assert sum(ms for part, ms in profile.extra["Cost"].items() if "BPF" in part) > 0
    assert sum(ms for part, ms in profile.extra["Cost"].items() if "BPF" not in part) > 0
    assert not any(profile.extra.get("Losses", {}).values())


def test_samples_that_a_stalled_agent_misses_are_counted_as_lost(cprof, spawn, workload):
    target = spawn(workload("recurse.c"), 1000, 100)
    wait_for_cpu(target.pid, 0.05)
    recording = cprof.start("-p", target.pid, "-F", 4000, "-o", "p.json")

    recording.process.send_signal(signal.SIGSTOP)
    wait_for_cpu(target.pid, 2)
    recording.process.send_signal(signal.SIGCONT)
    recording.stop()

    profile = load(cprof.folder / "p.json")
    lost = sum(n for cause, n in profile.extra["Losses"].items() if cause.startswith("samples"))
    assert lost > 0
    assert profile.total() + lost > 0.8 * 2 * 4000
    assert re.search("lost|loss", recording.stderr, re.IGNORECASE)
