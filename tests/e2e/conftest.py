"""Fixtures and rules for every end-to-end test. More fixtures go into support/*_fixtures.py."""

import os
from contextlib import ExitStack
from pathlib import Path

import pytest

from support import processes, workloads
from support.cprof import Cprof
from support.host import IN_VM, TOOLS, Missing


def pytest_configure(config):
    processes.heed_interrupts()
    os.environ["PATH"] = f"{TOOLS}:{os.environ['PATH']}:/usr/sbin"
    for module in sorted(Path(__file__).parent.glob("support/*_fixtures.py")):
        config.pluginmanager.import_plugin(f"support.{module.stem}")


def pytest_collection_modifyitems(config, items):
    if not IN_VM:
        marks = ("vm_only", "systemd")
        elsewhere = [item for item in items if any(map(item.get_closest_marker, marks))]
        config.hook.pytest_deselected(items=elsewhere)
        items[:] = [item for item in items if item not in elsewhere]


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    """What raises Missing skips; in CI a skip fails, unless the test is marked special."""
    report = (yield).get_result()
    if call.excinfo and call.excinfo.errisinstance(Missing):
        report.outcome = "skipped"
        report.longrepr = (str(item.path), item.location[1] + 1, f"needs {call.excinfo.value}")
    if report.skipped and os.environ.get("CI") and not item.get_closest_marker("special"):
        report.outcome = "failed"
        report.longrepr = f"a skip fails in CI: {report.longrepr}"


@pytest.fixture
def cprof(tmp_path):
    """cprof, run as root in the test's own folder."""
    if os.geteuid() != 0:
        raise Missing("root")
    with Cprof(tmp_path) as program:
        yield program


@pytest.fixture(scope="session")
def workload():
    """workload("split.c", "-O0", compiler="clang") is the path of that program, built once."""
    return workloads.build


@pytest.fixture
def spawn():
    """Like subprocess.Popen, but the process and its children end with the test."""
    with ExitStack() as stack:
        yield lambda *command, **options: stack.enter_context(
            processes.running(*command, **options)
        )
