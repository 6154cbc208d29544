"""What cprof says: help, refusals, the status line and the summary."""

import os
import pty
import re
import shutil
from contextlib import suppress

import pytest

from support.host import CPROF
from support.processes import PID_NAMESPACE
from support.sampling import agrees
from support.stacks import Stacks

WITHOUT_CAPABILITIES = ("setpriv", "--bounding-set=-all", "--inh-caps=-all")


def with_mount(arguments):
    """Runs cprof where one more thing is mounted, unseen by the rest of the host."""
    return ("unshare", "--mount", "sh", "-c", f'mount {arguments} && exec "$@"', "sh")


def test_help_and_version_go_to_standard_output(cprof):
    text = cprof.run("--help").stdout + cprof.run("record", "--help").stdout

    for word in ("--all", "--pid", "--cgroup", "--frequency", "--unwind", "export", "check"):
        assert word in text
    assert re.match(r"cprof \d+\.\d+", cprof.run("--version").stdout)
    assert "kernel" in cprof.run("--features", "help").stdout


def test_record_is_the_default_command(cprof, workload):
    assert cprof.record("record", "--", workload("split.c"), 0.1).through("leaf").total > 50


def test_a_profile_can_go_to_standard_output(cprof, spawn, workload):
    target = spawn(workload("split.c"), 100)

    run = cprof.run("-p", target.pid, "-d", "0.4s", "-o", "-", "--format", "folded")

    assert Stacks.parse(run.stdout).through("leaf").total > 0


def test_options_can_be_variables(cprof, workload, tmp_path):
    variables = {"CPROF_FREQUENCY": "3000", "CPROF_OUTPUT": "p.folded", "CPROF_DATA": "kept"}

    run = cprof.run("--", workload("split.c"), 0.2, env=variables)

    assert agrees(Stacks.read(tmp_path / "p.folded").total, float(run.stdout), hertz=3000)
    assert list(tmp_path.glob("kept/*.cprof"))


def test_the_command_line_wins_over_variables(cprof, workload):
    variables = {"CPROF_FREQUENCY": "3000", "CPROF_EXCLUDE_COMM": "split"}
    options = ("-F", 499, "--exclude-comm", "other")

    run = cprof.run(*options, "--", workload("split.c"), 0.2, env=variables)

    assert agrees(cprof.stacks().total, float(run.stdout), hertz=499)


@pytest.mark.parametrize(
    ("call", "named"),
    [
        ("-d 1s", "--all"),
        ("--pid 1 --cgroup /sys/fs/cgroup", "only one"),
        ("--pid twelve", "twelve"),
        ("--pid", "--pid"),
        ("--frequncy 99 -- true", "frequncy"),
        ("-F fast -- true", "fast"),
        ("-F 0 -- true", "frequency"),
        ("-F 100000000 -- true", "frequency"),
        ("-d soon -- true", "soon"),
        ("-w 0 -- true", "window"),
        ("--unwind dwarf -- true", "leaf"),
        ("--format xml -- true", "folded"),
        ("--features telepathy -- true", "telepathy"),
        ("-o - -- true", "standard output"),
        ("exprot", "exprot"),
        ("-q diff", "before the options"),
        ("--pid 1 2", "commas"),
        ("--measure live -- true", "+alloc"),
        ("export", "-o"),
    ],
)
def test_a_wrong_call_gets_one_line_and_status_2(cprof, call, named):
    assert named in cprof.refusal(*call.split(), status=2, under=PID_NAMESPACE)
    assert not cprof.data.exists()


def test_a_wrong_variable_is_named(cprof):
    line = cprof.refusal("--", "true", env={"CPROF_WINDOW": "soon"}, status=2)

    assert "CPROF_WINDOW" in line


@pytest.mark.parametrize(
    ("call", "named"),
    [
        ("--pid 4000000", "4000000"),
        ("--cgroup /no/such/group", "/no/such/group"),
        ("--cgroup /usr", "/usr"),
        ("export nothing.data -o p.json", "nothing.data"),
    ],
)
def test_what_does_not_exist_gets_one_line_and_status_1(cprof, call, named):
    assert named in cprof.refusal(*call.split(), status=1, under=PID_NAMESPACE)


def test_an_unknown_command_gets_one_line_and_the_status_of_a_shell(cprof):
    assert "no-such-program" in cprof.refusal("--", "no-such-program", status=127)


@pytest.mark.parametrize("option", ["--data=locked", "--output=locked/", "--output=locked/p.json"])
def test_an_unwritable_folder_is_refused_before_the_command_runs(cprof, tmp_path, option):
    (tmp_path / "locked").mkdir()
    read_only = with_mount("-t tmpfs -o ro none locked")

    assert "locked" in cprof.refusal(option, "--", "touch", "ran", status=1, under=read_only)
    assert not (tmp_path / "ran").exists()


def test_an_ordinary_user_is_told_to_use_sudo(cprof, spawn, tmp_path):
    shutil.copy(CPROF, tmp_path)
    tmp_path.chmod(0o777)
    user = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")

    with open(tmp_path / "said", "w") as said:
        process = spawn(*user, "./cprof", "--", "true", cwd=tmp_path, stdout=said, stderr=said)

    assert process.wait() == 1
    assert re.fullmatch(r"cprof: .*sudo.*\n", (tmp_path / "said").read_text())
    assert not cprof.data.exists()


@pytest.mark.vm
def test_root_without_capabilities_is_told_which_it_lacks(cprof):
    assert "CAP_" in cprof.refusal("--", "true", status=1, under=WITHOUT_CAPABILITIES)


def test_a_kernel_without_btf_is_refused(cprof):
    hidden = with_mount("-t tmpfs none /sys/kernel/btf")

    assert "BTF" in cprof.refusal("--", "true", status=1, under=hidden)


def test_an_old_kernel_is_refused(cprof):
    assert "6.1" in cprof.refusal("--", "true", status=1, under=("setarch", "--uname-2.6"))


@pytest.mark.vm
def test_check_tells_what_the_host_supports(cprof):
    report = cprof.run("check").stdout

    assert os.uname().release in report
    assert "Privileges" in report
    assert not cprof.data.exists()


def test_check_fails_where_recording_would(cprof):
    run = cprof.run("check", under=WITHOUT_CAPABILITIES, status=1)

    assert "CAP_" in run.stdout + run.stderr


def test_the_summary_says_what_was_found_and_how_to_open_it(cprof, workload):
    summary = cprof.run("-o", "p.json.gz", "--", workload("split.c"), 0.3).stderr

    assert re.search(r"(9\d|100)(\.\d+)?%.* leaf\b", summary)
    assert re.search(r"%.*whole|whole.*%", summary)
    assert "p.json.gz" in summary
    assert "profiler.firefox.com" in summary
    assert "\r" not in summary and "\033" not in summary


def test_a_terminal_gets_one_status_line_that_is_redrawn(cprof, spawn, workload):
    target = spawn(workload("split.c"), 100)
    screen, terminal = pty.openpty()
    run = cprof.launch("-p", target.pid, stderr=terminal)
    os.close(terminal)

    def status_lines():
        return set(re.findall(rb"([^\r\n]*samples[^\r\n]*)\r\033\[K", shown))

    shown = b""
    with open(screen, "rb", buffering=0) as reader:
        while len(status_lines()) < 2:
            shown += reader.read(4096)
        run.stop()
        with suppress(OSError):
            while True:
                shown += reader.read(4096)

    assert all(len(line) < 80 for line in status_lines())
    assert b"leaf" in shown.rpartition(b"\r\033[K")[2]
