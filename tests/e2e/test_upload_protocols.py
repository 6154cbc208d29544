"""What pprof and OTLP files hold, and what each kind of server receives."""

import base64
import gzip
from collections import Counter

import pytest

from support.protobuf import Otlp, Pprof, go_pprof, go_pprof_total
from support.reading import simulate
from support.servers import parca_series, pyroscope_series

CROWD = 20300


def test_go_reads_pprof_with_the_same_totals_and_labels(cprof, recording):
    path = cprof.folder / "out.pb.gz"
    cprof.run("export", recording, "-o", path)
    stacks = cprof.stacks(recording)

    assert go_pprof_total(path) == stacks.total > 100
    assert go_pprof_total(path, "-focus=^three_parts$") == stacks.through("three_parts").total
    tags = go_pprof(path, "-tags")
    for word in ("process:", "thread:", "pid:", "host:", "team.name:", 'é "x"', "split"):
        assert word in tags


def test_opentelemetry_reads_otlp_with_the_same_stacks(cprof, recording):
    cprof.run("export", recording, "-o", "out.otlp")
    otlp = Otlp.decode((cprof.folder / "out.otlp").read_bytes())
    stacks = cprof.stacks(recording)

    assert otlp.stacks().total == stacks.total
    chain = ("main", "three_parts", "leaf")
    assert otlp.stacks().through(*chain).total == stacks.through(*chain).total > 0
    labels, sample = next(otlp.samples())
    assert labels["service.name"] == "split" and labels["team.name"] == 'é "x"'
    assert otlp.attributes(sample)["thread.id"] == labels["process.pid"]
    assert not any(otlp.tables[name][0] for name in otlp.tables if name != "linkTable")


def test_http_gets_the_profile_or_another_format(cprof, serve, recording):
    server = serve()
    cprof.run("upload", recording, f"{server.url}/in?a=b")
    cprof.run("upload", recording, server.url, "--format", "pprof")

    as_json, as_pprof = server.requests
    assert (as_json.method, as_json.path, as_json.window) == ("POST", "/in?a=b", recording.stem)
    total = cprof.stacks(recording).total
    assert as_json.profile().total() == sum(Pprof(as_pprof.body).values) == total
    assert "Content-Encoding" not in as_pprof.headers


def test_an_upload_takes_the_measure_and_privacy(cprof, serve):
    simulate("story", cprof.data, "one")
    server = serve()
    cprof.run("upload", server.url, "--format", "pprof", "--measure", "alloc")
    assert [sum(Pprof(request.body).values) for request in server.requests] == [4096, 4096]

    for options, has_tag in (((), True), (("--features", "privacy"), False)):
        cprof.run("upload", server.url, *options)
        assert (b"acme" in gzip.decompress(server.requests[-1].body)) == has_tag


PPROF_SERVERS = pytest.mark.parametrize(
    ("scheme", "read"), [("pyroscope", pyroscope_series), ("parca", parca_series)]
)


@PPROF_SERVERS
def test_a_process_becomes_a_series(cprof, serve, recording, scheme, read):
    server = serve()
    cprof.run("upload", recording, f"{scheme.upper()}+{server.url}/behind/proxy/")

    [(labels, profile)] = read(server.requests[0])
    assert (
        server.requests[0].path.startswith("/behind/proxy/") and "//" not in server.requests[0].path
    )
    assert labels["service_name"] == "split" and labels["team_name"] == 'é "x"'
    assert labels["__name__"].endswith("_cpu") and labels["tag___name__"] == "mine"
    assert sum(profile.values) == cprof.stacks(recording).total
    assert "three_parts" in profile.strings


@PPROF_SERVERS
def test_a_crowded_window_is_split_and_its_series_bounded(
    cprof, serve, crowded_window, scheme, read
):
    server = serve()
    cprof.run("upload", crowded_window, f"{scheme}+{server.url}", "--upload-sample-tags", "tenant")

    series = [each for request in server.requests for each in read(request)]
    totals = Counter()
    for labels, profile in series:
        assert not {"pid", "tid", "container_id", "trace_id", "span_id"} & labels.keys()
        totals[labels["service_name"], labels.get("tenant")] += sum(profile.values)
    assert totals.total() == CROWD
    assert (totals["shop", None], totals["shop", "acme"], totals["other", None]) == (19999, 1, 45)
    assert len({(str(labels), profile.time) for labels, profile in series}) == len(series)
    assert len({request.window for request in server.requests}) == len(server.requests)


def test_otlp_is_split_and_keeps_traces_as_links(cprof, serve, crowded_window):
    server = serve()
    cprof.run("upload", crowded_window, f"otlp+{server.url}")

    for request in server.requests:
        assert request.path == "/v1development/profiles"
        assert request.headers["Content-Type"] == "application/x-protobuf"
        assert len(gzip.decompress(request.body)) < 1024 * 1024
    # Messages that follow one another read as one, but their dictionaries do not.
    pieces = [Otlp.decode(gzip.decompress(request.body)) for request in server.requests]
    assert sum(piece.stacks().total for piece in pieces) == CROWD
    [(labels, link)] = [
        (labels, piece.tables["linkTable"][sample["linkIndex"]])
        for piece in pieces
        for labels, sample in piece.samples()
        if "linkIndex" in sample
    ]
    assert labels["k8s.pod.name"] == "shop-1"
    assert base64.b64decode(link["traceId"]) == bytes(range(16))
    assert base64.b64decode(link["spanId"]) == bytes(range(16, 24))


@pytest.mark.parametrize(
    "reply",
    [(500, b"\x08\x0d\x12\x07no room", {}), (200, b"\x0a\x0b\x08\x01\x12\x07no room", {})],
    ids=["500", "partial success"],
)
def test_otlp_does_not_retry_what_it_must_not(cprof, serve, recording, reply):
    server = serve(lambda _: reply)

    run = cprof.run("upload", recording, f"otlp+{server.url}", status=1)

    assert len(server.requests) == 1 and f"HTTP {reply[0]}: no room" in run.stderr


def test_a_retry_repeats_only_the_piece_that_failed(cprof, serve, crowded_window):
    server = serve(lambda _: 429 if len(server.requests) == 1 else 200)
    cprof.run("upload", crowded_window, f"pyroscope+{server.url}")

    windows = [request.window for request in server.requests]
    assert windows[1] == windows[2] and len(set(windows)) == len(windows) - 1
