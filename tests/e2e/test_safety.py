"""What cprof may do as root, what it leaves behind, and how it copes with a hard host."""

import ctypes
import gzip
import json
import os
import random
import re
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.cgroups import cgroup, own_cgroup
from support.host import need
from support.processes import wait_for_cpu, wait_until
from support.sampling import agrees

ALL_FEATURES = "default,wall,sched,fileio,net,alloc,privatememory"
# NET_ADMIN, NET_RAW, SYS_MODULE, SYS_RAWIO, SYS_CHROOT, SYS_BOOT, SYS_TIME, MKNOD, SETFCAP
NEVER_NEEDED = sum(1 << number for number in (12, 13, 16, 17, 18, 22, 25, 27, 31))


def status_fields(path):
    return dict(re.findall(r"(\w+):\s+(.*)", path.read_text()))


def in_mount_namespace(script):
    return ("unshare", "--mount", "sh", "-ec", f'{script}; exec "$@"', "sh")


@contextmanager
def setting(path, value):
    before = Path(path).read_text()
    Path(path).write_text(value)
    try:
        yield
    finally:
        Path(path).write_text(before)


def test_no_thread_keeps_a_capability_that_it_has_no_use_for_and_the_command_loses_none(cprof):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    run = cprof.start("--", "sh", "-c", "grep CapEff /proc/self/status; read line", **pipes)

    threads = [
        status_fields(path) for path in Path(f"/proc/{run.process.pid}/task").glob("*/status")
    ]

    assert len(threads) > 1 and all(thread["NoNewPrivs"] == "1" for thread in threads)
    assert not any(int(t[key], 16) & NEVER_NEEDED for t in threads for key in ("CapPrm", "CapBnd"))
    assert (
        run.process.stdout.readline().split()[1]
        == status_fields(Path("/proc/self/status"))["CapEff"]
    )


def test_arguments_environment_and_stack_bytes_are_in_no_output(cprof, workload):
    command = (workload("recurse.c"), 20, 0.1, "hunter2-argument")
    run = cprof.run(
        "-v", "--features", ALL_FEATURES, "--", *command, env={"KEY": "hunter2-variable"}
    )

    texts = [
        run.stderr.encode(),
        *(gzip.decompress(p.read_bytes()) for p in cprof.data.glob("*.gz")),
    ]
    texts.append(subprocess.check_output([need("zstd"), "-dc", *cprof.windows()]))
    assert all(b"recurse" in text and b"hunter2" not in text for text in texts)


def test_a_recording_holds_no_network_socket(cprof, workload, spawn):
    run = cprof.start(
        "-p",
        spawn(workload("split.c"), 1000).pid,
        "-w",
        "0.1s",
        "--features",
        ALL_FEATURES,
        under=("unshare", "--net"),
        env={"DEBUGINFOD_URLS": "http://127.0.0.1:9"},
    )
    wait_until(lambda: len(cprof.windows()) > 2, "windows close")

    counts = Path(f"/proc/{run.process.pid}/net/snmp").read_text()
    names, values = (line.split() for line in counts.splitlines() if line.startswith("Ip:"))
    assert dict(zip(names, values, strict=True))["OutNoRoutes"] == "0"
    assert "libcurl" not in Path(f"/proc/{run.process.pid}/maps").read_text()


@pytest.mark.vm
def test_nothing_remains_in_the_kernel_after_sigkill(cprof, workload, spawn):
    target = spawn(workload("waits.c"), "asleep", 1000, stdout=subprocess.PIPE)
    target.stdout.readline()
    run = cprof.start("-p", target.pid, "--features", ALL_FEATURES)
    infos = subprocess.getoutput(f"cat /proc/{run.process.pid}/fdinfo/*")
    programs = set(re.findall(r"prog_id:\s+(\d+)", infos))
    assert len(programs) > 8

    run.stop(signal.SIGKILL, status=None)

    wait_until(lambda: not programs & set(loaded_programs()), "the programs are gone")
    wait_for_cpu(target.pid, 0.05)


def loaded_programs():
    """Their ids, by BPF_PROG_GET_NEXT_ID."""
    libc, number = ctypes.CDLL(None), 321 if os.uname().machine == "x86_64" else 280
    ids = (ctypes.c_uint32 * 3)()
    while libc.syscall(number, 11, ids, ctypes.sizeof(ids)) == 0:
        ids[0] = ids[1]
        yield str(ids[0])


def test_a_program_under_seccomp_runs_as_ever(cprof, workload):
    program = workload("confined.c", "-lseccomp")

    assert cprof.run("--features", ALL_FEATURES, "--", program, status=6).stdout == "alive\n"
    assert cprof.stacks("--measure", "alloc").through("main").total > 0


def test_kills_in_the_middle_of_writing_leave_no_half_file(cprof, workload, spawn):
    options = ("-p", spawn(workload("hard.c"), "distinct_stacks", 1000).pid, "--features", "cpu")
    for _ in range(20):
        before = len(cprof.windows())
        run = cprof.launch(*options, "-w", "10ms")
        wait_until(lambda before=before: len(cprof.windows()) > before, "a window is stored")
        time.sleep(random.uniform(0, 0.01))
        run.stop(signal.SIGKILL, status=None)

    cprof.run(*options, "-d", "50ms")

    assert all(path.name.endswith((".cprof", ".json.gz")) for path in cprof.data.iterdir())
    assert all(gzip.decompress(path.read_bytes()) for path in cprof.data.glob("*.gz"))
    assert "skipping" not in cprof.run("report", "--run", "all").stderr


def test_a_crowd_of_distinct_programs_and_cgroups_leaves_nothing_held(cprof, workload, spawn):
    def held():
        status = json.loads(cprof.run("ctl", "status", "--json").stdout)
        return sum(status["memory_bytes"].values()), len(os.listdir(f"/proc/{status['pid']}/fd"))

    def churn(count):
        print(count, file=shell.stdin, flush=True)
        shell.stdout.readline()

    with cgroup(own_cgroup(2)) as groups:
        script = f"""while read count; do for i in $(seq $count); do
            n=$((n + 1)); cp {workload("brief.c")} p$n; mkdir {groups}/$n
            sh -c "echo 0 >{groups}/$n/cgroup.procs; exec ./p$n 0.001"; rmdir {groups}/$n
        done; echo; done"""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        shell = spawn("sh", "-c", script, cwd=cprof.folder, **pipes)
        run = cprof.start("-p", shell.pid, "-w", "0.5s", "--features=-lines")
        churn(300)
        memory_before, _ = held()
        churn(1700)
        wait_until(lambda: held()[1] < 60 + 4 * os.cpu_count(), "the programs' files are closed")
        memory_after, _ = held()
        run.stop()

    assert memory_after < memory_before + (8 << 20)
    assert len(cprof.stacks().through("brief_work").processes) > 1000


def test_a_library_truncated_under_cprof_costs_only_its_own_names(cprof, workload, spawn):
    library = shutil.copy(
        workload("named.c", "-DNAME=inside", "-shared", "-fPIC"), cprof.folder / "l.so"
    )
    script = f"{workload('hard.c')} first_thread_ends 0.1 {library}; : >{library}; "
    script += f"{workload('split.c')} 0.2"

    stacks = cprof.record("-w", "1d", "--", "sh", "-c", script)

    assert agrees(stacks.through("leaf").total, 0.2) and agrees(stacks.of("hard").total, 0.2)


def test_it_runs_without_tracefs_and_with_little_lockable_memory(cprof, workload):
    under = in_mount_namespace("mount -t tmpfs none /sys/kernel/tracing; ulimit -l 64")

    stacks = cprof.record("--features", ALL_FEATURES, "--", workload("split.c"), 0.2, under=under)

    assert agrees(stacks.through("leaf").total, 0.2)


@pytest.mark.vm_only
def test_hidden_kernel_addresses_cost_no_names_and_stay_hidden(cprof, workload):
    with setting("/proc/sys/kernel/kptr_restrict", "2"):
        stacks = cprof.record("--", workload("through_libc.c"), "read", 0.3)
        assert Path("/proc/sys/kernel/kptr_restrict").read_text() == "2\n"

    assert stacks.through("vfs_read_[k]").total > 20


@pytest.mark.vm_only
def test_lockdown_is_named(cprof):
    """Lockdown cannot be lifted again, so a file stands in for the kernel's."""
    file = "echo 'none integrity [confidentiality]' >/sys/kernel/security/lockdown"
    under = in_mount_namespace(f"mount -t tmpfs none /sys/kernel/security; {file}")

    assert "lockdown=integrity" in cprof.refusal("--", "true", status=1, under=under)


@pytest.mark.vm_only
def test_sampling_resumes_on_a_cpu_that_comes_back(cprof, workload, spawn):
    shell = spawn(
        "sh",
        "-c",
        "while read program; do taskset -c 1 $program 0.5; done",
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )
    online = "/sys/devices/system/cpu/cpu1/online"

    def work_there(name):
        time.sleep(3)
        print(workload("split.c", name=name), file=shell.stdin, flush=True)
        shell.stdout.readline()

    with setting(online, "0"):
        run = cprof.start("-p", shell.pid, "-F", 199)
    work_there("first")
    with setting(online, "0"):
        pass
    work_there("second")
    run.stop()

    assert cprof.stacks().through("leaf").processes == {"first", "second"}, run.stderr


@pytest.mark.special
@pytest.mark.vm_only
def test_signed_return_addresses_are_followed(cprof, workload):
    if "paca" not in Path("/proc/cpuinfo").read_text():
        pytest.skip("needs arm64 with pointer authentication")

    stacks = cprof.record("--", workload("recurse.c", "-mbranch-protection=standard"), 9, 0.3)

    assert (
        stacks.through("bottom").share(
            lambda s: s.frames.count("descend") == 9 and "main" in s.frames
        )
        == 1
    )
