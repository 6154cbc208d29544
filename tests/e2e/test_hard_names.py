"""Names where a path, a pid or a file does not stay what it was, and names that come later."""

import functools
import http.server
import re
import shutil
import subprocess
import threading

import pytest

from support.processes import PID_NAMESPACE
from support.profile_json import load
from support.sampling import agrees

QUICK = ("--features", "-lines")


@pytest.fixture
def named(workload):
    return lambda name, *flags: workload("named.c", f"-DNAME={name}", *flags)


def has_each(stacks, seconds, *names):
    return all(agrees(stacks.through("work", name).total, seconds) for name in names)


def test_one_path_in_two_mount_namespaces(cprof, named):
    one = "unshare --mount sh -c 'mount -t tmpfs none box; cp {} box/app; box/app 0.2'"
    script = f"mkdir box; {one.format(named('first'))} & {one.format(named('second'))}; wait"

    assert has_each(cprof.record(*QUICK, "--", "sh", "-c", script), 0.2, "first", "second")


def test_a_library_replaced_and_deleted_while_loaded(cprof, named, workload):
    copies = [
        shutil.copy(named(name, "-shared", "-fPIC"), cprof.folder / name) for name in ("old", "new")
    ]

    stacks = cprof.record(*QUICK, "--", workload("hard.c"), "replaced", 0.2, *copies)

    assert has_each(stacks, 0.2, "old", "new")


def test_a_program_upgraded_while_it_runs(cprof, named, spawn, record):
    path = shutil.copy(named("old"), cprof.folder / "app")
    process = spawn(path, 1000)
    shutil.move(shutil.copy(named("new"), cprof.folder / "next"), path)

    profile = record("-p", process.pid, "-d", "0.3s")

    assert profile.total(lambda s: "old" in s.stack) == profile.total() > 0
    assert "app" in [library["name"] for library in profile.raw["libs"]]


@pytest.mark.vm
@pytest.mark.parametrize("xino", ["off", "on"])
def test_files_that_overlayfs_numbers_anew(cprof, named, workload, xino):
    """One is changed in the container, and so copied up. One replaces a file of the image."""
    script = f"""set -e; mkdir image layer box
        mount -t tmpfs none image; mount -t tmpfs none layer; mkdir layer/upper layer/work
        cp {named("plain")} image/a; cp {named("copied")} image/b; cp {named("old")} image/c
        mount -t overlay -o lowerdir=image,upperdir=layer/upper,workdir=layer/work,xino={xino} o box
        chmod 700 box/b; cp {named("written")} box/c
        for program in a b c; do box/$program 0.5; done"""

    stacks = cprof.record(*QUICK, "-F", 199, "--", "unshare", "--mount", "sh", "-c", script)

    for program, name in zip("abc", ("plain", "copied", "written"), strict=True):
        assert stacks.of(program).share(lambda s, name=name: s.has("work", name)) > 0.5, name


def test_a_program_that_never_had_a_path(cprof, named, workload):
    stacks = cprof.record(*QUICK, "--", workload("hard.c"), "from_memory", 0.2, named("pathless"))

    assert has_each(stacks, 0.2, "pathless")


def test_a_thread_outlives_the_first_and_is_renamed(record, named, workload):
    library = named("loaded", "-shared", "-fPIC")

    profile = record(*QUICK, "--", workload("hard.c"), "first_thread_ends", 0.5, library)

    for function in ("loaded", "spin"):
        assert agrees(
            profile.total(lambda s, f=function: f in s.stack and "outliving" in s.stack), 0.5
        )
    assert {s.thread for s in profile.samples if "spin" in s.stack} == {"after"}


def test_a_pid_used_again_and_a_parent_that_ends_first(record, named):
    again = "echo 499 >/proc/sys/kernel/ns_last_pid"
    script = f"{again}; {named('first')} 0.1; {again}; {named('second')} 0.1; "
    script += f"({named('orphan')} 0.1 &) | cat"

    profile = record(*QUICK, "--", "sh", "-c", script, under=PID_NAMESPACE)

    for name in ("first", "second", "orphan"):
        assert agrees(profile.total(lambda s, name=name: name in s.stack), 0.1), name
    assert {s.pid for s in profile.samples if {"first", "second"} & set(s.stack)} == {500}


def test_no_program_gets_the_name_of_the_one_that_it_becomes(cprof, workload):
    """So many execs and samples that some fall between a task's new name and the report of it."""
    before, after = workload("family.c", "-static"), workload("brief.c", "-static")
    script = f"for i in $(seq 1000); do {before} 0.0002 {after} 0; done"

    stacks = cprof.record(*QUICK, "-F", 20000, "--", "sh", "-c", script)

    assert stacks.through("in_parent").processes == {"family"}


def test_a_thread_keeps_an_id_to_its_very_end_in_a_pid_namespace(record, workload):
    program = workload("family.c", "-static")
    script = f"for i in $(seq 500); do {program} 0.0002; done"

    profile = record(*QUICK, "-F", 20000, "--", "sh", "-c", script, under=PID_NAMESPACE)

    assert not [thread["name"] for thread in profile.threads if float(thread["tid"]) < 1]


def test_brief_processes_in_containers(cprof, workload):
    inside = (
        f"mount -t tmpfs none box; cp {workload('brief.c', '-static')} box; chroot box /brief 0.03"
    )
    script = f"mkdir box; for i in $(seq 30); do unshare -mpf sh -c '{inside}'; done"

    stacks = cprof.record(*QUICK, "--", "sh", "-c", script).of("brief").where(lambda s: s.user)

    assert agrees(stacks.total, 0.9) and stacks.share(lambda s: s.has("main", "brief_work")) > 0.85


def test_bpf_programs_that_come_and_go_have_their_own_names(record, workload):
    profile = record(*QUICK, "--", workload("loader.c", "-lbpf"), 8)

    names = [s.stack[-1] for s in profile.samples if "_round_" in s.stack[-1]]
    rounds = [int(name.rpartition("_")[2]) for name in names]
    assert rounds == sorted(rounds) and set(rounds) == set(range(8))


@pytest.fixture
def stripped(cprof, named):
    """A stripped program, with its debug file in a folder under a name that tells nothing."""

    def make(*flags):
        program, debug = cprof.folder / "app", cprof.folder / "symbols/deep/file.dbg"
        debug.parent.mkdir(parents=True)
        whole = named("secret", "-g", "-Wl,--build-id", *flags)
        subprocess.run(["objcopy", "--only-keep-debug", whole, debug], check=True)
        subprocess.run(["strip", "-o", program, whole], check=True)
        shutil.copy(named("other", "-g", "-Wl,--build-id", *flags), debug.parent / "app")
        return program, debug

    return make


@pytest.mark.parametrize("flags", [(), ("-no-pie",)])
def test_names_and_lines_are_added_afterwards(cprof, stripped, flags):
    program, _ = stripped(*flags)
    run = cprof.run("-o", "before.json", "--", program, 0.1)
    program.unlink()

    cprof.run("export", "--debug-dir", "symbols", "-o", "after.json")

    assert re.search(r"% of samples: app is stripped of names; .*--debug-dir", run.stderr)
    before, after = (load(cprof.folder / f"{name}.json") for name in ("before", "after"))
    assert "app is stripped" in str(before.extra) and before.total() == after.total()
    named = [
        sample
        for sample in after.samples
        if sample.stack[-4:] == ("main", "work", "secret", "burn")
    ]
    assert len(named) > 50 and named[0].frames[-1].file.endswith("burn.h")
    late = ("--debug-dir", "symbols", "--focus", "^secret$")
    assert "secret" in cprof.run("report", *late).stdout
    assert "burn" in cprof.run("diff", "last", "last", *late).stdout


def test_advice_names_a_system_file_and_guesses_no_package(cprof):
    run = cprof.run("--", "/usr/bin/bash", "-c", "for ((i = 0; i < 100000; i++)); do :; done")

    assert "the debug package for /usr/bin/bash, or" in run.stderr and "dbgsym" not in run.stderr


def test_the_summary_says_where_stacks_are_cut(cprof, workload):
    flags = ("-fno-asynchronous-unwind-tables",)

    run = cprof.run("--unwind", "fp", "--", workload("recurse.c", *flags), 50, 0.1)

    assert "stacks are cut in recurse; build it with" in run.stderr


@pytest.fixture
def debuginfod(cprof, stripped):
    """A program, and the variables and URL of a server that has its debug file."""
    program, debug = stripped()
    (build_id,) = re.findall(r"Build ID: (\w+)", subprocess.getoutput(f"readelf -n {program}"))
    (served := cprof.folder / "served/buildid" / build_id).mkdir(parents=True)
    debug.rename(served / "debuginfo")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=served.parents[1])
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        cache = str(cprof.folder / "cache")
        yield (
            program,
            {"DEBUGINFOD_CACHE_PATH": cache, "DEBUGINFOD_URLS": url, "no_proxy": "*"},
            url,
        )
        server.shutdown()


def test_debuginfod_is_asked_only_on_request(cprof, record, debuginfod):
    program, env, url = debuginfod

    unasked = record("--", program, 0.1, env=env)
    assert not (cprof.folder / "cache").exists()
    asked = record("--debuginfod", url, "--", program, 0.1, env=env)
    shutil.rmtree(cprof.folder / "cache")
    cprof.run("export", "--debuginfod", url, "-o", "later.json", env=env)

    profiles = (unasked, asked, load(cprof.folder / "later.json"))
    assert [p.total(lambda s: "secret" in s.stack) > 0 for p in profiles] == [False, True, True]


def test_sources_are_embedded_but_no_other_file(cprof, record):
    (cprof.folder / "password").write_text("hunter2")
    (cprof.folder / "link.c").symlink_to("password")
    loop = "for (volatile int i = 0; i < 50000000; i++);"
    lines = [f'#line 1 "{cprof.folder}/{name}"\n{loop}' for name in ("password", "link.c", "a.c")]
    functions = "".join(f"void f{i}(void) {{\n{line} }}\n" for i, line in enumerate(lines))
    (cprof.folder / "a.c").write_text(f"{functions}int main(void) {{ f0(); f1(); f2(); }}")
    subprocess.run(["gcc", "-g", "a.c"], cwd=cprof.folder, check=True)

    sources = record("--embed-sources", "--", "./a.out").raw["shared"]["sources"]

    assert (cprof.folder / "a.c").read_text() in sources["content"]
    assert "hunter2" not in sources["content"]
