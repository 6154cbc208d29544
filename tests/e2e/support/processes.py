"""Starting, watching and ending processes."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

# Everything inside ends with its first process, and `--all` there sees nothing else.
PID_NAMESPACE = ("unshare", "--pid", "--fork", "--mount-proc", "--kill-child")
PATIENCE = 90


def heed_interrupts() -> None:
    """A shell's background job ignores these, and so would every program that it starts."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGQUIT, signal.SIG_DFL)


@contextmanager
def running(*command: object, **options: Any) -> Iterator["subprocess.Popen[str]"]:
    """Runs a command in a process group of its own, which is killed on leaving."""
    options = {"stdin": subprocess.DEVNULL, "text": True, "start_new_session": True, **options}
    with subprocess.Popen([str(word) for word in command], **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def wait_until(condition: Callable[[], object], what: str, patience: float = PATIENCE) -> None:
    deadline = time.monotonic() + patience
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting until {what}")
        time.sleep(0.01)


def cpu_seconds(pid: int) -> float:
    """The CPU time of all threads of a live process, by the scheduler's exact count."""
    return time.clock_gettime((~pid << 3) | 2)  # what clock_getcpuclockid(3) returns


def wait_for_cpu(pid: int, seconds: float) -> None:
    """Waits until the process has used that much more CPU, however busy the host is."""
    goal = cpu_seconds(pid) + seconds
    what = f"process {pid} has run for {seconds} s"
    wait_until(lambda: cpu_seconds(pid) >= goal, what, PATIENCE + 20 * seconds)


def children(pid: int) -> list[int]:
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if int(stat.read_bytes().rpartition(b")")[2].split()[1]) == pid:
                found.append(int(stat.parent.name))
    return found
