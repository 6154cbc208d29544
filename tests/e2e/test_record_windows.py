"""When windows close, and where they go."""

import signal
import subprocess

import pytest

from support.processes import cpu_seconds, wait_for_cpu, wait_until
from support.sampling import agrees
from support.stacks import Stacks


def test_windows_close_on_time_and_together_hold_every_sample(cprof, spawn, workload):
    family = spawn(workload("family.c"), 0.5, stdin=subprocess.PIPE)
    recording = cprof.start("-p", family.pid, "--window", "1s")

    wait_until(cprof.windows, "a window closes while the recording goes on")
    family.stdin.close()
    recording.wait()

    windows = [cprof.stacks(window) for window in cprof.windows()]
    assert sum(window.total > 0 for window in windows) >= 2
    assert sum(window.total for window in windows) == cprof.stacks().total
    assert agrees(cprof.stacks().total, 1.5)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM], ids=lambda how: how.name)
def test_a_signal_closes_the_window_and_spares_the_target(cprof, spawn, workload, how):
    target = spawn(workload("split.c"), 100)
    recording = cprof.start("-p", target.pid)
    before = cpu_seconds(target.pid)
    wait_for_cpu(target.pid, 0.3)
    used = cpu_seconds(target.pid) - before

    recording.stop(how)

    assert cprof.stacks().total > 0.8 * used * 997
    assert target.poll() is None


def test_the_duration_ends_the_recording(cprof, spawn, workload):
    target = spawn(workload("split.c"), 100)

    stacks = cprof.record("-p", target.pid, "--duration", "500ms")

    assert 0 < stacks.total < 600
    assert target.poll() is None


def test_a_killed_target_keeps_its_names(cprof, spawn, workload):
    target = spawn(workload("split.c"), 100)
    recording = cprof.start("-p", target.pid)
    wait_for_cpu(target.pid, 0.2)

    target.kill()
    recording.wait()

    assert cprof.stacks().through("main", "three_parts", "leaf").total > 50


def test_by_default_json_lies_beside_each_window(cprof, workload):
    cprof.run("-w", "1s", "--", workload("split.c"), 1.1)

    assert len(cprof.windows()) >= 2
    assert sorted(cprof.data.glob("*.json.gz")) == [
        window.with_suffix(".json.gz") for window in cprof.windows()
    ]


def test_an_output_file_holds_the_whole_run(cprof, workload, tmp_path):
    run = cprof.run("-w", "1s", "-o", "run.folded", "--", workload("split.c"), 1.1)

    assert len(cprof.windows()) >= 2
    assert agrees(Stacks.read(tmp_path / "run.folded").total, float(run.stdout))
    assert Stacks.read(tmp_path / "run.folded").weights == cprof.stacks().weights
    assert not list(cprof.data.glob("*.json.gz"))


def test_an_output_folder_gets_one_profile_for_each_window(cprof, workload, tmp_path):
    cprof.run("-w", "1s", "-o", "out/", "--format", "folded", "--", workload("split.c"), 1.1)

    profiles = sorted((tmp_path / "out").iterdir())
    assert [profile.stem for profile in profiles] == [window.stem for window in cprof.windows()]
    assert sum(Stacks.read(profile).total for profile in profiles) == cprof.stacks().total


def test_export_takes_the_latest_run_and_needs_no_binaries(cprof, workload, tmp_path):
    program = tmp_path / "gone"
    program.write_bytes(workload("recurse.c").read_bytes())
    program.chmod(0o700)
    cprof.run("--data", "kept", "--", workload("split.c"), 0.1)
    cprof.run("--data", "kept", "--", program, 1, 0.1)
    program.unlink()

    run = cprof.run("export", "kept", "-o", "latest.folded")

    stacks = Stacks.read(tmp_path / "latest.folded")
    assert "latest" in run.stderr.replace("latest.folded", "")
    assert stacks.of("gone").through("main", "descend", "bottom").total > 50
    assert "split" not in stacks.processes
    assert not cprof.data.exists()
