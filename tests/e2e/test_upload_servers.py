"""Uploads to the real servers, queried back. Each test runs when its program is on PATH."""

import base64
import gzip
import json
import time
from contextlib import suppress
from urllib.parse import urlencode

import pytest

from support.host import need
from support.processes import wait_until
from support.protobuf import Otlp, fields, packed
from support.servers import answers, free_port, get

pytestmark = pytest.mark.special


@pytest.fixture
def totals(cprof, recording):
    """The samples of each service in the two windows."""
    return {"split": cprof.stacks(recording).total, "shop": 20000, "other": 45}


def send(cprof, url, *windows):
    for window in windows:
        cprof.run("upload", window, url)


def in_samples(service, nanoseconds):
    return round(nanoseconds / (1e9 / 997 if service == "split" else 1e7))


def eventually(query, expected):
    found = []

    def matches():
        with suppress(OSError):
            found.append(query())
        return found[-1:] == [expected]

    with suppress(TimeoutError):
        wait_until(matches, "the server has it", patience=8)
    assert found[-1] == expected


def test_parca(cprof, serve, spawn, recording, crowded_window, totals):
    address = f"127.0.0.1:{free_port()}"
    bucket = {"type": "FILESYSTEM", "config": {"directory": "objects"}}
    (cprof.folder / "parca.yaml").write_text(json.dumps({"object_storage": {"bucket": bucket}}))
    # Else it asks a public server for debug files.
    debuginfod = f"--debuginfod-upstream-servers={serve().url}"
    spawn(need("parca"), f"--http-address={address}", debuginfod, cwd=cprof.folder)
    wait_until(lambda: answers(f"http://{address}/metrics"), "Parca is ready")

    send(cprof, f"parca+http://{address}", recording, crowded_window)

    def total(service):
        kind = "cprof_cpu:cpu:nanoseconds:cpu:nanoseconds:delta"
        query = {
            "mode": "MODE_MERGE",
            "report_type": "REPORT_TYPE_PPROF",
            "merge.query": f'{kind}{{service_name="{service}"}}',
            "merge.start": time.strftime("%FT%TZ", time.gmtime(time.time() - 3600)),
            "merge.end": time.strftime("%FT%TZ", time.gmtime(time.time() + 60)),
        }
        answer = json.loads(get(f"http://{address}/api/profiles/query?{urlencode(query)}"))
        profile = fields(gzip.decompress(base64.b64decode(answer["pprof"])))
        assert service != "split" or b"three_parts" in profile[6]
        return in_samples(service, sum(packed(fields(row)[2][0])[0] for row in profile[2]))

    eventually(lambda: {service: total(service) for service in totals}, totals)


def test_collector(cprof, serve, spawn, recording, crowded_window, totals):
    address = f"127.0.0.1:{free_port()}"
    settings = {
        "receivers": {"otlp": {"protocols": {"http": {"endpoint": address}}}},
        "exporters": {"file": {"path": "received.json"}},
        "service": {
            "telemetry": {"metrics": {"level": "none"}},
            "pipelines": {"profiles": {"receivers": ["otlp"], "exporters": ["file"]}},
        },
    }
    (cprof.folder / "collector.yaml").write_text(json.dumps(settings))
    options = ("--config=collector.yaml", "--feature-gates=service.profilesSupport")
    spawn(need("otelcol"), *options, cwd=cprof.folder)
    received = cprof.folder / "received.json"
    wait_until(received.exists, "the Collector is ready")

    send(cprof, f"otlp+http://{address}", recording, crowded_window)

    def query():
        pieces = [Otlp(json.loads(line)).stacks() for line in received.read_text().split("\n")[:-1]]
        return {service: sum(piece.of(service).total for piece in pieces) for service in totals}

    eventually(query, totals)


@pytest.mark.parametrize("scheme", ["pyroscope", "otlp"])
def test_pyroscope(cprof, serve, spawn, recording, crowded_window, totals, scheme):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    options = [f"-server.http-listen-port={port}", "-usage-stats.enabled=false"]
    options += [f"-server.{kind}-listen-address=127.0.0.1" for kind in ("http", "grpc")]
    options += ["-memberlist.bind-addr=127.0.0.1", "-self-profiling.disable-push=true"]
    spawn(need("pyroscope"), *options, cwd=cprof.folder)
    wait_until(lambda: answers(f"{url}/ready"), "Pyroscope is ready")

    send(cprof, f"{scheme}+{url}", recording, crowded_window)

    def total(service):
        query = {
            "profileTypeID": "process_cpu:cpu:nanoseconds:cpu:nanoseconds",
            "labelSelector": f'{{service_name="{service}"}}',
            "start": int(time.time() - 3600) * 1000,
            "end": int(time.time() + 60) * 1000,
        }
        route = "querier.v1.QuerierService/SelectMergeStacktraces"
        answer = json.loads(get(f"{url}/{route}", json.dumps(query).encode()))
        return in_samples(service, int(answer["flamegraph"].get("total", 0)))

    eventually(lambda: {service: total(service) for service in totals}, totals)
