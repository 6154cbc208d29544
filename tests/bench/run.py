"""Runs the benchmarks, prints each figure beside its target, and fails on a miss.

A topic is a file bench_TOPIC.py with a function `figures(bench: Bench) -> Iterator[Figure]`.
"""

import argparse
import importlib
import os
import sys
import traceback
from pathlib import Path

from harness import Bench, adopt_orphans
from support.host import Missing
from support.processes import heed_interrupts

TOPICS = sorted(file.stem[len("bench_") :] for file in Path(__file__).parent.glob("bench_*.py"))


def run_topic(topic: str, bench: Bench) -> bool:
    module = importlib.import_module(f"bench_{topic}")
    print(f"\n{topic}: {(module.__doc__ or '').splitlines()[0]}", flush=True)
    met = True
    try:
        for figure in module.figures(bench):
            print(figure, flush=True)
            met &= not figure.missed
    except Missing as missing:
        print(f"  NOT MEASURED: needs {missing}")
        return False
    except Exception:
        traceback.print_exc()
        return False
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=", ".join(TOPICS))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--scale", type=float, default=1, help="less work, for a rough look")
    options = parser.parse_args()
    if unknown := set(options.topics) - set(TOPICS):
        parser.error(f"no topic {min(unknown)}; there are {', '.join(TOPICS)}")

    adopt_orphans()
    heed_interrupts()
    host = os.uname()
    print(f"Linux {host.release} on {os.cpu_count()} {host.machine} CPUs, scale {options.scale:g}")
    print(f"Medians of {options.repeats}, with the lowest and highest in brackets")
    bench = Bench(options.repeats, options.scale)
    failed = [topic for topic in options.topics or TOPICS if not run_topic(topic, bench)]
    print(f"\nShort of a target: {', '.join(failed)}" if failed else "\nEvery target is met")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
