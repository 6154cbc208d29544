"""--marker and --label, on programs that know nothing of cprof."""

import shutil
from pathlib import Path

import pytest

from support.postgres import AS_NOBODY, postgres
from support.profile_json import load

ORDER = "order=plain:shop::begin_order(item=arg0:str, amount=arg1:i32{})..shop::end_order{}"


@pytest.mark.vm
def test_functions_become_intervals_and_the_program_runs_as_ever(cprof, workload):
    spec = ORDER.format(", stack", "(total=arg6)")

    run = cprof.run("--marker", spec, "-o", "p.json", "--", workload("probes/plain.cc"), status=7)

    assert run.stdout == "failed\n"
    profile = load(cprof.folder / "p.json")
    failed, tea, unreadable = profile.markers
    assert (failed.fields, failed.end) == ({"item": "failed", "amount": -2}, None)
    assert tea.fields == {"item": "tea", "amount": 3, "total": 30} and tea.end - tea.start >= 40
    assert tea.stack[-3:] == ("main", "shop::order", "shop::begin_order")
    assert unreadable.fields["amount"] == -1 and "1 markers or their arguments" in run.stderr


def test_a_pair_of_functions_becomes_a_label(cprof, workload):
    program = workload("probes/plain.cc")

    stacks = cprof.record("--label", ORDER.format("", ""), "--", program, status=7)

    chains = {stack.user[-3:] for stack in stacks.weights if stack.user[-1:] == ("shop::pack",)}
    assert chains == {("shop::order", text, "shop::pack") for text in ("order tea 3", "order  -1")}


def test_pythons_garbage_collector(record, tmp_path):
    python = shutil.copy(Path("/usr/bin/python3").resolve(), tmp_path / "own-python")
    spec = "GC=own-python:gc-start(generation=arg0)..python:gc__done(freed=arg0)"
    script = "import gc; gc.collect(); a = []; a.append(a); del a; gc.collect(1)"

    profile = record("--marker", spec, "--", python, "-c", script)

    assert {"generation": 1, "freed": 1} in [m.fields for m in profile.markers if m.end]


def test_postgresql_queries_with_their_text(cprof):
    slow = "SELECT count(*) FROM generate_series(1, 500000)"
    spec = "query=postgres:query__start(sql=arg0:str)..query__done"
    with postgres() as (folder, command), open(folder / "sql", "w+") as statements:
        print("SELECT 1/0", slow, sep="\n", file=statements, flush=True)
        statements.seek(0)
        options = ("--marker", spec, "--label", spec, "-o", "p.json")
        cprof.run(*options, "--", *command, env=AS_NOBODY, stdin=statements, cwd=folder)
        profile = load(folder / "p.json")

    assert [(m.fields["sql"].strip(), m.end is not None) for m in profile.markers] == [
        ("SELECT 1/0", False),
        (slow, True),
    ]
    running = [s for s in profile.samples if "standard_ExecutorRun" in s.stack]
    labels = {tuple(name.strip() for name in s.stack if "SELECT" in name) for s in running}
    assert labels == {(f"query {slow}",)}


@pytest.mark.parametrize(
    ("option", "spec", "status", "cause"),
    [
        ("--marker", "plain", 2, "write it like"),
        ("--marker", "plain:main(arg0:float)", 2, "'float' is no type"),
        ("--marker", "plain:main(first)", 2, "'first' is no argument"),
        ("--label", "plain:main", 2, "needs two probes"),
        ("--marker", "plain:absent", 1, "no such function"),
        ("--marker", "libstdc++:thro", 1, "did you mean 'throw'"),
        ("--marker", "libstdc++:throw(arg5)", 1, "it has 2 arguments"),
    ],
)
def test_a_wrong_spec_is_refused(cprof, workload, option, spec, status, cause):
    assert cause in cprof.refusal(option, spec, "--", workload("probes/plain.cc"), status=status)


def test_a_file_that_never_came_is_named(cprof):
    assert "a file named 'libnone'" in cprof.run("--marker", "libnone:f", "--", "true").stderr
