"""The features wall, sched and jank, and `cprof dump`."""

import subprocess
from pathlib import Path

import pytest

from support.host import IN_VM
from support.profile_json import load

WALL = ("--features", "default,wall,-lines")


def seconds(stacks):
    return stacks.total / 1e6


@pytest.fixture
def sleeper(workload, spawn):
    process = spawn(workload("waits.c"), "asleep", 1000, stdout=subprocess.PIPE)
    process.stdout.readline()
    return process


@pytest.mark.vm
def test_each_phase_gets_its_time_and_its_reason(cprof, workload):
    run = cprof.run(*WALL, "-F", 499, "--", workload("waits.c"), "split", 0.25)

    stacks = cprof.stacks("--measure", "wall").through("main")
    timed = dict(line.split() for line in run.stdout.splitlines())
    reasons = {"nap": "sleep", "doze": "sleep", "contend": "lock", "fetch": "network"}
    # An emulated processor misses timer ticks whenever its host is busy.
    for phase in reasons if IN_VM else ("work", "save", *reasons):
        expected = pytest.approx(float(timed[phase]), rel=0.5 if IN_VM else 0.2)
        assert seconds(stacks.through(phase)) == expected, phase
    for phase, reason in reasons.items():
        blocked = stacks.through(phase).where(
            lambda s: s.frames[-1].startswith("[wait") and s.frames[-1] != "[wait: CPU]"
        )
        assert blocked.through(f"[wait: {reason}]").total > 0.9 * blocked.total, phase
    assert (
        stacks.through("nap", "napping").through("do_nanosleep_[k]").total
        or stacks.through("nap", "napping").through("hrtimer_nanosleep_[k]").total
    )


def test_a_thread_that_shares_its_cpu_waits_for_it(cprof, workload):
    twice = f"{workload('waits.c')} work 0.2 & {workload('waits.c')} work 0.2; wait"
    cprof.run(*WALL, "--", "taskset", "-c", 0, "sh", "-c", twice)

    waited = cprof.stacks("--measure", "wall").through("work").through("[wait: CPU]")
    assert seconds(waited) > 0.25


@pytest.mark.vm
def test_a_thread_asleep_from_before_is_in_every_window(cprof, sleeper):
    cprof.run(*WALL, "-p", sleeper.pid, "-d", "0.7s", "-w", "0.25s", "-o", "each/")

    profiles = [load(path) for path in sorted(cprof.folder.glob("each/*"))]
    assert len(profiles) >= 3
    for profile in profiles[1:]:
        span = profile.meta["profilingEndTime"] - profile.meta["profilingStartTime"]
        waits = [sample for sample in profile.samples if sample.thread == "sleeper"]
        assert sum(sample.weight for sample in waits) * profile.interval == pytest.approx(
            span, abs=2
        )
        assert all("asleep secret" in s.stack and "sleep_for_ever" in s.stack for s in waits)


def test_dump_shows_every_thread_with_labels_and_state(cprof, sleeper):
    text = cprof.run("dump", "--pid", sleeper.pid).stdout

    main, sleeping, _ = text.split("\n\n")
    assert main.startswith(f'Process {sleeper.pid} "waits"\n  Thread {sleeper.pid} "waits" [')
    assert "    work  (waits)" in main and main.endswith("_start  (waits)")
    assert '"sleeper" [wait: sleep] tenant=acme' in sleeping
    assert "    asleep secret  (label)\n    sleep_for_ever  (waits)" in sleeping
    assert not cprof.data.exists()


def test_awake_intervals_name_the_waker(record, workload):
    profile = record("--features", "sched", "--", workload("waits.c"), "ping-pong", 0.01)

    awake = [marker for marker in profile.markers if marker.name == "Awake"]
    assert len(awake) > 100 and profile.total() == 0
    assert len({m.fields["waker's tid"] for m in awake if m.fields.get("woken by") == "waits"}) == 2
    assert all("CPU" in marker.fields and marker.end >= marker.start for marker in awake)


@pytest.mark.vm_only
def test_throttling_becomes_markers(record, workload):
    script = f"""cd /sys/fs/cgroup; echo +cpu >cgroup.subtree_control; mkdir -p slow/inner
        echo 20000 100000 >slow/cpu.max; echo $$ >slow/inner/cgroup.procs
        exec {workload("waits.c")} work 0.2"""

    profile = record("--features", "sched", "--", "sh", "-ec", script)

    # An emulated processor overruns its quota by varying amounts, so the kernel's count decides.
    stat = dict(map(str.split, Path("/sys/fs/cgroup/slow/cpu.stat").read_text().splitlines()))
    lengths = [m.end - m.start for m in profile.markers if m.name == "Throttled"]
    assert len(lengths) == pytest.approx(int(stat["nr_throttled"]), rel=0.7) and max(lengths) > 20


@pytest.mark.parametrize("scene", ["tasks", "bursts"])
def test_jank_keeps_only_long_tasks(cprof, workload, scene):
    options = ("--features", "+jank", "--jank-threshold", "150ms")

    stacks = cprof.record(*options, "--", workload("waits.c"), scene, 0.2)

    assert stacks.through("work").total > 150 and stacks.through("brief_task").total == 0
