"""The writers, on the profiles of tests/unit/examples.c: checked strictly, and in profiler-cli."""

import copy
import subprocess
from collections import Counter

import pytest

from support import profile_json
from support.host import BUILD, Missing
from support.profiler_cli import ProfilerCli

HOSTILE = 'a;b\nc\r"d\\\x01\ufffd\u2028</script>'


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    writer = BUILD / "unit/test_examples"
    if not writer.exists():
        raise Missing(f"{writer}, which make test-unit builds")
    folder = tmp_path_factory.mktemp("examples")
    subprocess.run([writer, folder], check=True)
    return folder


@pytest.fixture(scope="module")
def everything(examples):
    return profile_json.load(examples / "everything.json.gz")


def folded(path):
    lines = [line.rpartition(" ") for line in path.read_text().splitlines()]
    weights = Counter({tuple(stack.split(";")): int(weight) for stack, _, weight in lines})
    assert len(weights) == len(lines)
    return weights


def test_any_valid_profile_gives_valid_json(examples):
    paths = list(examples.glob("random-*.json.gz"))
    assert paths
    for path in paths:
        profile = profile_json.load(path)
        cpu = sum(sum(thread["samples"]["threadCPUDelta"]) for thread in profile.threads) / 1000
        total = folded(path.with_suffix("").with_suffix(".folded")).total()
        assert cpu / profile.interval == pytest.approx(total, abs=1)


def test_json_and_folded_agree_on_every_stack(examples):
    profile = profile_json.load(examples / "service.json.gz")
    assert profile.folded() == folded(examples / "service.folded")
    assert profile.total() == 60000


def test_thinning_keeps_every_total_and_says_so(examples):
    profile = profile_json.load(examples / "thinned.json.gz")
    assert len(profile.samples) <= 40000
    assert profile.folded() == folded(examples / "service.folded")
    assert profile.total(lambda sample: sample.time < 30000) == pytest.approx(30000, rel=0.03)
    assert "60,000 samples are merged" in profile.extra["Size"]["Thinned"]


def test_a_flood_of_markers_spares_the_rare_ones(examples):
    profile = profile_json.load(examples / "flood.json.gz")
    names = Counter(marker.name for marker in profile.markers)
    assert names["Network"] == 1
    assert 250 < names["phase"] <= 500
    assert "markers" in profile.extra["Size"]["Thinned"]


def test_the_hot_thread_comes_first_in_a_crowd(examples):
    profile = profile_json.load(examples / "crowd.json.gz")
    assert len(profile.threads) == 2001
    assert [profile.threads[i]["tid"] for i in profile.meta["initialSelectedThreads"]] == [1500]
    assert [profile.threads[i]["tid"] for i in profile.meta["initialVisibleThreads"]] == [1500, 1]


def test_processes_and_threads(everything):
    keys = ("processName", "pid", "tid", "isMainThread", "registerTime", "unregisterTime")
    assert [tuple(thread[key] for key in keys) for thread in everything.threads] == [
        ("demo", "100", 100, True, 0, 3000),
        ("demo", "100", 101, False, 0, 15),
        ("node", "100.1", "100.1", True, 0, None),
        (HOSTILE, "200", 201, False, 0, None),
        (HOSTILE, "200", 200, True, 0, None),
        ("Host", "0", 0, True, 0, None),
    ]


def test_frames_libraries_and_categories(everything):
    assert everything.samples[0].frames[1:] == (
        profile_json.Frame("hash_all", "demo", "hash.c", 17, 0, "Native"),
        profile_json.Frame("mix", "demo", "hash.h", 3, 1, "Native"),
    )
    assert everything.raw["libs"][0]["breakpadId"] == "33221100554477668899AABBCCDDEEFF0"
    assert "return x * 31;" in everything.raw["shared"]["sources"]["content"][1]
    categories = Counter()
    for sample in everything.samples:
        categories[sample.frames[-1].category] += sample.weight
    assert categories == {
        "Native": 64,
        "Kernel": 7,
        "Script": 10,
        "Database": 20,
        "Other": 2,
        "Off-CPU": 2500,
    }


def test_markers_tags_and_pauses(everything):
    network = next(marker for marker in everything.markers if marker.name == "Network")
    assert (network.start, network.end, network.stack) == (10, 30, ("main", "hash_all", "mix"))
    assert network.fields == {
        "type": 'a "b"',
        "url": "https://example.org/",
        "a} b": "/etc/hosts",
        "level": "warning",
        "count": -7,
        "ratio": 0.25,
        "size": 4096,
        "waited": 0.0015,
        "queued": 5,
        "flow": "fffffffffffffffe",
        "done": "00000000000000a1",
    }
    found = [(m.name, m.start, m.end, *m.fields.values()) for m in everything.markers]
    assert ("Tags", 100, 120, "route=/buy, tenant=acme") in found
    assert ("Process tags", 0, 3000, "pod=web-1") in found
    assert ("Recording paused", 3100, 3900, "cprof ctl pause") in found


def test_facts_and_tallies(everything):
    assert everything.meta["logicalCPUs"] == 4
    assert everything.extra == {
        "Stacks": {"Share of whole stacks": 0.75, "whole": 3, "broken": 1},
        "Losses": {"buffer full": 4},
        "Cost": {"agent": 1.5},
        "Memory": {"agent": 1 << 20},
        "Advice": {"install symbols": 2},
        "Host": {"Host": "example", "CPUs": "4"},
        "Configuration": {"Frequency": "1000 Hz"},
    }


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (("threads", 0, "samples", "stack", 0), 999),
        (("threads", 0, "samples", "time", 0), 999),
        (("threads", 0, "samples", "weight"), [1]),
        (("threads", 0, "markers", "name", 0), 999),
        (("threads", 1, "tid"), 100),
        (("shared", "stackTable", "prefix", 1), 2),
        (("meta", "categories", 0, "color"), "red"),
        (("counters", 0, "pid"), "1"),
    ],
)
def test_the_validator_catches_what_the_viewer_lets_pass(everything, path, value):
    raw = place = copy.deepcopy(everything.raw)
    for key in path[:-1]:
        place = place[key]
    place[path[-1]] = value
    with pytest.raises(profile_json.InvalidProfile):
        profile_json.validate(raw)


def test_profiler_cli_loads_a_profile_without_samples(examples):
    assert profile_json.load(examples / "empty.json.gz").total() == 0
    with ProfilerCli(examples / "empty.json.gz") as cli:
        assert cli.total() == 0


def test_profiler_cli_reads_every_table(examples):
    with ProfilerCli(examples / "everything.json.gz") as cli:
        assert cli.total() == folded(examples / "everything.folded").total() + 2500
        assert cli.tree(0, "--strategy=native-allocations")["totalSamples"] == 5120
        assert cli.tree(0, "--strategy=native-retained-allocations")["totalSamples"] == 1024
        markers = cli.query("thread", "markers", "--thread=t-0", "--list")["flatMarkers"]
        names = Counter(marker["name"] for marker in markers)
        assert (names["Network"], names["phase"], names["Tags"], names["Jank"]) == (1, 3, 1, 1)
        found = cli.query("thread", "markers", "--thread=t-0", "--list", "--search=tenant=acme")
        assert [marker["name"] for marker in found["flatMarkers"]] == ["Tags"]
        counters = cli.query("counter", "list")["counters"]
        assert {counter["name"] for counter in counters} == {"Resident", "queue", "Package"}
