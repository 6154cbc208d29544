"""Bytes stored for a minute of redis-server under load, at the default settings."""

from collections.abc import Iterator

from harness import Bench, Figure, finish
from redis_service import busy_redis


def figures(bench: Bench) -> Iterator[Figure]:
    with bench.cprof() as cprof, busy_redis(cprof.folder) as pid:
        # Windows follow the clock, so the minute falls into two, which each pay for their names.
        finish(cprof.launch("-p", pid, "-d", f"{60 * bench.scale}s").process)
        samples = cprof.stacks().total
        stored = sum(window.stat().st_size for window in cprof.windows())
    yield Figure("samples", [samples])
    yield Figure("stored for each sample", [stored / samples], "bytes", at_most=16)
