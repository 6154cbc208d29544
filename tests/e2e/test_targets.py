"""Each kind of target is sampled, and nothing else is."""

import subprocess

import pytest

from support.cgroups import cgroup, inside, own_cgroup
from support.processes import PID_NAMESPACE, children, running, wait_for_cpu
from support.sampling import EVERY_STACK, agrees


@pytest.fixture
def named(workload):
    """A command that spins under this process name."""
    return lambda name: (workload("split.c", name=name), 100)


def record_while_all_run(cprof, args, pids, seconds=0.15):
    recording = cprof.start(*args)
    for pid in pids:
        wait_for_cpu(pid, seconds)
    recording.stop()
    return cprof.stacks()


def record_namespace_of(cprof, commands, *args):
    """Runs `cprof --all` in a new PID namespace, where the commands are running already."""
    script = "".join(f"{program} {seconds} & " for program, seconds in commands) + 'exec "$@"'
    under = (*PID_NAMESPACE, "sh", "-c", script, "sh")
    cprof.run("--all", "-F", 499, "-d", "0.7s", *args, under=under)
    return cprof.stacks()


@pytest.mark.vm
def test_pid_takes_the_listed_processes_only(cprof, spawn, named):
    first, second, other = (spawn(*named(name)).pid for name in ("first", "second", "other"))

    stacks = record_while_all_run(cprof, ["--pid", f"{first},{second}"], [first, second, other])

    assert stacks.processes == {"first", "second"}
    assert stacks.through("leaf").share(lambda s: s.frames[0] == "_start") >= EVERY_STACK


def test_pid_includes_later_threads_and_children_and_ends_with_them(cprof, spawn, workload):
    family = spawn(workload("family.c"), 0.2, stdin=subprocess.PIPE)
    recording = cprof.start("-p", family.pid)

    family.stdin.close()
    recording.wait()

    for function in ("in_thread", "in_child", "in_parent"):
        assert agrees(cprof.stacks().through(function).total, 0.2), function


def test_pid_includes_children_that_run_already(cprof, spawn, named):
    shell = spawn("sh", "-c", '"$@" & echo; wait', "sh", *named("child"), stdout=subprocess.PIPE)
    shell.stdout.readline()

    stacks = record_while_all_run(cprof, ["-p", shell.pid], children(shell.pid))

    assert stacks.of("child").through("main").total > 50


def test_a_command_leaves_out_its_neighbours(cprof, spawn, named, workload):
    spawn(*named("other"))

    stacks = cprof.record("--", workload("split.c"), 0.3)

    assert stacks.of("split").total > 200
    assert "other" not in stacks.processes


@pytest.mark.vm
def test_all_in_a_pid_namespace_means_the_processes_visible_there(cprof, spawn, named):
    spawn(*named("outside"))

    stacks = record_namespace_of(cprof, [named("first"), named("second")])

    assert {"first", "second"} <= stacks.processes
    assert all(name in ("first", "second") or name.startswith("cprof") for name in stacks.processes)
    assert stacks.through("leaf").share(lambda s: s.frames[0] == "_start") >= EVERY_STACK


def test_all_sees_into_deeper_pid_namespaces(cprof, named):
    program, seconds = named("nested")

    stacks = record_namespace_of(cprof, [(f"{' '.join(PID_NAMESPACE)} {program}", seconds)])

    assert stacks.of("nested").through("main", "three_parts", "leaf").total > 0


@pytest.mark.vm_only
def test_all_takes_the_whole_host(cprof, spawn, named):
    busy = spawn(*named("busy")).pid

    stacks = record_while_all_run(cprof, ["--all"], [busy], seconds=1)

    assert stacks.of("busy").through("main", "three_parts", "leaf").total > 20


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--comm web", {"web"}),
        ("--comm web,db", {"web", "db"}),
        ("--comm web-cache --comm db", {"web-cache", "db"}),
        ("--comm web*", {"web", "web-cache"}),
        ("--exclude-comm web,cprof*", {"web-cache", "db"}),
        ("--comm web* --exclude-comm web-cache", {"web"}),
    ],
)
def test_process_names_narrow_a_target(cprof, named, options, expected):
    commands = [named(name) for name in ("web", "web-cache", "db")]

    assert record_namespace_of(cprof, commands, *options.split()).processes == expected


def test_comm_goes_by_the_process_and_follows_exec(cprof, workload):
    stacks = cprof.record(
        "--comm", "family", "--", workload("family.c"), 0.1, workload("split.c"), 0.1
    )

    assert stacks.processes == {"family"}
    assert agrees(stacks.through("in_thread").total, 0.1)


@pytest.mark.parametrize("version", [1, pytest.param(2, marks=pytest.mark.vm)])
def test_cgroup_takes_its_members_and_those_below_it(cprof, named, version):
    with (
        cgroup(own_cgroup(version)) as group,
        cgroup(group) as subgroup,
        running(*inside(group), *named("member")) as member,
        running(*named("other")) as other,
    ):
        wait_for_cpu(member.pid, 0.1)
        recording = cprof.start("--cgroup", group, "-F", 499)
        with running(*inside(subgroup), *named("latecomer")) as latecomer:
            for process in (member, other, latecomer):
                wait_for_cpu(process.pid, 0.2)
            recording.stop()

    stacks = cprof.stacks()
    assert stacks.processes - {"sh"} == {"member", "latecomer"}
    assert stacks.through("leaf").share(lambda s: s.frames[0] == "_start") >= EVERY_STACK
