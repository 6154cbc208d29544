"""Stacks and shares where profilers often lose them."""

import time

import pytest

from support.independent import disagreements
from support.processes import wait_until
from support.profile_json import load
from support.sampling import agrees, tolerance

QUICK = ("--features", "-lines")


@pytest.fixture
def scene(cprof, workload):
    def record(name, seconds=0.1, *options, compiler="gcc", flags=()):
        program = workload("hard.c", *flags, compiler=compiler)
        return cprof.record(*QUICK, *options, "--", program, name, seconds)

    return record


@pytest.mark.parametrize(
    ("name", "chain"),
    [
        ("in_handler", ("on_signal", "spin")),
        ("last_call", ("last_call", "never_returns", "spin")),
        ("realigned", ("realigned", "spin")),
        ("assembly", ("assembly", "by_hand")),
        ("many_mappings", ("many_mappings", "spin")),
    ],
)
def test_the_true_chain_of_callers(scene, name, chain):
    # After a flood of mappings cprof reads them from /proc, so the process must still be there.
    stacks = scene(name, 1.5 if name == "many_mappings" else 0.1).through(chain[-1])

    assert stacks.total > 50
    assert (
        stacks.share(lambda s: s.frames[0] == "_start" and s.has("main", name) and s.has(*chain))
        == 1
    )


def test_a_frame_larger_than_any_copy_is_whole_once_its_rules_are_learned(scene):
    assert scene("huge_frame", 1).through("spin").share(lambda s: s.has("main", "huge_frame")) > 0.5


def test_a_tiny_leaf_keeps_its_callers(scene):
    stacks = scene("tiny_leaf", 0.6)

    leaf = stacks.through("tiny")
    assert leaf.through("often", "tiny").total + leaf.through("seldom", "tiny").total == leaf.total
    assert stacks.share(lambda s: "often" in s.frames) == pytest.approx(0.75, abs=0.12)


@pytest.mark.parametrize("flags", [(), ("-static",)])
def test_stacks_pass_through_musl_which_has_no_unwind_tables(scene, flags):
    stacks = scene("in_libc", 0.3, compiler="musl-gcc", flags=flags).where(lambda s: s.user)

    assert stacks.share(lambda s: s.has("main", "in_libc") and s.frames[0] != "[incomplete]") > 0.97
    assert stacks.through("compare").share(lambda s: s.has("in_libc", "qsort_r")) == 1


def test_a_32_bit_program_by_frame_pointer(cprof, workload):
    program = workload("narrow.c", "-m32", "-nostdlib", "-static", "-O0", "-fno-omit-frame-pointer")

    stacks = cprof.record("--", program).through("spin")

    assert stacks.share(lambda s: s.user == ("_start", "middle", "spin")) == 1


def test_the_vdso_is_named_and_has_its_callers(record, workload):
    profile = record(*QUICK, "--", workload("hard.c"), "clock_loop", 0.1)

    inside = [s for s in profile.samples if s.frames[-1].library == "[vdso]"]
    assert inside and all("clock_loop" in s.stack and s.stack[0] == "_start" for s in inside)


def test_code_that_cannot_be_unwound_or_named_still_counts(cprof, workload):
    run = cprof.run(*QUICK, "--", workload("hard.c"), "generated", 0.3)

    stacks = cprof.stacks()
    assert agrees(stacks.total, float(run.stdout))
    assert stacks.share(lambda s: s.has("[incomplete]", "[generated code]")) > 0.8


def test_a_hot_stack_survives_a_crowd_of_distinct_ones(scene):
    stacks = scene("distinct_stacks", 0.4, "-F", 10000)

    assert len(stacks.weights) > 2000
    assert agrees(stacks.through("distinct_stacks", "spin").total, 0.4, 10000)


def test_work_that_recurs_at_the_sampling_period_gets_its_share(scene):
    stacks = scene("rhythm", 1, "-F", 1000)

    assert abs(stacks.through("on_the_beat").total - stacks.total / 4) < tolerance(stacks.total / 4)


def test_elfutils_finds_the_same_stacks_at_random_places(cprof, spawn):
    script = "import json, re\nwhile True: re.findall('.', json.dumps(sorted(map(str, range(99)))))"

    assert disagreements(cprof, spawn("/usr/bin/python3", "-c", script).pid, 40) == []


@pytest.mark.parametrize("who", ["cprof", "target"])
def test_wall_times_are_right_in_a_time_namespace(record, workload, who):
    shifted = ("unshare", "--time", "--monotonic", 100_000, "--boottime", 200_000, "--fork")
    command = (*shifted * (who == "target"), workload("split.c"), 0.1)
    before = time.time()

    profile = record("--", *command, under=shifted * (who == "cprof"))

    times = [(profile.meta["startTime"] + sample.time) / 1000 for sample in profile.samples]
    assert len(times) > 50 and before < min(times) and max(times) < time.time()


@pytest.mark.vm_only
def test_a_clock_that_steps_back_makes_no_negative_time(cprof, workload, spawn):
    run = cprof.start("-p", spawn(workload("split.c"), 1000).pid, "-F", 99, "-w", 1, "-o", "each/")
    wait_until(cprof.windows, "a window closes")
    time.clock_settime(time.CLOCK_REALTIME, time.time() - 3600)
    try:
        wait_until(lambda: len(cprof.windows()) > 3, "more windows close")
        run.stop()
    finally:
        time.clock_settime(time.CLOCK_REALTIME, time.time() + 3600)

    profiles = [load(path) for path in cprof.folder.glob("each/*")]
    spans = [p.meta["profilingEndTime"] - p.meta["profilingStartTime"] for p in profiles]
    assert all(0 <= span < 60e3 for span in spans)
    starts = [profile.meta["startTime"] for profile in profiles]
    assert max(starts) - min(starts) == pytest.approx(3600e3, abs=90e3)
