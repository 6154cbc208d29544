"""Every feature on a busy service, and every export and upload on a small and a large history."""

import re
from collections.abc import Iterator

from harness import Bench, Figure, finish
from redis_service import busy_redis
from support.cprof import Cprof
from support.reading import simulate
from support.servers import Server

FORMATS = ("json", "pprof", "otlp", "folded", "svg", "html")
SCHEMES = ("", "pyroscope+", "parca+", "otlp+")


def milliseconds(cprof: Cprof, *arguments: object) -> float:
    return 1000 * finish(cprof.launch(*arguments).process).cpu_seconds


def features(bench: Bench) -> Iterator[Figure]:
    with bench.cprof() as cprof, busy_redis(cprof.folder) as pid:
        names = re.findall(r"^([a-z]+) +(?:on|off)", cprof.run("--features", "help").stdout, re.M)
        for name in (name for name in names if name != "power"):
            options = ("-p", pid, "-F", 97, "-d", 3 * bench.scale, "--features", f"cpu,{name}")
            costs = [milliseconds(cprof, *options) for _ in range(bench.repeats)]
            yield Figure(f"3 s of a service, start-up included: {name}", costs, "ms")


def outputs(bench: Bench, minutes: int) -> Iterator[Figure]:
    with bench.cprof() as cprof, Server() as server:
        simulate("host", cprof.data, minutes, 100)
        calls: dict[str, tuple[str, ...]] = {
            f"export {name}": ("export", "--format", name, "-o", "out") for name in FORMATS
        }
        calls |= {f"upload {s}http": ("upload", f"{s}{server.url}") for s in SCHEMES}
        for name, call in calls.items():
            costs = [milliseconds(cprof, *call) / minutes for _ in range(bench.repeats)]
            yield Figure(f"{minutes} min of 64 CPUs, each: {name}", costs, "ms")


def figures(bench: Bench) -> Iterator[Figure]:
    yield from features(bench)
    for minutes in (1, 10):
        yield from outputs(bench, minutes)
