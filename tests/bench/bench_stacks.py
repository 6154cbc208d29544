"""Whole stacks on Debian's own programs, with cprof and the program both starting cold."""

from collections import Counter
from collections.abc import Callable, Iterator
from subprocess import DEVNULL

from entry_points import CUT, NO_USER_PART, WHOLE, judge_stacks
from harness import Bench, Figure
from redis_service import load_command, server_command
from support.cprof import Cprof
from support.host import need
from support.processes import running
from support.profile_json import load

CPP = """
#include <map>
#include <regex>
#include <string>
int main(int, char **argv) {
    std::map<std::string, std::regex> rules{{"a", std::regex(argv[1])}};
    return std::regex_search(argv[2], rules["a"]);
}
"""
PYTHON = """
import ast, decimal, json, pathlib, re, sys, threading, zlib
def work():
    for _ in range(int(sys.argv[1])):
        source = pathlib.Path(ast.__file__).read_text()
        words = re.findall(r"\\w+", ast.dump(ast.parse(source)))
        zlib.compress(json.dumps(sorted(words)).encode())
        decimal.Decimal(len(words)).sqrt()
thread = threading.Thread(target=work)
thread.start()
work()
thread.join()
"""
RECORD = ("-o", "profile.json", "--")


def compile_cpp(cprof: Cprof, scale: float) -> None:
    (cprof.folder / "rules.cc").write_text(CPP)
    cprof.run(*RECORD, need("/usr/bin/g++"), "-O2", "rules.cc")


def run_python(cprof: Cprof, scale: float) -> None:
    cprof.run(*RECORD, need("/usr/bin/python3"), "-c", PYTHON, max(1, round(30 * scale)))


def serve_redis(cprof: Cprof, scale: float) -> None:
    recording = cprof.start(*RECORD, *server_command(cprof.folder))
    with running(*load_command(cprof.folder, round(200_000 * scale)), stdout=DEVNULL) as clients:
        assert clients.wait() == 0
    recording.stop()


PROGRAMS: dict[str, Callable[[Cprof, float], None]] = {
    "g++": compile_cpp,
    "python3": run_python,
    "redis-server": serve_redis,
}


def figures(bench: Bench) -> Iterator[Figure]:
    for name, record in PROGRAMS.items():
        runs: list[Counter[str]] = []
        for _ in range(bench.repeats):
            with bench.cprof() as cprof:
                record(cprof, bench.scale)
                runs.append(judge_stacks(load(cprof.folder / "profile.json")))
        whole = [100 * run[WHOLE] / (run[WHOLE] + run[CUT]) for run in runs]
        yield Figure(f"{name}: samples with a user stack", [run[WHOLE] + run[CUT] for run in runs])
        yield Figure(f"{name}: samples with none (exec, exit)", [run[NO_USER_PART] for run in runs])
        yield Figure(f"{name}: whole", whole, "%", at_least=99)
