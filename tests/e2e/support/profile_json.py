"""Reads profile JSON as named stacks, after checking it strictly.

profile = load("out.json.gz")
profile.total()                                   # samples on a CPU
profile.total(lambda s: "main" in s.stack)
"""

import gzip
import json
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .profile_rules import STRING_INDEX_FORMATS, InvalidProfile, require, validate

__all__ = ["Frame", "InvalidProfile", "Marker", "Profile", "Sample", "load", "validate"]

Json = dict[str, Any]
OFF_CPU = "Off-CPU"


@dataclass(frozen=True)
class Frame:
    name: str
    library: str | None
    file: str | None
    line: int | None
    inline_depth: int
    category: str


@dataclass(frozen=True)
class Sample:
    process: str
    pid: int
    thread: str
    tid: int
    time: float  # milliseconds after meta.startTime
    weight: float
    frames: tuple[Frame, ...]  # outermost first
    stack: tuple[str, ...]  # the names of the frames

    @property
    def on_cpu(self) -> bool:
        return not self.frames or self.frames[-1].category != OFF_CPU


@dataclass(frozen=True)
class Marker:
    process: str
    thread: str
    name: str
    start: float | None
    end: float | None
    category: str
    fields: Json  # by label
    stack: tuple[str, ...]


def _number(identifier: str | int) -> int:
    """A pid or tid without the suffix that tells its uses apart."""
    return int(str(identifier).partition(".")[0])


class Profile:
    def __init__(self, raw: Json) -> None:
        validate(raw)
        self.raw = raw
        self.meta: Json = raw["meta"]
        self.threads: list[Json] = raw["threads"]
        self.interval: float = self.meta["interval"]
        # extra[section][label] is a value of the Profile Info panel.
        self.extra: dict[str, Json] = {
            section["label"]: {entry["label"]: entry["value"] for entry in section["entries"]}
            for section in self.meta.get("extra", [])
        }
        self._strings: list[str] = raw["shared"]["stringArray"]
        self._stacks: dict[int | None, tuple[tuple[Frame, ...], tuple[str, ...]]] = {None: ((), ())}
        self._frames: dict[tuple[int, str], Frame] = {}
        self.samples = [sample for thread in self.threads for sample in self._samples(thread)]
        self.markers = [marker for thread in self.threads for marker in self._markers(thread)]

    def total(self, where: Callable[[Sample], bool] = lambda _: True) -> float:
        """The weight of the samples on a CPU that match."""
        return sum(sample.weight for sample in self.samples if sample.on_cpu and where(sample))

    def folded(self) -> Counter[tuple[str, ...]]:
        """The weight on a CPU of each (process, outermost, ..., leaf)."""
        weights: Counter[tuple[str, ...]] = Counter()
        for sample in self.samples:
            if sample.on_cpu:
                weights[(sample.process, *sample.stack)] += round(sample.weight)
        return +weights

    def process_tags(self) -> dict[tuple[int, str], dict[str, str]]:
        """By pid and name. A value must not hold a comma."""
        return {
            (_number(thread["pid"]), marker.process): dict(
                pair.split("=", 1) for text in marker.fields.values() for pair in text.split(", ")
            )
            for thread in self.threads
            for marker in self._markers(thread)
            if marker.name == "Process tags"
        }

    def _frame(self, index: int, inherited: str) -> Frame:
        if (index, inherited) not in self._frames:
            shared = self.raw["shared"]
            frames, functions = shared["frameTable"], shared["funcTable"]
            function, category = frames["func"][index], frames["category"][index]
            resource, source = functions["resource"][function], functions["source"][function]
            text = self._strings
            self._frames[index, inherited] = Frame(
                text[functions["name"][function]],
                None if resource < 0 else text[shared["resourceTable"]["name"][resource]],
                None if source is None else text[shared["sources"]["filename"][source]],
                frames["line"][index],
                frames["inlineDepth"][index],
                inherited if category is None else self.meta["categories"][category]["name"],
            )
        return self._frames[index, inherited]

    def _stack(self, index: int | None) -> tuple[tuple[Frame, ...], tuple[str, ...]]:
        if index not in self._stacks:
            table = self.raw["shared"]["stackTable"]
            indexes, row = [], index
            while row is not None:
                indexes.append(table["frame"][row])
                row = table["prefix"][row]
            frames: list[Frame] = []
            for frame in reversed(indexes):
                frames.append(self._frame(frame, frames[-1].category if frames else "Other"))
            self._stacks[index] = (tuple(frames), tuple(frame.name for frame in frames))
        return self._stacks[index]

    def _samples(self, thread: Json) -> list[Sample]:
        table = thread["samples"]
        weights = table["weight"] or [1] * table["length"]
        pid, tid = _number(thread["pid"]), _number(thread["tid"])
        process, name = thread["processName"], thread["name"]
        return [
            Sample(process, pid, name, tid, time, weight, *self._stack(stack))
            for time, weight, stack in zip(table["time"], weights, table["stack"], strict=True)
        ]

    def _markers(self, thread: Json) -> list[Marker]:
        schemas = {schema["name"]: schema["fields"] for schema in self.meta["markerSchema"]}
        table, markers = thread["markers"], []
        for row, data in enumerate(table["data"]):
            fields = {}
            for field in schemas[data["type"]] if data else []:
                if (value := data.get(field["key"])) is not None:
                    is_index = field["format"] in STRING_INDEX_FORMATS
                    fields[field["label"]] = self._strings[value] if is_index else value
            markers.append(
                Marker(
                    thread["processName"],
                    thread["name"],
                    self._strings[table["name"][row]],
                    table["startTime"][row],
                    table["endTime"][row],
                    self.meta["categories"][table["category"][row]]["name"],
                    fields,
                    self._stack((data or {}).get("cause", {}).get("stack"))[1],
                )
            )
        return markers


def _object_without_repeats(pairs: list[tuple[str, Any]]) -> Json:
    result = dict(pairs)
    require(len(result) == len(pairs), f"a key is repeated among {list(result)}")
    return result


def load(path: Path | str) -> Profile:
    """Reads a file, gzipped or not. Raises InvalidProfile if it breaks a rule of the format."""
    data = Path(path).read_bytes()
    if data.startswith(b"\x1f\x8b"):
        data = gzip.decompress(data)
    return Profile(
        json.loads(
            data.decode("utf-8"),
            object_pairs_hook=_object_without_repeats,
            parse_constant=lambda name: require(False, f"{name} is not JSON"),
        )
    )
