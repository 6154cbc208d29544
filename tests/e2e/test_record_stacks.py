"""Stacks are whole and named, and their counts are true."""

import pytest

from support.host import IN_VM
from support.sampling import EVERY_STACK, agrees
from support.workloads import FRAME_POINTERS


def whole(stack):
    return stack.frames[0] == "_start" and "main" in stack.frames


@pytest.mark.vm
def test_a_split_of_three_to_one_reads_so_and_agrees_with_getrusage(cprof, workload):
    run = cprof.run("--", workload("split.c"), 2)

    stacks = cprof.stacks()
    heavy = stacks.through("main", "three_parts", "leaf")
    light = stacks.through("main", "one_part", "leaf")
    assert heavy.total / (heavy.total + light.total) == pytest.approx(0.75, abs=0.03)
    assert stacks.through("leaf").share(whole) >= EVERY_STACK
    # An emulated guest drops timer interrupts whenever its host is busy.
    assert stacks.total > 500 if IN_VM else agrees(stacks.total, float(run.stdout))


def test_the_frequency_sets_the_number_of_samples(cprof, workload):
    run = cprof.run("-F", 3000, "--", workload("split.c"), 0.5)

    assert agrees(cprof.stacks().total, float(run.stdout), hertz=3000)


@pytest.mark.parametrize(
    ("compiler", "flags"),
    [("gcc", "-O0"), ("gcc", "-no-pie"), ("gcc", "-static"), ("clang", "-O2")],
)
def test_stacks_are_whole_however_the_program_was_built(cprof, workload, compiler, flags):
    stacks = cprof.record("--", workload("split.c", flags, compiler=compiler), 0.2)

    assert agrees(stacks.through("leaf").total, 0.2)
    assert stacks.through("leaf").share(whole) >= EVERY_STACK


def test_stacks_pass_through_libc_which_has_no_frame_pointers(cprof, workload):
    stacks = cprof.record("--", workload("through_libc.c"), "sort", 0.3).through("compare")

    assert stacks.total > 200
    assert stacks.share(lambda s: whole(s) and s.has("main", "sort_numbers")) == 1


@pytest.mark.vm
def test_kernel_frames_are_named_and_follow_the_user_frames(cprof, workload):
    stacks = cprof.record("--", workload("through_libc.c"), "read", 0.4).through("vfs_read_[k]")

    assert stacks.total > 100
    assert stacks.share(lambda s: s.frames == s.user + s.kernel) == 1
    assert stacks.share(lambda s: whole(s) and s.has("main", "read_zeros")) > 0.95


def test_the_kernel_can_be_left_out(cprof, workload):
    program = workload("through_libc.c")
    stacks = cprof.record("--features", "default,-kernel", "--", program, "read", 0.3)

    assert stacks.through("main").total > 0
    assert stacks.share(lambda s: s.kernel) == 0


def test_cpp_names_are_demangled(cprof, workload):
    stacks = cprof.record("--", workload("mangled.cc"), 0.2)

    assert stacks.share(lambda s: s.frames[-1].startswith("shop::Basket<int>::weigh")) > 0.8


@pytest.mark.vm
def test_unwind_fp_follows_frame_pointers(cprof, workload):
    program = workload("recurse.c", *FRAME_POINTERS)
    stacks = cprof.record("--unwind", "fp", "--", program, 200, 0.3)

    at_bottom = stacks.where(lambda s: s.frames[-1] == "bottom")
    assert at_bottom.total > 20
    assert at_bottom.share(lambda s: s.has("main", *["descend"] * 200, "bottom")) >= EVERY_STACK


def test_unwind_fp_still_counts_what_it_cannot_unwind(cprof, workload):
    stacks = cprof.record("--unwind", "fp", "--", workload("split.c"), 0.3)

    assert agrees(stacks.total, 0.3)
    assert stacks.through("leaf").share(lambda s: s.frames[0] == "[incomplete]") == 1


def test_unwind_leaf_keeps_only_the_running_function(cprof, workload):
    stacks = cprof.record("--unwind", "leaf", "--features=-lines", "--", workload("split.c"), 0.3)

    assert agrees(stacks.total, 0.3)
    assert stacks.share(lambda s: s.user == ("leaf",)) > 0.8
    assert stacks.share(lambda s: len(s.user) <= 1) == 1


@pytest.mark.vm
@pytest.mark.parametrize("depth", [300, 1015])
def test_deep_stacks_are_whole(cprof, workload, depth):
    stacks = cprof.record("-F", 199, "--", workload("recurse.c"), depth, 0.3).through("bottom")

    assert stacks.total > 20
    assert stacks.share(lambda s: whole(s) and s.frames.count("descend") == depth) >= EVERY_STACK


@pytest.mark.parametrize(("mode", "flags"), [("auto", ()), ("fp", FRAME_POINTERS)])
def test_beyond_1024_frames_the_leaf_end_is_kept(cprof, workload, mode, flags):
    stacks = cprof.record("--unwind", mode, "--", workload("recurse.c", *flags), 5000, 0.2)

    at_bottom = stacks.where(lambda s: s.frames[-1] == "bottom")
    assert at_bottom.total > 100
    assert {s.frames for s in at_bottom.weights} == {("[truncated]", *["descend"] * 1023, "bottom")}


def test_processes_that_live_20_ms_are_whole_and_named(cprof, workload):
    stacks = cprof.record("--", workload("brief.c"), 0.02, 40).through("brief_work")

    assert agrees(stacks.total, 40 * 0.02)
    assert stacks.share(lambda s: s.process == "brief" and whole(s)) == 1


def test_processes_shorter_than_one_period_get_their_share(cprof, workload):
    run = cprof.run("-F", 97, "--", workload("brief.c"), 0.003, 400)

    assert agrees(cprof.stacks().total, float(run.stdout), hertz=97)


@pytest.mark.vm
def test_threads_forks_and_execs_are_followed(cprof, workload):
    # At fixed addresses the two programs overlap, so that a stale mapping would give wrong names.
    before, after = workload("family.c", "-no-pie"), workload("split.c", "-no-pie")

    stacks = cprof.record("--", before, 0.2, after, 0.2)

    for process, chain in [
        ("family", ["in_thread"]),
        ("family", ["main", "in_child"]),
        ("family", ["main", "in_parent"]),
        ("split", ["leaf"]),
    ]:
        found = stacks.through(*chain)
        assert found.total > 10 if IN_VM else agrees(found.total, 0.2), chain
        assert found.processes == {process}
        assert found.share(lambda s: s.frames[0] != "[incomplete]") >= EVERY_STACK
