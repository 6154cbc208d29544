"""report, diff, export and their filters, on tests/view/simulate.c and real runs."""

import json
import os
import pty
import re
import select
import shutil
import termios
from xml.etree import ElementTree

import pytest

from support import profile_json
from support.processes import PID_NAMESPACE, wait_until
from support.protobuf import Pprof
from support.reading import simulate

MS = 1_000_000
LATEST_RUN = 2 * 3005
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def story(cprof):
    simulate("story", cprof.data, "one")
    return cprof


def report(cprof, *args, command="report", **options):
    return json.loads(cprof.run(command, "--json", *args, **options).stdout)


def weights(rows, key="total"):
    return {row["name"]: row[key] / MS for row in rows if row["name"].isalnum()}


@pytest.mark.parametrize(
    ("filters", "samples"),
    [
        ("", LATEST_RUN),
        ("--run previous", 4000),
        ("--run Last", LATEST_RUN),
        ("--run A0", 4000),
        ("--run all", 4000 + LATEST_RUN),
        ("--since 2026-01-01T00:00:00.5Z --until 2026-01-01T00:00:20Z", 1000),
        ("--since 2026-01-01t05:31:00+05:30 --until 1767225720", 2000),
        ("--since 2026-01-01T01:03", 3005),
        ("--since 2026-01-01T01:00 --until 01:01", 2000),
        ("--since 36500d", 4000 + LATEST_RUN),
        ("--pid 20,30", 1000),
        ("--process DB", 800),
        ("--thread worker", 1010),
        ("--thread 11", 1010),
        ("--container db", 800),
        ("--pod web-*", 5010),
        ("--namespace shop --host one", LATEST_RUN),
        ("--tag tenant=acme", 1010),
        ("--tag pod=db-0 --tag pod=web-1", 5810),
        ("--label checkout", 1010),
        ("--focus ^(walk|serve)$", 4600),
        ("--process web --ignore pars", 1010),
    ],
)
def test_filters_choose_the_same_in_report_and_export(story, filters, samples):
    env = {"TZ": "CET-1"}
    assert report(story, *filters.split(), env=env)["samples"] == samples
    folded = story.run("export", *filters.split(), "-o", "-", "--format", "folded", env=env).stdout
    assert sum(int(line.split()[-1]) for line in folded.splitlines()) == samples


@pytest.mark.parametrize(
    ("filters", "status", "said"),
    [
        ("--process nginx", 1, "web, db"),
        ("--tag colour=red", 1, "tenant"),
        ("--focus nowhere", 1, "parse, render"),
        ("--process db --label checkout", 1, "widen"),
        ("--since 2026-02-01", 1, "2026-01-01 00:00:00 to 00:04:00"),
        ("--run c", 1, "a000006f"),
        ("--lines nowhere", 1, "no function matches"),
        ("--since teatime", 2, "not a time"),
        ("--since 5m --until 10m", 2, "no later than"),
        ("--pid web", 2, "--process"),
    ],
)
def test_a_filter_that_matches_nothing_says_what_is_there(story, filters, status, said):
    assert said in story.refusal("report", "-q", *filters.split(), status=status, env={"TZ": "UTC"})


def test_pids_may_come_as_pidof_and_pgrep_print_them(story):
    for pids in ("20 30", "20\n30\n"):
        assert report(story, "--pid", pids)["samples"] == 1000


def test_functions_count_recursion_once(story):
    functions = report(story)["functions"]
    assert list(weights(functions, "self").items())[:2] == [("parse", 4000), ("render", 1010)]
    assert weights(functions)["walk"] == 600
    assert report(story, "--sort", "total", "-n", 1)["functions"][0]["name"] == "main"
    assert re.search(r"66\.6% +4 s +66\.6% +4 s +parse", story.run("report").stdout)


def test_the_tree_goes_either_way_up(story):
    def tree(*args):
        rows = report(story, "--process", "db", *args)["tree"]
        return " ".join(f"{row['depth']}:{row['name']}={row['total'] // MS}" for row in rows)

    assert tree("--tree") == "0:main=800 1:walk=600 2:walk=600 3:scan=600 1:scan=200"
    assert tree("--inverted") == "0:scan=800 1:walk=600 2:walk=600 3:main=600 1:main=200"
    assert tree("--inverted", "--by", "pod", "--min", "90%") == "0:db-0=800 1:scan=800"
    inverted = report(story, "--process", "db", "--inverted", "--by", "pod")["tree"]
    assert [(row["name"], row["self"] / MS) for row in inverted if row["self"]] == [("scan", 800)]


def test_groups_lines_and_markers(story):
    assert weights(report(story, "--by", "process")["groups"]) == {"web": 5010, "db": 800}
    assert weights(report(story, "--by", "tenant,label")["groups"]) == {
        "acme": 1010,
        "checkout": 1010,
    }
    lines = report(story, "--lines", "scan")["lines"]
    assert [(row["line"], row["self"] / MS) for row in lines] == [(7, 600), (9, 200)]
    request, job = report(story, "--markers")["markers"]
    assert [request[key] / MS for key in ("p50", "p90", "p99", "max")] == [50, 90, 99, 100]
    assert (request["count"], job["count"], job["max"]) == (200, 1, 2000 * MS)


def test_markers_are_told_apart_by_a_field_or_by_who_sent_them(story):
    rows = report(story, "--markers", "--by", "path,pod")["markers"]
    assert [(row["name"], row["count"], row["max"] / MS) for row in rows if row["count"] > 1] == [
        ("request /quick web-1", 180, 90),
        ("request /slow web-1", 20, 100),
    ]


def test_groups_have_their_hottest_function_and_an_unknown_key_is_named(story):
    run = story.run("report", "--json", "--by", "pod,tenant,pods")
    rows = [(row["name"], row["hottest"]) for row in json.loads(run.stdout)["groups"]]
    assert {("web-1", "parse"), ("acme", "render"), ("db-0", "scan")} < set(rows)
    assert "tag 'pods'" in run.stderr and "tenant" not in run.stderr


def test_a_measure_that_was_not_recorded_names_its_feature(cprof, workload):
    cprof.run("--", workload("split.c"), 0.05)
    assert "--features +wall" in cprof.run("report", "-m", "wall").stderr
    assert "--features +alloc" in cprof.run("export", "-m", "live", "-o", "p.svg").stderr
    assert "gzipped JSON" in cprof.run("export", "-o", "p.png").stderr


@pytest.mark.parametrize(
    ("measure", "total", "unit"),
    [("cpu", LATEST_RUN, MS), ("wall", 12_010_000, 1000), ("alloc", 8192, 1), ("live", 4096, 1)],
)
def test_every_format_gives_the_same_total(story, measure, total, unit):
    assert report(story, "-m", measure)["total"] == total * unit
    assert story.stacks("-m", measure).total == total
    story.run("export", "-m", measure, "-o", "p.pb.gz")
    values = Pprof((story.folder / "p.pb.gz").read_bytes()).values
    assert sum(values) == (total if measure == "cpu" else total * unit)
    page = story.run("export", "-m", measure, "-o", "-", "--format", "html").stdout
    data = json.loads(re.search('type="application/json">(.*)', page)[1])
    assert sum(data["sides"][0]["self"]) == total * unit


def test_json_and_svg_agree_and_hold_nothing_that_was_filtered_out(story):
    for name in ("db.json", "db.svg", "db.html", "each/"):
        story.run("export", "--focus", "scan", "-o", name)
    assert profile_json.load(story.folder / "db.json").folded().total() == 800
    assert "all (800 ms, 800 samples" in (story.folder / "db.svg").read_text()
    for path in story.folder.glob("db.*"):
        assert "acme" not in path.read_text() and "checkout" not in path.read_text()
    assert len(list(story.folder.glob("each/*.json.gz"))) == 2


def test_other_threads_frees_stay_out_of_filtered_json(story):
    story.run("export", "--process", "db", "-m", "live", "-o", "db.json")
    assert "worker" not in (story.folder / "db.json").read_text()


def test_hostile_names_stay_text(story):
    for args in (["report"], ["report", "-t", "-b", "pod"], ["report", "--markers"], ["diff"]):
        text = story.run(*args).stdout
        assert "onerror" in text and not re.search(r"[\x00-\x09\x0b-\x1f\u202e]|\nc", text)
    picture = ElementTree.fromstring(story.run("export", "-o", "-", "--format", "svg").stdout)
    assert {node.tag.removeprefix(SVG) for node in picture.iter()} == {
        "svg",
        "g",
        "title",
        "rect",
        "text",
    }
    assert any("<img src=x" in title.text for title in picture.iter(f"{SVG}title"))


def test_a_damaged_window_is_named_once_and_the_rest_is_read(story):
    last = story.windows()[-1]
    last.write_bytes(last.read_bytes()[:-20])
    run = story.run("report", "--json", "--lines", "scan")
    assert run.stderr.count(last.name) == 1 and json.loads(run.stdout)["samples"] == 3005


def test_several_hosts_are_read_at_once_without_write_access(story):
    simulate("story", story.folder / "other", "two")
    for window in (story.folder / "other").glob("*.cprof"):
        shutil.copy(window, story.data)
    for path in (story.data, *story.windows()):
        path.chmod(0o500)
    powerless = ("setpriv", "--bounding-set=-all", "--inh-caps=-all")
    groups = report(story, "--by", "host", under=powerless)["groups"]
    assert weights(groups) == {"one": LATEST_RUN, "two": LATEST_RUN}
    assert report(story, "cprof.data", "other")["samples"] == 2 * LATEST_RUN


def test_diff_puts_the_regression_first_and_marks_noise(story):
    rows = report(story, command="diff")["functions"]
    assert [(row["name"], row["change"] / MS, row["noise"]) for row in rows[:2]] == [
        ("parse", 2000, False),
        ("render", 10, True),
    ]
    assert "parse grew by 50.0%" in story.run("diff", "--fail-above", "49%", status=1).stderr
    story.run("diff", "--fail-above", "51%")
    story.run("diff", "latest", "previous", "--fail-above", "0")
    story.run("diff", "--ignore", "parse", "--fail-above", "0", "-o", "diff.svg")
    assert "within noise" in (story.folder / "diff.svg").read_text()


def test_diff_scales_ranges_of_unequal_length(story):
    ranges = ("2026-01-01T00:00Z..2026-01-01T00:01Z", "2026-01-01T00:02Z..")
    assert report(story, *ranges, command="diff")["functions"][0]["change"] == 2000 * MS
    unscaled = report(story, *ranges, "--scale", "none", command="diff")
    assert unscaled["functions"][0]["change"] == 3000 * MS


def test_diff_catches_a_real_program_that_became_slower(cprof, workload):
    cprof.run("--data", "old", "--", workload("split.c"), 0.1)
    cprof.run("--data", "new", "--", workload("split.c", name="renamed"), 0.3)
    assert "leaf grew" in cprof.run("diff", "old", "new", "--fail-above", "50", status=1).stderr
    cprof.run("diff", "new", "old", "--fail-above", "50")


def test_top_prints_tables_into_a_pipe(cprof, workload):
    script = f'{workload("split.c")} 60 & exec "$@"'
    run = cprof.run(
        "top", "-w", "0.3s", "-d", "0.7s", under=(*PID_NAMESPACE, "sh", "-c", script, "-")
    )
    assert re.search(r"■ +split", run.stdout) and re.search("split +leaf", run.stdout)
    assert "\033" not in run.stdout and not cprof.data.exists()


def test_top_takes_keys_and_gives_the_terminal_back(cprof, workload, spawn):
    target = spawn(workload("split.c"), 60)
    ours, theirs = pty.openpty()
    cprof.callback(os.close, ours)
    cprof.callback(os.close, theirs)
    before = termios.tcgetattr(theirs)
    run = cprof.launch("top", "-p", target.pid, "-w", "0.2s", stdin=theirs, stdout=theirs)
    screen = bytearray()

    def shows(pattern):
        while select.select([ours], [], [], 0)[0]:
            screen.extend(os.read(ours, 65536))
        return re.search(pattern, screen)

    wait_until(lambda: shows(b"leaf"), "the function is shown")
    os.write(ours, b"\033[B")
    wait_until(lambda: shows(rb"\[7m[^\n]*split"), "the process is chosen")
    os.write(ours, b"q")
    run.wait()
    assert shows(rb"\?1049l") and termios.tcgetattr(theirs) == before
