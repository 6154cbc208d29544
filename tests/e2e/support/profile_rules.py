"""The rules of the Firefox Profiler's processed format 64.

Its own loader accepts a short column, an index out of range or unsorted times in silence, and
then shows wrong totals.
"""

import re
from collections.abc import Callable
from typing import Any

Json = dict[str, Any]
Rule = Callable[[Any], bool]

CATEGORY_COLORS = {
    *("transparent", "purple", "green", "orange", "yellow", "lightblue", "blue", "brown"),
    *("magenta", "red", "lightred", "darkgrey", "grey"),
}
GRAPH_COLORS = {
    *("blue", "green", "grey", "ink", "magenta", "orange", "purple", "red", "teal", "yellow"),
}
DISPLAYS = {
    *("marker-chart", "marker-table"),
    *("timeline-overview", "timeline-memory", "timeline-fileio", "timeline-ipc"),
}
TEXT_FORMATS = {"string", "url", "file-path", "sanitized-string"}
STRING_INDEX_FORMATS = {"unique-string", "flow-id", "terminating-flow-id"}
NUMBER_FORMATS = {
    *("duration", "time", "milliseconds", "seconds", "microseconds", "nanoseconds"),
    *("bytes", "percentage", "integer", "decimal", "pid", "tid"),
}
BUILT_IN_MARKER_TYPES = {
    *("Network", "IPC", "CompositorScreenshot", "GCMinor", "GCMajor", "GCSlice"),
    *("Jank", "Text", "Log", "FileIO"),
}


class InvalidProfile(AssertionError):
    pass


def require(holds: object, message: str) -> None:
    if not holds:
        raise InvalidProfile(message)


def text(value: Any) -> bool:
    return type(value) is str


def boolean(value: Any) -> bool:
    return type(value) is bool


def number(value: Any) -> bool:
    return type(value) in (int, float)


def amount(value: Any) -> bool:
    return number(value) and value >= 0


def between(low: int, limit: int) -> Rule:
    return lambda value: type(value) is int and low <= value < limit


def index(rows: Any) -> Rule:
    return between(0, rows["length"] if isinstance(rows, dict) else len(rows))


def one_of(*values: Any) -> Rule:
    return lambda value: value in values


def nullable(rule: Rule) -> Rule:
    return lambda value: value is None or rule(value)


def each(rule: Rule) -> Rule:
    return lambda values: type(values) is list and all(map(rule, values))


def check_keys(where: str, item: Json, **rules: Rule) -> None:
    for key, rule in rules.items():
        require(key in item, f"{where} lacks {key}")
        require(rule(item[key]), f"{where}.{key} is {item[key]!r:.200}")


def check_table(where: str, table: Json, **rules: Rule) -> None:
    """Checks the named columns, and that the table has no other."""
    columns = {key for key, value in table.items() if type(value) is list}
    require(columns == set(rules), f"{where} lacks or adds {sorted(columns ^ set(rules))}")
    for key, rule in rules.items():
        require(len(table[key]) == table["length"], f"{where}.{key} has the wrong length")
        for row, value in enumerate(table[key]):
            if not rule(value):
                raise InvalidProfile(f"{where}.{key}[{row}] is {value!r:.200}")
    require(table.get("time", []) == sorted(table.get("time", [])), f"{where} is not in time order")


def check_unique(what: str, values: list[Any]) -> None:
    require(len(set(values)) == len(values), f"{what} is repeated")


def field_rule(form: str, strings: list[str]) -> Rule:
    if form in STRING_INDEX_FORMATS:
        return index(strings)
    require(form in TEXT_FORMATS | NUMBER_FORMATS, f"unknown field format {form}")
    return text if form in TEXT_FORMATS else number


def check_meta(raw: Json) -> None:
    meta = raw["meta"]
    check_keys(
        "meta",
        meta,
        preprocessedProfileVersion=one_of(64),
        version=one_of(34),
        product=text,
        interval=lambda value: number(value) and value > 0,
        startTime=amount,
        processType=one_of(0),
        stackwalk=one_of(1),
        symbolicated=one_of(True),
        sampleUnits=one_of({"time": "ms", "eventDelay": "ms", "threadCPUDelta": "\u00b5s"}),
        categories=lambda rows: any(row["color"] == "grey" for row in rows) and len(rows) < 256,
        markerSchema=each(lambda schema: schema["name"] not in BUILT_IN_MARKER_TYPES),
        initialVisibleThreads=each(index(raw["threads"])),
        initialSelectedThreads=each(lambda thread: thread in meta["initialVisibleThreads"]),
        profilingStartTime=amount,
        profilingEndTime=lambda end: bool(end >= meta["profilingStartTime"]),
    )
    for category in meta["categories"]:
        check_keys("category", category, name=text, color=one_of(*CATEGORY_COLORS))
        check_keys("category", category, subcategories=lambda names: names and each(text)(names))
    check_unique("a category", [category["name"] for category in meta["categories"]])
    for schema in meta["markerSchema"]:
        check_keys("schema", schema, name=text, display=each(one_of(*DISPLAYS)))
        check_unique("a field", ["type", "cause", *(field["key"] for field in schema["fields"])])
    check_unique("a marker schema", [schema["name"] for schema in meta["markerSchema"]])
    for section in meta.get("extra", []):
        for entry in section["entries"]:
            check_keys("meta.extra", entry, label=text, value=field_rule(entry["format"], []))


def check_shared(raw: Json) -> None:
    shared, categories = raw["shared"], raw["meta"]["categories"]
    check_keys("shared", shared, stringArray=each(text))
    string, lib, null = index(shared["stringArray"]), index(raw["libs"]), one_of(None)
    position = nullable(between(1, 2**32))
    for library in raw["libs"]:
        check_keys(
            "lib",
            library,
            **dict.fromkeys(("arch", "name", "path", "debugName", "debugPath"), text),
            breakpadId=lambda value: bool(re.fullmatch("[0-9A-F]{33}", value)),
            codeId=nullable(lambda value: bool(re.fullmatch("[0-9a-f]+", value))),
        )
    tables: dict[str, dict[str, Rule]] = {
        "sourceLocationTable": dict.fromkeys(("source", "line", "column"), number),
        "sources": {
            **dict.fromkeys(("id", "sourceMapURL"), null),
            **dict.fromkeys(("startLine", "startColumn"), one_of(1)),
            "filename": string,
            "content": nullable(text),
        },
        "resourceTable": {"lib": lib, "name": string, "host": null, "type": one_of(1)},
        "nativeSymbols": {
            "libIndex": lib,
            "address": between(0, 2**31),
            "name": string,
            "functionSize": position,
        },
        "funcTable": {
            **dict.fromkeys(("isJS", "relevantForJS"), boolean),
            **dict.fromkeys(("lineNumber", "columnNumber"), position),
            "name": string,
            "resource": between(-1, shared["resourceTable"]["length"]),
            "source": nullable(index(shared["sources"])),
            "originalLocation": null,
        },
        "frameTable": {
            **dict.fromkeys(("line", "column"), position),
            "func": index(shared["funcTable"]),
            "address": between(-1, 2**31),
            "inlineDepth": between(0, 256),
            "category": nullable(index(categories)),
            "subcategory": nullable(between(0, 256)),
            "nativeSymbol": nullable(index(shared["nativeSymbols"])),
            "innerWindowID": one_of(0),
            "originalLocation": null,
        },
        "stackTable": {
            "frame": index(shared["frameTable"]),
            "prefix": nullable(index(shared["stackTable"])),
        },
    }
    for name, rules in tables.items():
        check_table(name, shared[name], **rules)
    for row, prefix in enumerate(shared["stackTable"]["prefix"]):
        require(prefix is None or prefix < row, "a stack's prefix does not come before it")
    frames = shared["frameTable"]
    for category, sub in set(zip(frames["category"], frames["subcategory"], strict=True)):
        rule = null if category is None else index(categories[category]["subcategories"])
        require(rule(sub), f"category {category} has no subcategory {sub}")


def check_markers(raw: Json, markers: Json) -> None:
    strings = raw["shared"]["stringArray"]
    schemas = {schema["name"]: schema["fields"] for schema in raw["meta"]["markerSchema"]}
    check_table(
        "markers",
        markers,
        name=index(strings),
        startTime=nullable(number),
        endTime=nullable(number),
        phase=between(0, 4),
        category=index(raw["meta"]["categories"]),
        data=nullable(lambda data: data["type"] in schemas),
    )
    for row, phase in enumerate(markers["phase"]):
        start, end, data = markers["startTime"][row], markers["endTime"][row], markers["data"][row]
        require((start is None, end is None) == (phase == 3, phase in (0, 2)), "wrong marker phase")
        require(phase != 1 or start <= end, "a marker ends before it starts")
        if data:
            rules = {f["key"]: field_rule(f["format"], strings) for f in schemas[data["type"]]}
            for key in data.keys() - {"type", "cause"}:
                require(key in rules and rules[key](data[key]), f"field {key} of {data}")
            if "cause" in data:
                stack = index(raw["shared"]["stackTable"])
                check_keys("cause", data["cause"], time=number, stack=stack)


def check_thread(raw: Json, thread: Json) -> None:
    check_keys(
        "thread",
        thread,
        name=text,
        processName=text,
        pid=lambda pid: text(pid) and bool(re.fullmatch(r"\d+(\.\d+)?", pid)),
        tid=lambda tid: text(tid) or number(tid),
        isMainThread=boolean,
        processType=one_of("default"),
        processStartupTime=amount,
        processShutdownTime=nullable(lambda end: bool(end >= thread["processStartupTime"])),
        registerTime=amount,
        unregisterTime=nullable(lambda end: bool(end >= thread["registerTime"])),
        pausedRanges=each(lambda pause: pause["reason"] in ("profiler-paused", "collecting")),
    )
    stack, samples = nullable(index(raw["shared"]["stackTable"])), thread["samples"]
    check_keys("samples", samples, weightType=one_of("samples"), weight=nullable(each(amount)))
    optional = {"weight": amount, "eventDelay": nullable(amount)}
    present = {key: rule for key, rule in optional.items() if samples.get(key) is not None}
    check_table("samples", samples, stack=stack, time=number, threadCPUDelta=amount, **present)
    check_markers(raw, thread["markers"])
    if allocations := thread.get("nativeAllocations"):
        check_keys("nativeAllocations", allocations, weightType=one_of("bytes"))
        check_table(
            "nativeAllocations",
            allocations,
            **dict.fromkeys(("time", "weight", "threadId"), number),
            stack=stack,
            memoryAddress=between(0, 2**53),
        )


def check_counter(raw: Json, counter: Json) -> None:
    check_keys(
        "counter",
        counter,
        **dict.fromkeys(("name", "category", "description"), text),
        mainThreadIndex=index(raw["threads"]),
        pid=lambda pid: bool(pid == raw["threads"][counter["mainThreadIndex"]]["pid"]),
    )
    check_table("counter", counter["samples"], time=number, count=number)
    require(counter["samples"]["count"][:1] == [0], "a counter's first change would be dropped")
    check_keys(
        "counter.display",
        counter["display"],
        graphType=one_of("line-accumulated", "line-rate"),
        unit=one_of("bytes", "pWh", "percent", ""),
        color=one_of(*GRAPH_COLORS),
        markerSchemaLocation=one_of(None, *DISPLAYS),
        sortWeight=number,
        label=text,
        tooltipRows=each(lambda row: row["type"] in ("separator", "value")),
    )


def validate(raw: Json) -> None:
    """Raises InvalidProfile at the first rule that the parsed JSON breaks."""
    require(list(raw)[:4] == ["meta", "libs", "shared", "threads"], "wrong top-level keys")
    threads = raw["threads"]
    require(threads, "there is no thread")
    check_meta(raw)
    check_shared(raw)
    for thread in threads:
        check_thread(raw, thread)
    check_unique("a tid", [str(thread["tid"]) for thread in threads])
    check_unique("a main thread", [thread["pid"] for thread in threads if thread["isMainThread"]])
    for counter in raw.get("counters", []):
        check_counter(raw, counter)
