"""The CPU and memory of each profiler on PATH, on many kinds of work. Start-up is included."""

from collections.abc import Iterator
from pathlib import Path

import peers
from harness import Bench, Figure
from programs import SCRIPTS
from support import languages, workloads
from support.host import need
from support.languages import FOLDER
from trials import build, service, trial


def scripts(seconds: float) -> dict[str, str]:
    typescript = Path(need("tsc5")).resolve().parents[1]
    classes = languages.java_classes("Compile.java")
    go_program = languages.go_program(languages.GOS[0], "reformat")
    go_sources = Path(languages.GOS[0]).resolve().parents[1] / "src/net/http"
    return {
        "idle": f"sleep {seconds}",
        "service": service(seconds),
        "build": build(seconds),
        "chromium": SCRIPTS["chromium"].replace("unshare --net ", ""),
        "1,000 frames": f"{workloads.build('recurse.c')} 1000 {seconds}",
        "2,000 threads": f"{workloads.build('crowd.c')} 2000 {seconds}",
        "Python": f"timeout {seconds} {languages.PYTHONS[0]} {FOLDER}/reformat.py",
        "Node.js": f"node {FOLDER}/compile.js {seconds} {typescript}",
        "Java": f"java -cp {classes} Compile {round(seconds)} . {FOLDER}/Shapes.java",
        "Go": f"{go_program} {round(seconds)} {go_sources} peer.pb",
    }


def figures(bench: Bench) -> Iterator[Figure]:
    for work, script in scripts(4 * bench.scale).items():
        for hertz in (19, 97, 997) if work in ("service", "build") else (97,):
            for name, profiler in peers.on_path().items():
                runs = [trial(bench, profiler, script, hertz) for _ in range(bench.repeats)]
                yield Figure(
                    f"{work}, {hertz} Hz: {name}", [1000 * run.cpu_seconds for run in runs], "ms"
                )
                yield Figure("  peak memory", [run.mebibytes for run in runs], "MiB")
