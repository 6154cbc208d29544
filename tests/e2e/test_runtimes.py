"""Frames and tags of language runtimes, from the programs in tests/workloads/runtimes."""

import json
import shutil
from collections import Counter
from pathlib import Path
from subprocess import PIPE

import pytest

from support import languages, profile_json
from support.host import need
from support.languages import FOLDER, GOS, JAVAS, NODES, PYTHONS, line_of
from support.processes import PID_NAMESPACE, children, wait_for_cpu, wait_until
from support.sampling import tolerance
from support.stacks import Stack, Stacks

# A PID namespace and a /tmp of its own. The working folder stays within reach.
CONTAINER = (*PID_NAMESPACE, "sh", "-c", 'mount -t tmpfs none /tmp && exec "$@"', "-")


def record(cprof, *args):
    cprof.run("-o", "p.json", *args)
    return profile_json.load(cprof.folder / "p.json")


def only(profile, *categories):
    """Its stacks, with the frames of these categories alone."""
    return Stacks(
        (Stack("", tuple(f.name for f in sample.frames if f.category in categories)), 1)
        for sample in profile.samples
    )


def frames(profile, name):
    return [frame for sample in profile.samples for frame in sample.frames if frame.name == name]


def most(items, wanted):
    return sum(map(wanted, items)) > 0.8 * len(items)


def check_shapes(profile, category, source, three="three_parts", prefix=""):
    """Three parts to one, each whole, with its file and lines."""
    stacks = only(profile, category)
    larger = stacks.through(prefix + three, prefix + "leaf").total
    smaller = stacks.through(prefix + "one_part", prefix + "leaf").total
    assert larger > 50, stacks
    assert abs(smaller - (larger + smaller) / 4) < tolerance(smaller) + 0.05 * larger, stacks
    inside = [sample for sample in profile.samples if prefix + "leaf" in sample.stack]
    assert sum(sample.stack[0] == "[incomplete]" for sample in inside) <= 0.03 * len(inside)
    for name, word in (("leaf", "hot"), (three, "call")):
        found = frames(profile, prefix + name)
        assert all(frame.file.endswith(source) for frame in found)
        lines = Counter(frame.line for frame in found)
        assert lines[line_of(source, word)] > 0.8 * len(found), lines


def check_churn(stacks, least=30):
    def having(first, second):
        return stacks.where(lambda s: first in "".join(s.frames) and second in "".join(s.frames))

    assert having("for_a", "made_b").total == having("for_b", "made_a").total == 0
    assert min(having("for_a", "made_a").total, having("for_b", "made_b").total) > least, stacks


def tiers(profile, category):
    (row,) = (row for row in profile.meta["categories"] if row["name"] == category)
    return set(row["subcategories"])


def is_script(profile, name):
    shared = profile.raw["shared"]
    functions = shared["funcTable"]
    return functions["isJS"][functions["name"].index(shared["stringArray"].index(name))]


@pytest.mark.parametrize("python", PYTHONS)
def test_python_that_was_running_in_a_container(cprof, spawn, python):
    outer = spawn(*PID_NAMESPACE, need(python), FOLDER / "shapes.py", "split", 60)
    wait_until(lambda: children(outer.pid), "it has started")
    (pid,) = children(outer.pid)
    wait_for_cpu(pid, 0.1)
    run = cprof.start("-p", pid, "-o", "p.json")
    wait_for_cpu(pid, 0.5)
    run.stop()
    profile = profile_json.load(cprof.folder / "p.json")
    check_shapes(profile, "Python", "shapes.py", "Größe.three_parts")
    assert is_script(profile, "leaf")
    called_back = [sample.stack for sample in profile.samples if "compare" in sample.stack]
    assert len(called_back) > 30
    assert most(
        called_back, lambda s: s.index("through_c") < s.index("ffi_call") < s.index("compare")
    )


@pytest.mark.parametrize("python", PYTHONS)
def test_python_code_that_is_freed(cprof, python):
    check_churn(cprof.record("--", need(python), FOLDER / "shapes.py", "churn", 0.4), 10)


@pytest.mark.parametrize(
    ("program", "option", "source"),
    [
        (
            PYTHONS[0],
            "-c",
            "import os\ndef waits_here(): print(flush=True); os.read(0, 1)\nwaits_here()",
        ),
        (
            PYTHONS[1],
            "-c",
            "import os\ndef waits_here(): print(flush=True); os.read(0, 1)\nwaits_here()",
        ),
        ("node", "-e", "(function waits_here() { console.log(); fs.readFileSync(0); })()"),
    ],
)
def test_a_thread_that_never_runs_has_its_frames(cprof, spawn, program, option, source):
    target = spawn(need(program), option, source, stdin=PIPE, stdout=PIPE)
    target.stdout.readline()
    wait_until(lambda: "pipe" in Path(f"/proc/{target.pid}/wchan").read_text(), "it waits")
    assert "waits_here" in cprof.run("dump", "--pid", target.pid).stdout


@pytest.mark.vm
def test_every_runtime_loads_beside_every_source_of_stacks(cprof):
    script = "def spin():\n for _ in range(3_000_000): pass\nspin()"
    features = "default,wall,fileio,alloc"
    marker = ("--marker", "libc:unlink(file=arg0:path, stack)")
    stacks = cprof.record("--features", features, *marker, "--", PYTHONS[0], "-Sc", script)
    assert stacks.through("spin").total


def test_the_feature_can_be_turned_off(cprof):
    command = (PYTHONS[0], FOLDER / "shapes.py", "churn", 0.1)
    stacks = cprof.record("--features", "default,-runtimes", "--", *command)
    assert stacks.through("_PyEval_EvalFrameDefault").total and not stacks.through("keep").total


def test_an_unknown_version_keeps_native_stacks_and_is_named_once(cprof, workload):
    (cprof.folder / "version.c").write_text(
        "long Py_Version = 0x03630000; void PyEval_EvalCode() {}"
    )
    program = workload("split.c", "-rdynamic", "-include", cprof.folder / "version.c")
    run = cprof.run("--", "sh", "-c", f"{program} 0.1; {program} 0.1")
    assert run.stderr.count("this is version 3.99") == 1
    assert cprof.stacks().through("main", "three_parts", "leaf").total > 50


@pytest.mark.parametrize("node", NODES)
@pytest.mark.parametrize(
    ("flags", "tier"),
    [
        ("--max-lazy --no-opt --no-maglev --no-sparkplug", "Interpreter"),
        ("--max-optimized-bytecode-size=0 --no-maglev --always-sparkplug", "Baseline"),
        ("", "Optimized"),
    ],
)
def test_node(cprof, node, flags, tier):
    profile = record(cprof, "--", need(node), *flags.split(), FOLDER / "shapes.js", "split", 0.4)
    check_shapes(profile, "JavaScript", "shapes.js")
    assert tier in tiers(profile, "JavaScript") and is_script(profile, "leaf")
    assert any(frame.inline_depth for frame in frames(profile, "leaf")) == (tier == "Optimized")


@pytest.mark.parametrize("node", NODES)
def test_node_code_that_moves_and_is_freed(cprof, node):
    flags = ("--expose-gc", "--compact-on-every-full-gc")
    check_churn(cprof.record("--", need(node), *flags, FOLDER / "shapes.js", "churn", 0.6), 0)


def java_shapes(java, *args):
    *flags, mode, seconds = args
    return (
        need(java),
        *flags,
        "-cp",
        languages.java_classes("Shapes.java"),
        "shop.Shapes",
        mode,
        seconds,
    )


@pytest.mark.parametrize(
    ("java", "flag", "mode"),
    [(java, flag, "split") for java in JAVAS for flag in ("-Xint", "-Xmixed")]
    + [(java, "-Xmixed", "virtual") for java in JAVAS[1:]],
)
def test_java(cprof, java, flag, mode):
    profile = record(cprof, "--", *java_shapes(java, flag, mode, 0.6))
    check_shapes(profile, "Java", "Shapes.java", prefix="shop.Shapes.")
    inside = only(profile, "Java", "Native").through("shop.Shapes.leaf")
    assert (
        inside.share(lambda stack: stack.has("shop.Shapes.keep") and stack.has("start_thread"))
        > 0.97
    )
    assert any(frame.inline_depth for frame in frames(profile, "shop.Shapes.leaf")) == (
        flag != "-Xint"
    )


@pytest.mark.parametrize("java", JAVAS)
def test_java_classes_that_are_unloaded(cprof, java):
    check_churn(cprof.record("--", *java_shapes(java, "-XX:+UseSerialGC", "churn", 0.7)), 0)


def by_tags(cprof, key, *filters):
    report = json.loads(cprof.run("report", "--json", "--by", key, *filters).stdout)
    return {row["name"]: row["total"] / report["total"] for row in report["groups"]}


@pytest.mark.parametrize("go", GOS)
@pytest.mark.parametrize(("mode", "cgo"), [("exe", False), ("pie", True)])
def test_go(cprof, go, mode, cgo):
    program = languages.go_program(go, "shapes", f"-buildmode={mode}", cgo=cgo)
    profile = record(cprof, "--features", "default,-lines", "--", program, 0.6)
    check_shapes(profile, "Go", "shapes/main.go", prefix="main.")
    assert all(frame.inline_depth == 1 for frame in frames(profile, "main.three_parts"))
    assert by_tags(cprof, "route", "--focus", "main.split")["/größe"] > 0.9
    assert list(by_tags(cprof, "tenant", "--focus", "main.allocate")) == ["[none]"]
    stacks = cprof.stacks()
    assert stacks.share(lambda stack: stack.has("[incomplete]")) < 0.03
    switched = stacks.through("runtime.systemstack").where(
        lambda s: s.has("runtime.(*mheap).alloc.func1")
    )
    assert not switched.total or switched.share(lambda stack: stack.has("runtime.mallocgc")) > 0.5
    if cgo:
        in_c = stacks.through("runtime.asmcgocall")
        assert in_c.total > 20 and in_c.share(lambda stack: stack.has("main.through_c")) > 0.7
        called_back = stacks.through("main.called_back")
        assert called_back.share(lambda stack: stack.has("main.through_c")) > 0.9, called_back


@pytest.mark.parametrize("kind", ["map", "dump"])
def test_two_jits_with_one_pid_reuse_their_addresses(cprof, workload, kind):
    shutil.copy(workload("runtimes/jit.c"), cprof.folder / "one")
    (cprof.folder / "two").write_bytes(
        (cprof.folder / "one").read_bytes().replace(b"made_", b"else_")
    )
    (cprof.folder / "two").chmod(0o755)
    script = f'"$@" ./one {kind} 0.9 & "$@" ./two {kind} 0.3; wait'
    profile = record(cprof, "--", "sh", "-c", script, "-", *CONTAINER)
    stacks = cprof.stacks()
    check_churn(stacks.of("one"))
    assert stacks.of("two").through("else_a").total
    assert not stacks.of("two").through("made_a").total + stacks.of("one").through("else_a").total
    if kind == "dump":
        assert stacks.share(lambda stack: stack.has("[generated code]")) < 0.03
        assert {(frame.file, frame.line) for frame in frames(profile, "made_b")} == {("a.lang", 42)}


@pytest.mark.parametrize("planted", ["mkfifo", "ln -s /tmp/other", "install -o 1234 /tmp/other"])
def test_a_planted_map_names_nothing(cprof, workload, planted):
    shutil.copy(workload("runtimes/jit.c"), cprof.folder)
    script = f"echo 1 7fffffffffffff x >/tmp/other; {planted} /tmp/perf-1.map; exec ./jit none 0.1"
    stacks = cprof.record("--", *CONTAINER, "sh", "-c", script)
    assert stacks.through("[generated code]").total > 50


@pytest.mark.parametrize(
    ("flags", "compiler"),
    [
        (None, "gcc"),
        ("-DNEIGHBOUR=9 -ftls-model=initial-exec", "gcc"),
        ("-DNEIGHBOUR=9", "gcc"),
        ("-DNEIGHBOUR=9 -mtls-dialect=gnu2", "gcc"),
        ("-DNEIGHBOUR=99999 -mtls-dialect=gnu2", "gcc"),
        ("-DNEIGHBOUR=9 -mtls-dialect=gnu2", "musl-gcc"),
    ],
)
def test_trace_context_by_every_kind_of_thread_local_access(cprof, workload, flags, compiler):
    source = "runtimes/context.c"
    program = workload(
        source, *(["-DLOADER"] if flags else ["-DNEIGHBOUR=9", "-rdynamic"]), compiler=compiler
    )
    library = (
        [workload(source, "-shared", "-fPIC", *flags.split(), compiler=compiler, name="libotel.so")]
        if flags
        else []
    )
    cprof.run("--", program, 0.1, *library)
    assert by_tags(cprof, "trace_id", "--focus", "in_span")["ab" + "0" * 29 + "1"] > 0.7
    assert "cd00000000000002" in by_tags(cprof, "span_id")
    assert list(by_tags(cprof, "trace_id", "--focus", "outside")) == ["[none]"]
