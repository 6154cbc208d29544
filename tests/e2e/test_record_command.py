"""`cprof -- COMMAND` stays out of the command's way, and files go to whoever asked for them."""

import os
import pwd
import signal
import stat
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.cprof import Cprof
from support.processes import children, wait_for_cpu, wait_until

NOBODY = pwd.getpwnam("nobody")
SUDO = {"SUDO_UID": str(NOBODY.pw_uid), "SUDO_GID": str(NOBODY.pw_gid), "SUDO_USER": "nobody"}


@pytest.fixture
def nobodys(cprof):
    """cprof in a folder that belongs to an ordinary user."""
    with tempfile.TemporaryDirectory() as folder, Cprof(Path(folder)) as program:
        os.chown(folder, NOBODY.pw_uid, NOBODY.pw_gid)
        yield program


def started(recording, name):
    def find():
        found = children(recording.process.pid)
        return [pid for pid in found if Path(f"/proc/{pid}/comm").read_text() == f"{name}\n"]

    wait_until(find, f"{name} runs")
    return find()[0]


@pytest.mark.parametrize(
    ("script", "status"), [("true", 0), ("exit 7", 7), ("kill -KILL $$", 128 + signal.SIGKILL)]
)
def test_the_exit_status_is_the_commands(cprof, script, status):
    cprof.run("--", "sh", "-c", script, status=status)

    assert cprof.windows()


def test_standard_input_and_output_are_the_commands_alone(cprof):
    run = cprof.launch("--", "cat", stdin=subprocess.PIPE)
    run.process.communicate("in and out\n")

    assert run.wait().stdout == "in and out\n"


def test_options_after_the_dashes_are_the_commands(cprof):
    assert cprof.run("--", "echo", "--all", "-F", "a  b", "--").stdout == "--all -F a  b --\n"


@pytest.mark.parametrize(
    "command",
    [
        ("ls", "/proc/self/fd"),
        ("grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"),
        ("sh", "-c", "umask; ulimit -n; ulimit -l; nice"),
    ],
    ids=["descriptors", "signals", "limits"],
)
def test_the_command_inherits_nothing_of_cprofs(cprof, command):
    alone = subprocess.check_output(command, text=True)

    assert cprof.run("--", *command).stdout == alone


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM], ids=lambda how: how.name)
def test_signals_reach_the_command_and_the_profile_is_written(cprof, workload, how):
    recording = cprof.start("--", workload("split.c"), 100)
    wait_for_cpu(started(recording, "split"), 0.2)

    recording.stop(how, status=128 + how)

    assert cprof.stacks().through("leaf").total > 100


def test_a_command_that_handles_the_signal_is_recorded_to_its_end(cprof, workload):
    script = "trap '\"$0\" 0.2; exit 5' TERM; echo ready; while :; do sleep 0.05; done"
    recording = cprof.start("--", "sh", "-c", script, workload("split.c"))
    wait_until(lambda: "ready" in recording.stdout, "the trap is set")

    recording.stop(signal.SIGTERM, status=5)

    assert cprof.stacks().through("leaf").total > 100


def test_after_the_duration_the_profile_is_written_and_the_command_runs_on(cprof, tmp_path):
    script = "read line; exit 4"
    run = cprof.start("-d", "0.2s", "-o", "p.json", "--", "sh", "-c", script, stdin=subprocess.PIPE)

    wait_until((tmp_path / "p.json").exists, "the profile is written")

    assert run.process.poll() is None
    run.process.stdin.close()
    run.wait(4)


def test_files_are_for_their_owner_alone_whatever_the_umask(cprof, tmp_path):
    cprof.run("--", "true", umask=0)
    cprof.run("-o", "out/", "--", "true", umask=0)
    cprof.run("export", "-o", "exported.json", umask=0)

    made = list(tmp_path.rglob("*"))
    assert len(made) >= 7
    for path in made:
        assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600), path


def test_under_sudo_the_command_runs_as_the_caller(nobodys):
    run = nobodys.run("--", "cat", "/proc/self/status", env=SUDO)

    status = {key: rest for key, *rest in map(str.split, run.stdout.splitlines())}
    assert set(status["Uid:"]) == {SUDO["SUDO_UID"]}
    assert set(status["Gid:"]) == {SUDO["SUDO_GID"]}
    assert "0" not in status["Groups:"]
    assert int(status["CapPrm:"][0], 16) == 0


def test_under_sudo_the_output_belongs_to_the_caller(nobodys):
    nobodys.run("-o", "out/", "--", "true", env=SUDO)
    nobodys.run("-o", "run.json", "--", "true", env=SUDO)
    nobodys.run("export", "-o", "exported.json", env=SUDO)

    made = list(nobodys.folder.rglob("*"))
    assert len(made) >= 7
    for path in made:
        assert (path.stat().st_uid, path.stat().st_gid) == (NOBODY.pw_uid, NOBODY.pw_gid), path
