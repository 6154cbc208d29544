"""A real program in each language, under cprof and its runtime's own profiler at the same time."""

import json
import math
import re
import signal
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from harness import Bench, Figure, finish, ratios
from profilers import cprof_cost
from support import languages
from support.cprof import Cprof
from support.host import need
from support.languages import FOLDER
from support.processes import running, wait_for_cpu
from support.profile_json import Profile, Sample, load

SECONDS = 20
HERTZ = 499
PYTHON = (languages.PYTHONS[0], FOLDER / "reformat.py")
# What the other profiler's bias may add to chance, in percent of all samples.
BIAS = 2
BROKEN = {"[incomplete]", "[generated code]", "[Python]"}

Leaves = Counter[str]


def record(cprof: Cprof, *target: object) -> Profile:
    cprof.launch("-F", HERTZ, "-o", "p.json", *target).process.wait()
    return load(cprof.folder / "p.json")


def leaves(samples: list[Sample], category: str, only_leaf: bool = False) -> Leaves:
    """By the innermost frame of the language, to which its own profiler charges native code."""
    found: Leaves = Counter()
    for sample in samples:
        frames = [frame for frame in sample.frames if frame.category != "Kernel"]
        names = [f.name for f in frames[-1 if only_leaf else 0 :] if category in ("", f.category)]
        found.update(names[-1:])
    return found


def py_spy(pid: int, output: Path, hertz: int, *more: object) -> tuple[object, ...]:
    options = ("--format", "raw", "--function", "--rate", hertz, *more)
    return need("py-spy"), "record", "--pid", pid, "--output", output, *options


def py_spy_leaves(output: Path) -> Leaves:
    found: Leaves = Counter()
    for line in output.read_text().splitlines():
        stack, _, count = line.rpartition(" ")
        found[stack.rpartition(";")[2].partition(" (")[0]] += int(count)
    return found


def python(cprof: Cprof, seconds: int) -> tuple[Profile, Leaves, Leaves]:
    output = cprof.folder / "py-spy"
    with running(*PYTHON) as target:
        wait_for_cpu(target.pid, 0.2)
        command = py_spy(target.pid, output, HERTZ, "--duration", seconds)
        with running(*command, stdout=subprocess.DEVNULL) as peer:
            profile = record(cprof, "-p", target.pid, "-d", seconds)
            peer.wait()
    return profile, leaves(profile.samples, "Python"), py_spy_leaves(output)


def node(cprof: Cprof, seconds: int) -> tuple[Profile, Leaves, Leaves]:
    typescript = Path(need("tsc5")).resolve().parents[1]
    flags = ("--cpu-prof", "--cpu-prof-name=peer.json")
    profile = record(cprof, "--", need("node"), *flags, FOLDER / "compile.js", seconds, typescript)
    peer = json.loads((cprof.folder / "peer.json").read_text())
    frames = {row["id"]: row["callFrame"] for row in peer["nodes"]}
    theirs = Counter(
        frames[i]["functionName"] or "(anonymous)" for i in peer["samples"] if frames[i]["url"]
    )
    # V8 charges the collector to no function.
    kept = [
        s for s in profile.samples if not any("Heap::CollectGarbage" in name for name in s.stack)
    ]
    return profile, leaves(kept, "JavaScript"), theirs


def java(cprof: Cprof, seconds: int) -> tuple[Profile, Leaves, Leaves]:
    event = "+jdk.ExecutionSample"
    settings = f"settings=none,{event}#enabled=true,{event}#period=2ms"
    recorder = f"-XX:StartFlightRecording=filename=peer.jfr,{settings}"
    program = (
        "-cp",
        languages.java_classes("Compile.java"),
        "Compile",
        seconds,
        ".",
        FOLDER / "Shapes.java",
    )
    profile = record(cprof, "--", need("java"), recorder, *program)
    jfr = Path(need("java")).resolve().with_name("jfr")
    text = subprocess.check_output(
        [jfr, "print", "--stack-depth", "1", "peer.jfr"], cwd=cprof.folder, text=True
    )
    theirs = Counter(re.findall(r"stackTrace = \[\s+([^(\s]+)\(", text))
    # It samples only threads that are running Java code.
    ours = leaves(profile.samples, "Java", only_leaf=True)
    return profile, Counter({name: n for name, n in ours.items() if "." in name}), theirs


def go(cprof: Cprof, seconds: int) -> tuple[Profile, Leaves, Leaves]:
    tool = languages.GOS[0]
    sources = Path(tool).resolve().parents[1] / "src/net/http"
    profile = record(
        cprof, "--", languages.go_program(tool, "reformat"), seconds, sources, "peer.pb"
    )
    top = (tool, "tool", "pprof", "-top", "-sample_index=samples", "-symbolize=none", "peer.pb")
    text = subprocess.check_output(top, cwd=cprof.folder, text=True, env=languages.go_environment())
    rows = re.findall(r"^ *(\d+) +\S+% +\S+% +\d+ +\S+% +(\S+)", text, re.MULTILINE)
    # Its signal is often delivered just as the signal for preemption has redirected the thread.
    theirs = Counter({name: int(n) for n, name in rows if name != "runtime.asyncPreempt"})
    return profile, leaves(profile.samples, "", only_leaf=True), theirs


def disagreement(ours: Leaves, theirs: Leaves) -> float:
    """Over both top tens, the most that a share differs beyond three standard deviations."""

    def excess(name: str) -> float:
        shares = [(side[name] / side.total(), side.total()) for side in (ours, theirs)]
        chance = 3 * math.sqrt(sum(share * (1 - share) / count for share, count in shares))
        return 100 * max(abs(shares[0][0] - shares[1][0]) - chance, 0)

    return max(excess(name) for name, _ in ours.most_common(10) + theirs.most_common(10))


def python_cost(bench: Bench, seconds: int) -> Iterator[Figure]:
    """py-spy in its cheaper mode, which does not stop the target."""
    ours, theirs = [], []
    with bench.folder() as folder, running(*PYTHON) as target:
        for _ in range(bench.repeats):
            ours.append(cprof_cost(bench, target.pid, 997, 997 * seconds).microseconds_per_sample)
            with running(
                *py_spy(target.pid, folder / "out", 997, "--nonblocking"), stdout=subprocess.DEVNULL
            ) as peer:
                wait_for_cpu(target.pid, seconds)
                used = finish(peer, signal.SIGINT).cpu_seconds
            theirs.append(1e6 * used / py_spy_leaves(folder / "out").total())
    yield Figure("Python: cprof's CPU for each sample", ours, "µs")
    yield Figure("Python: py-spy's, without native frames", theirs, "µs")
    yield Figure("Python: cprof / py-spy", ratios(ours, theirs), at_most=1 / 5)


def figures(bench: Bench) -> Iterator[Figure]:
    seconds = math.ceil(SECONDS * bench.scale)
    for name, run in (("Python", python), ("Node.js", node), ("Java", java), ("Go", go)):
        whole, apart, shared = [], [], []
        for _ in range(bench.repeats):
            with bench.cprof() as cprof:
                profile, ours, theirs = run(cprof, seconds)
            whole.append(
                100 * profile.total(lambda s: BROKEN.isdisjoint(s.stack)) / profile.total()
            )
            apart.append(disagreement(ours, theirs))
            shared.append(len(dict(ours.most_common(10)).keys() & dict(theirs.most_common(10))))
        yield Figure(f"{name}: whole and named stacks", whole, "%", at_least=97)
        yield Figure(f"{name}: top ten, largest difference beyond chance", apart, "%", at_most=BIAS)
        yield Figure(f"{name}: functions in both top tens", shared)
    yield from python_cost(bench, seconds)
