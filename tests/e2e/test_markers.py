"""Markers, counters and tasks from cprof.h."""

import signal
import subprocess
from collections import Counter
from itertools import accumulate

import pytest

from support.processes import PID_NAMESPACE, wait_for_cpu, wait_until
from support.profile_json import load
from support.profiler_cli import ProfilerCli

MARKERS = "probes/markers.c"
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}


def by_name(profile):
    return {marker.name: marker for marker in profile.markers}


def levels(profile, name):
    (counter,) = (counter for counter in profile.raw["counters"] if counter["name"] == name)
    return list(accumulate(counter["samples"]["count"]))


def losses(profile):
    return profile.extra.get("Losses", {})


@pytest.mark.vm
def test_fields_keep_their_types(record, workload):
    markers = by_name(record("--", workload(MARKERS), "fields"))

    assert markers["first"].end is None
    assert markers["all"].fields == {
        "s": 'a"b',
        "i": -7,
        "r": 2.5,
        "b": 1 << 40,
        "d": 1.5,
        "u": "http://x/",
        "p": "/tmp",
        "level": "error",
    }
    assert markers["all"].category == "Cache"
    assert markers["all"].stack[-2:] == ("main", "fields")
    assert markers["long"].fields["a"] == "y" * 1024
    assert (markers["long"].fields["c"], markers["long"].fields["n"]) == ("", 1)
    assert (markers["never started"].start, markers["never ended"].end) == (None, None)


def test_the_first_marker_of_a_linked_library_is_kept(record, workload):
    library = workload("probes/library.c", "-shared", "-fPIC")

    profile = record("--", workload("split.c", "-Wl,--no-as-needed", str(library)), 0.01)

    assert [marker.name for marker in profile.markers] == ["library loaded"]


def test_an_interval_a_cause_and_a_level_cross_windows(cprof, workload):
    run = cprof.start("-o", "p.json", "--", workload(MARKERS), "crossing", **PIPES)
    run.process.stdout.readline()
    for count in (1, 2):
        run.process.send_signal(signal.SIGUSR1)
        wait_until(lambda count=count: len(cprof.windows()) >= count, "a window closes")
    run.process.communicate("\n")

    whole = load(cprof.folder / "p.json")
    (download,) = (marker for marker in whole.markers if marker.name == "download")
    assert download.end > download.start and download.fields == {"status": 200}
    assert download.stack[-1] == by_name(whole)["effect"].stack[-1] == "crossing"
    cprof.run("export", cprof.windows()[1], "-o", "middle.json")
    middle = load(cprof.folder / "middle.json")
    assert by_name(middle)["download"].end is None
    assert levels(middle, "cache")[-1] == 4096


def test_markers_in_a_tight_loop_under_fast_sampling_are_intact(record, workload):
    profile = record("-F", 10000, "--marker-rate", 0, "--", workload(MARKERS), "loop", 40_000)

    assert [(m.fields["i"], m.fields["s"]) for m in profile.markers] == [
        (i, "odd" if i % 2 else "an even number") for i in range(40_000)
    ]
    looping = [sample for sample in profile.samples if "cprof_emit_v1_" in sample.stack]
    assert looping and all(s.stack[0] == "_start" and "loop" in s.stack for s in looping)


def test_a_flood_is_limited_and_counted(record, workload):
    profile = record("--marker-rate", "1k", "--", workload(MARKERS), "loop", 50_000)

    assert 900 < len(profile.markers) < 20_000
    assert len(profile.markers) + sum(losses(profile).values()) == 50_000


def test_a_flood_costs_another_process_on_its_cpu_nothing(cprof, workload, spawn):
    flood = spawn("taskset", "-c", 0, workload(MARKERS), "loop", 10**12)
    polite = spawn("taskset", "-c", 0, workload(MARKERS), "crossing", **PIPES)
    polite.stdout.readline()
    run = cprof.start("-p", f"{flood.pid},{polite.pid}", "--marker-rate", "20k", "-o", "p.json")
    wait_for_cpu(flood.pid, 0.3)

    polite.communicate("\n")
    run.stop()

    assert {"download", "effect"} < set(by_name(load(cprof.folder / "p.json")))
    assert "markers dropped over the limit" in run.stderr


def test_a_counters_level_survives_the_limit(record, workload):
    profile = record("--marker-rate", 100, "--", workload(MARKERS), "count", 5000)

    assert levels(profile, "sum")[-1] == 9999


def test_distinct_names_are_limited(record, workload):
    profile = record("-w", "1d", "--", workload(MARKERS), "names", 1100)

    assert len(profile.markers) == 1024
    assert list(losses(profile).values()) == [76]


def test_damaged_records_are_counted_and_the_rest_is_read(record, workload):
    profile = record("--", workload(MARKERS), "raw")

    assert [(m.name, m.fields) for m in profile.markers] == [
        ("one", {}),
        ("two", {"r": 3}),
        ("after", {}),
    ]
    assert sorted(losses(profile).values()) == [2, 3]


def test_all_finds_a_program_that_starts_later_in_a_container(cprof, workload):
    container = f"unshare --pid --fork --mount sh -c 'mount -t tmpfs none root && cp $0 root/late \
        && exec chroot root /late late' {workload(MARKERS, '-static')}"
    script = f'mkdir root; "$@" 2>log & until grep -qs recording log; do sleep 0.05; done; \
        cprof=$!; {container} >said & until [ -s said ]; do sleep 0.05; done; \
        sleep 0.3; kill $cprof; wait'
    cprof.run("--all", "-o", "p.json", under=(*PID_NAMESPACE, "sh", "-c", script, "sh"))

    found = by_name(load(cprof.folder / "p.json"))["found"]
    assert found.process == "late"


def test_the_semaphore_falls_when_cprof_is_killed(cprof, workload, spawn):
    target = spawn(workload(MARKERS), "late", **PIPES)
    run = cprof.start("-p", target.pid)
    assert target.stdout.readline() == "active\n"

    run.stop(signal.SIGKILL, status=None)

    target.communicate("\n", timeout=30)
    assert target.returncode == 0


def test_a_volume_can_be_unmounted_after_its_instrumented_program_ends(cprof, workload):
    script = f"mkdir volume; mount -t tmpfs none volume; cp {workload(MARKERS)} volume/late; \
        volume/late late </dev/null >said & until [ -s said ]; do sleep 0.05; done; \
        kill $!; sleep 3; umount volume"

    cprof.run("--", "unshare", "--mount", "sh", "-ec", script)


def test_the_example_server(cprof, record, workload):
    profile = record("--", workload("../../docs/example-server.c"), 20)

    counts = Counter(marker.name for marker in profile.markers)
    for name in ("request", "request: queue", "request: work", "handle", "handle queued", "Frame"):
        assert counts[name] == 20, name
    flows = [
        [m.fields["flow"] for m in profile.markers if m.name == name]
        for name in ("send", "request", "receive")
    ]
    assert flows[0] == flows[1] == flows[2] and len(set(flows[0])) == 20
    miss = by_name(profile)["cache miss"]
    assert (miss.thread, miss.stack[-1]) == ("example-server", "main")
    assert by_name(profile)["handle"].thread.startswith("request worker number")
    assert (levels(profile, "queue")[-1], levels(profile, "accepted")[-1]) == (0, 20)
    assert len(cprof.windows()) >= 2
    with ProfilerCli(cprof.folder / "p.json.gz") as viewer:
        assert viewer.total() == profile.total()
        workers = (i for i, thread in enumerate(profile.threads) if "worker" in thread["name"])
        assert any(
            "Jank" in str(viewer.query("thread", "markers", f"--thread=t-{i}")) for i in workers
        )
