"""A window of each format version, as it was stored, must open whole in every later build."""

from collections import Counter

from support.host import ROOT
from support.profile_json import load

WINDOWS = ROOT / "tests/windows"


def test_format_1(cprof):
    window = WINDOWS / "format-1.cprof"

    cprof.run("export", window, "-o", "p.json")

    totals = {
        name: cprof.stacks(window, "--measure", name).total for name in ("cpu", "wall", "live")
    }
    assert totals == {"cpu": 22, "wall": 208_890, "live": 8192}
    assert (
        cprof.stacks(window, "--tag", "env=test").through("query SELECT * FROM orders").total > 15
    )
    profile = load(cprof.folder / "p.json")
    counts = Counter(marker.name for marker in profile.markers)
    assert (counts["Awake"], counts["request"], counts["cache miss"]) == (17, 3, 1)
    assert {"queue", "Resident memory"} <= {counter["name"] for counter in profile.raw["counters"]}
    hot = next(sample for sample in profile.samples if sample.stack[-1] == "compute")
    assert hot.frames[-1].file.endswith("server.c") and hot.thread.startswith("request worker")


def test_the_present_version_has_a_window_here(cprof):
    version = cprof.run("--version").stdout.partition("Window format ")[2].partition(",")[0]

    assert (WINDOWS / f"format-{version}.cprof").exists()


def test_a_newer_version_gets_a_clear_message(cprof):
    newer = bytearray((WINDOWS / "format-1.cprof").read_bytes())
    newer[16] = 200
    (cprof.folder / "newer.cprof").write_bytes(newer)

    assert "use a newer cprof" in cprof.run("report", "newer.cprof", status=1).stderr
