"""Whole stacks on real programs from a cold start, beside perf's DWARF mode."""

import subprocess
from collections import Counter
from collections.abc import Iterator
from subprocess import DEVNULL

from entry_points import judge_perf_stacks, judge_stacks, whole_percent
from harness import Bench, Figure
from programs import FILES, SCRIPTS, prepared
from support.host import need
from support.independent import disagreements
from support.processes import running
from support.profile_json import load

STOPS = 1000


def by_cprof(bench: Bench, name: str) -> Counter[str]:
    with bench.cprof() as cprof, prepared(name, cprof.folder) as command:
        cprof.run("--features", "cpu,kernel", "-o", "profile.json", "--", *command)
        return judge_stacks(load(cprof.folder / "profile.json"))


def by_perf(bench: Bench, name: str) -> Counter[str]:
    perf = need("perf")
    record = (perf, "record", "-e", "cpu-clock", "-F", "199", "--call-graph", "dwarf", "-N", "--")
    with bench.folder() as folder, prepared(name, folder) as command:
        subprocess.run([*record, *command], cwd=folder, stdout=DEVNULL, stderr=DEVNULL, check=True)
        script = [perf, "script", "--no-inline", "-F", "ip,sym,dso", "-i", "perf.data"]
        text = subprocess.check_output(script, cwd=folder, stderr=DEVNULL, errors="replace")
        return judge_perf_stacks(text)


def stops_that_differ(bench: Bench, *command: str) -> int:
    with bench.cprof() as cprof:
        (cprof.folder / "work.py").write_text(FILES["work.py"])
        with running(*command, cwd=cprof.folder, stdout=DEVNULL, stderr=DEVNULL) as process:
            return len(disagreements(cprof, process.pid, round(STOPS * bench.scale)))


def figures(bench: Bench) -> Iterator[Figure]:
    for name in SCRIPTS:
        ours = [whole_percent(by_cprof(bench, name)) for _ in range(bench.repeats)]
        yield Figure(f"{name}: whole", ours, "%", at_least=99)
        yield Figure("  by perf", [whole_percent(by_perf(bench, name))], "%")
    python = "exec(open('work.py').read().split('thread =')[0])\nwhile True: work()"
    endless = {
        "python3": ("/usr/bin/python3", "-c", python),
        "perl": ("perl", "-e", "$h{$_ % 999} = join ',', sort split //, rand while ++$_"),
    }
    for name, command in endless.items():
        differing = [stops_that_differ(bench, *command)]
        yield Figure(f"{name}: of {STOPS} stops, unlike elfutils", differing, at_most=0)
