"""A host of its own for one profiler and one workload: new PID, mount and network namespaces."""

import os
import signal
import subprocess
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from harness import finish
from support.cgroups import cgroup, inside, own_cgroup
from support.host import Missing
from support.processes import PID_NAMESPACE, children, running, wait_until

Process = subprocess.Popen[str]
SET_UP = "ip link set lo up; mount -t tracefs none /sys/kernel/tracing; echo; exec sleep infinity"


def memory_cgroup() -> Path:
    try:
        return own_cgroup(1, "memory")
    except Missing:
        return own_cgroup(2)


def held_bytes(group: Path) -> int:
    """With the kernel's memory for it, BPF maps among that, and without page cache."""
    stat = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
    if "total_cache" in stat:
        return int((group / "memory.usage_in_bytes").read_text()) - int(stat["total_cache"])
    return int((group / "memory.current").read_text()) - int(stat["file"])


class Arena(ExitStack):
    def __exit__(self, *details: Any) -> None:  # type: ignore[override]
        super().__exit__(*details)

    def __init__(self, folder: Path, watches_memory: bool = True) -> None:
        """Watching memory takes about 1% of a CPU from the workload."""
        super().__init__()
        self._watches_memory = watches_memory
        self.folder = folder
        self.cpu_seconds = 0.0  # of what was measured, as is the next
        self.peak_bytes = 0
        self._group = self.enter_context(cgroup(memory_cgroup()))
        workload_group = self.enter_context(cgroup(own_cgroup(2)))
        self.in_cgroup, self.cgroup_id = inside(workload_group), workload_group.stat().st_ino
        command = (*PID_NAMESPACE, "--net", "sh", "-c", SET_UP)
        holder = self.enter_context(running(*command, stdout=subprocess.PIPE))
        assert holder.stdout
        holder.stdout.readline()
        (first,) = children(holder.pid)
        self._enter = ("nsenter", "-t", first, "-p", "-m", "-n", f"--wd={folder}")

    def start(self, *command: object, **options: Any) -> Process:
        return self.enter_context(running(*self._enter, *command, **options))

    def inner_pid(self, process: Process) -> int:
        wait_until(lambda: children(process.pid), "it has started")
        status = Path(f"/proc/{children(process.pid)[0]}/status").read_text()
        return int(status.partition("NSpid:")[2].partition("\n")[0].split()[-1])

    @contextmanager
    def measured(
        self, *command: object, stop: signal.Signals | None = signal.SIGINT, **options: Any
    ) -> Iterator[Process]:
        """Counts the program's CPU and memory. On leaving it is told to stop, and waited for."""
        process = self.start(*inside(self._group), *command, **options)
        ended = threading.Event()

        def watch() -> None:
            while self._watches_memory and not ended.wait(0.02):
                self.peak_bytes = max(self.peak_bytes, held_bytes(self._group))

        threading.Thread(target=watch, daemon=True).start()
        try:
            yield process
            for child in children(process.pid) if stop else ():
                with suppress(ProcessLookupError):  # perf ends with its target
                    os.kill(child, stop or 0)
            self.cpu_seconds += finish(process, expected=(0, -signal.SIGINT)).cpu_seconds
        finally:
            ended.set()
