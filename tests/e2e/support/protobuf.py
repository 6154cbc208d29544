"""Readers of pprof and OTLP: the makers' own, and a bare one for the mock servers."""

import gzip
import json
import os
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from support.host import need
from support.stacks import Stack, Stacks

Json = dict[str, Any]

DECODE_OTLP = """
import json, sys
from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.collector.profiles.v1development import profiles_service_pb2 as service
request = service.ExportProfilesServiceRequest.FromString(sys.stdin.buffer.read())
size = request.ByteSize()
request.DiscardUnknownFields()
assert request.ByteSize() == size, "it has fields that OpenTelemetry does not define"
json.dump(MessageToDict(request), sys.stdout)
"""


def varint(data: Iterator[int]) -> int | None:
    value = 0
    for index, byte in enumerate(data):
        value |= (byte & 127) << 7 * index
        if byte < 128:
            return value
    return None


def packed(data: bytes) -> list[int]:
    stream = iter(data)
    return [number for _ in data if (number := varint(stream)) is not None]


def fields(message: bytes) -> dict[int, list[Any]]:
    """Numbers and byte strings, by field number."""
    found = defaultdict(list)
    stream = iter(message)
    while (key := varint(stream)) is not None:
        assert key & 7 in (0, 2)
        number = varint(stream)
        assert number is not None
        found[key >> 3].append(bytes(next(stream) for _ in range(number)) if key & 7 else number)
    return found


class Pprof:
    def __init__(self, gzipped: bytes) -> None:
        raw = gzip.decompress(gzipped)
        profile = fields(raw)
        samples = [fields(sample) for sample in profile[2]]
        self.size = len(raw)
        self.time = profile[9][0]
        self.strings = [text.decode() for text in profile[6]]
        self.values = [packed(sample[2][0])[0] for sample in samples]
        self.labels = [
            {self.strings[row[1][0]]: self.strings[row[2][0]] for row in rows if row[2]}
            for rows in (map(fields, sample[3]) for sample in samples)
        ]
        assert self.strings[0] == "" and profile[10] and profile[12]
        for table in (3, 4, 5):
            ids = [fields(row)[1][0] for row in profile[table]]
            assert ids == list(range(1, len(ids) + 1))


def go_pprof(path: Path, *options: str) -> str:
    # Debian's Go has the tool ready, while newer ones first compile it for a minute.
    go = "/usr/bin/go" if os.path.exists("/usr/bin/go") else need("go")
    command = [go, "tool", "pprof", "-symbolize=none", *options, str(path)]
    environment = {k: v for k, v in os.environ.items() if k != "GOROOT"}
    return subprocess.run(
        command, env=environment, text=True, capture_output=True, check=True
    ).stdout


def go_pprof_total(path: Path, *options: str) -> int:
    """The samples that are left after options such as -focus."""
    top = go_pprof(path, "-top", "-sample_index=0", "-nodefraction=0", *options)
    match = re.search(r"accounting for (\d+)", top)
    assert match, top
    return int(match[1])


class Otlp:
    """An export request, in the JSON form of OpenTelemetry's own message definitions."""

    def __init__(self, request: Json) -> None:
        self.request = request
        self.tables = request["dictionary"]

    @classmethod
    def decode(cls, body: bytes) -> "Otlp":
        # Python finds its virtual environment by the path that it is called with.
        python = os.readlink(need("otlp-python"))
        return cls(json.loads(subprocess.check_output([python, "-c", DECODE_OTLP], input=body)))

    def text(self, index: int) -> str:
        return str(self.tables["stringTable"][index])

    def pair(self, row: Json) -> tuple[str, Any]:
        """Both key and value may stand in the table of strings."""
        [(kind, value)] = row["value"].items()
        key = row.get("key") or self.text(row["keyStrindex"])
        return key, self.text(value) if kind == "stringValueStrindex" else value

    def attributes(self, sample: Json) -> Json:
        rows = [self.tables["attributeTable"][i] for i in sample.get("attributeIndices", [])]
        return dict(map(self.pair, rows))

    def samples(self) -> Iterator[tuple[Json, Json]]:
        """Each with the attributes of its resource."""
        for resource in self.request["resourceProfiles"]:
            pairs = resource["resource"].get("attributes", [])
            labels = dict(map(self.pair, pairs))
            for scope in resource["scopeProfiles"]:
                for profile in scope["profiles"]:
                    yield from ((labels, sample) for sample in profile.get("samples", []))

    def frames(self, sample: Json) -> tuple[str, ...]:
        return tuple(
            self.text(self.tables["functionTable"][line["functionIndex"]]["nameStrindex"])
            for location in self.tables["stackTable"][sample["stackIndex"]]["locationIndices"]
            for line in self.tables["locationTable"][location]["lines"]
        )[::-1]

    def stacks(self) -> Stacks:
        return Stacks(
            (Stack(labels["service.name"], self.frames(sample)), int(sample.get("values", [0])[0]))
            for labels, sample in self.samples()
        )
