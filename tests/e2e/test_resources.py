"""The features for files, the network, memory, allocations, power and privacy, and --event."""

from itertools import accumulate

import pytest

from support.host import IN_VM
from support.profile_json import load

MIB = 1 << 20


def counters(profile):
    return {c["name"]: list(accumulate(c["samples"]["count"])) for c in profile.raw["counters"]}


@pytest.mark.parametrize("feature", [pytest.param("fileio", marks=pytest.mark.vm), "mainthreadio"])
def test_file_calls_have_path_bytes_and_stack(cprof, record, workload, feature):
    options = ("--features", feature, "--io-threshold", "1ns")

    markers = record(*options, "--", workload("waits.c"), "files", 0.01).markers

    saved = {m.name: m for m in markers if m.fields["path"] == f"{cprof.folder}/saved"}
    assert set(saved) == {"open", "write", "sync"} and saved["write"].fields["bytes"] == MIB
    assert all("save" in marker.stack and marker.end > marker.start for marker in saved.values())
    absent = [(m.name, m.fields["error"]) for m in markers if m.fields["path"] == "absent"]
    assert absent == ([("stat", "ENOENT")] if feature == "fileio" else [])


def test_calls_below_the_threshold_are_left_out(record, workload):
    options = ("--features", "fileio", "--io-threshold", "1m")

    assert record(*options, "--", workload("waits.c"), "files", 0.01).markers == []


@pytest.mark.vm
def test_network_calls_have_their_peer_and_never_their_content(cprof, workload):
    run = cprof.run("--features", "net", "-o", "p.json", "--", workload("waits.c"), "fetch", 0.05)

    server = f"127.0.0.1:{run.stdout.split()[1]}"
    markers = {marker.name: marker for marker in load(cprof.folder / "p.json").markers}
    assert markers["connect"].fields == {"peer": server}
    assert markers["receive"].fields == {"peer": server, "bytes": 6}
    assert markers["accept"].fields["peer"].startswith("127.0.0.1:")
    assert "secret" not in (cprof.folder / "p.json").read_text()


@pytest.mark.parametrize(
    "features", [pytest.param("+privatememory", marks=pytest.mark.vm), "memory,privatememory"]
)
def test_memory_is_a_track(record, workload, features):
    levels = counters(record("--features", features, "--", workload("waits.c"), "pages", 0.5))

    assert max(levels["Private memory"]) == pytest.approx(64 * MIB, rel=0.1)
    assert max(levels["Private memory"]) < max(levels["Resident memory"]) < 75 * MIB


@pytest.mark.parametrize(
    "library",
    [
        pytest.param("libc.so.6", marks=pytest.mark.vm),
        "libjemalloc.so.2",
        "libtcmalloc_minimal.so.4",
    ],
)
def test_a_leak_stands_out_from_churn(cprof, workload, library):
    program = workload("leak.cc", "-Wl,--no-as-needed", f"-l:{library}")

    assert cprof.run("--features", "alloc", "--", program, 8).stdout == "caught\n"

    live, allocated = (cprof.stacks("--measure", name) for name in ("live", "alloc"))
    leaks = [live.through("main", f"leak_{way}").total for way in ("small", "grown", "aligned")]
    if IN_VM:  # there cprof falls behind, and loses records
        assert min(leaks) > 10 * live.through("churn").total
        return
    assert leaks == pytest.approx([8 * MIB] * 3, rel=0.3)
    assert live.through("churn").total == 0
    assert allocated.through("churn").total == pytest.approx(32 * MIB, rel=0.2)
    assert allocated.total < 100 * MIB


def test_stacks_stay_whole_under_return_probes(cprof, workload):
    stacks = cprof.record("--features", "+alloc", "-F", 4999, "--", workload("leak.cc"), 8)

    assert stacks.through("malloc").share(lambda stack: stack.frames[0] == "_start") > 0.9


def test_alloc_needs_chosen_processes(cprof):
    assert "needs chosen processes" in cprof.refusal("--all", "--features", "+alloc", status=2)


def powercap(script):
    """Runs cprof where /sys/class holds only what the script makes."""
    setup = f'mount -t tmpfs none /sys/class; {script}\nexec "$@"'
    return ("unshare", "--mount", "sh", "-ec", setup, "sh")


def test_power_follows_a_count_that_wraps(record):
    zone = "/sys/class/powercap/intel-rapl:0"
    files = "echo package-0 >name; echo 900 >energy_uj; echo 1000 >max_energy_range_uj"
    command = ("sh", "-c", f"sleep 0.1; echo 260 >{zone}/energy_uj; sleep 0.4")

    under = powercap(f"mkdir -p {zone}; (cd {zone}; {files})")
    profile = record("--features", "power", "--", *command, under=under)

    assert counters(profile)["Power of package-0"][-1] == pytest.approx(360 * 1000 / 3.6)


def test_power_without_rapl_says_so(cprof):
    assert "RAPL" in cprof.refusal(
        "--features", "power", "--", "true", status=1, under=powercap("")
    )


@pytest.mark.parametrize("when", ["recording", "export"])
def test_privacy_leaves_no_trace_of_run_time_text(cprof, workload, when):
    features = "+privacy" if when == "recording" else "default"
    cprof.run("--features", features, "--", workload("../../docs/example-server.c"), 3)

    cprof.run("export", "-o", "p.json", *("--features", "privacy") * (when == "export"))

    text = (cprof.folder / "p.json").read_text()
    assert not [secret for secret in ("SELECT", "/report", "acme") if secret in text]
    profile = load(cprof.folder / "p.json")
    assert profile.total(lambda sample: sample.stack[-3:-1] == ("query", "query")) > 0
    assert [m.fields["level"] for m in profile.markers if m.name == "cache miss"] == ["warning"]


def test_page_faults_in_place_of_the_clock(cprof, workload):
    stacks = cprof.record("--event", "page-faults/8", "--", workload("waits.c"), "pages", 0)

    assert stacks.through("touch_pages", "[page-faults]").total == pytest.approx(2048, abs=8)


@pytest.mark.vm_only
def test_a_missing_hardware_counter_is_named(cprof):
    assert "cannot sample on cycles" in cprof.refusal("--event", "cycles", "--", "true", status=1)
