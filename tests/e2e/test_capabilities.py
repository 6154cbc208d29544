"""Each of the chart's sets of capabilities is enough, and needs every one of its members."""

import os
import shutil
from pathlib import Path

import pytest
import yaml

from support.host import ROOT, Missing
from support.processes import wait_for_cpu

SETS = yaml.safe_load((ROOT / "helm/cprof/capabilities.yaml").read_text())
PARANOIA = Path("/proc/sys/kernel/perf_event_paranoid")
USER = 1000


@pytest.fixture
def target(spawn, workload):
    """Another user's process, whose private program and library have been deleted."""
    folder = Path("/run/private")
    folder.mkdir(mode=0o700)
    library = workload("through_library.c", "-shared", "-fPIC", "-DLIBRARY", name="libwork.so")
    for file in (
        folder,
        shutil.copy(library, folder),
        shutil.copy(workload("through_library.c"), folder),
    ):
        os.chown(file, USER, USER)
        os.chmod(file, 0o700)
    process = spawn(folder / "through_library", folder / "libwork.so", user=USER, group=USER)
    wait_for_cpu(process.pid, 0.2)
    shutil.rmtree(folder)
    before = PARANOIA.read_text()
    yield process.pid
    PARANOIA.write_text(before)


def limited_to(capabilities):
    allowed = ",".join(f"+{name.lower()}" for name in capabilities)
    return ("setpriv", "--inh-caps=-all", f"--bounding-set=-all,{allowed}")


def works(cprof, pid, capabilities):
    run = cprof.run(
        "-p",
        pid,
        "-F",
        199,
        "-d",
        "1s",
        "--features=-lines",
        under=limited_to(capabilities),
        status=None,
    )
    if run.process.returncode:
        return False
    stacks = cprof.stacks()
    entry = "do_syscall_64_[k]" if os.uname().machine == "x86_64" else "el0_svc_[k]"
    return bool(stacks.through("main", "library_work").through(entry).total)


@pytest.mark.vm_only
@pytest.mark.parametrize(("name", "paranoia"), [("sysAdmin", 3), ("perfmon", 2)])
def test_a_set_is_the_smallest_that_works(cprof, target, name, paranoia):
    PARANOIA.write_text(str(paranoia))

    assert works(cprof, target, SETS[name])
    assert not [each for each in SETS[name] if works(cprof, target, set(SETS[name]) - {each})]


@pytest.mark.vm_only
def test_debians_setting_needs_the_larger_set(cprof, target):
    PARANOIA.write_text("3")

    assert not works(cprof, target, SETS["perfmon"])


@pytest.mark.special
def test_the_smaller_set_works_on_this_kernel_too(cprof, spinner):
    if int(PARANOIA.read_text()) > 2:
        raise Missing("kernel.perf_event_paranoid of 2 or less")

    options = ("-p", spinner, "-d", "0.2s", "--features", "default,wall,sched")

    assert (
        cprof.record(*options, under=limited_to(SETS["perfmon"]))
        .through("main", "three_parts")
        .total
    )
