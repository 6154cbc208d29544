"""Control groups that exist for the length of a test."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from support.host import Missing
from support.processes import wait_until


def own_cgroup(version: int, controller: str = "pids") -> Path:
    """Ours in the unified hierarchy, or in version 1's for the controller."""
    controller = controller if version == 1 else ""
    for mount in Path("/proc/mounts").read_text().splitlines():
        _, place, kind, options, *_ = mount.split()
        if kind == "cgroup2" if version == 2 else kind == "cgroup" and controller in options:
            for line in Path("/proc/self/cgroup").read_text().splitlines():
                _, controllers, path = line.split(":", 2)
                if controller in controllers.split(","):
                    return Path(place + path)
    raise Missing(f"a cgroup v{version} hierarchy")


def try_to_remove(group: Path) -> bool:
    """A group stays busy for a moment after it lists no more processes."""
    with suppress(OSError):
        group.rmdir()
    return not group.exists()


@contextmanager
def cgroup(parent: Path) -> Iterator[Path]:
    """A new child of `parent`. All processes below it must have been told to end before leaving."""
    group = Path(tempfile.mkdtemp(prefix="cprof-test-", dir=parent))
    try:
        yield group
    finally:
        for members in sorted(group.rglob("cgroup.procs"), key=lambda path: -len(path.parts)):
            wait_until(partial(try_to_remove, members.parent), f"{members.parent} is removed")


def inside(group: Path) -> tuple[str, ...]:
    """Put before a command, this starts it in the group."""
    return ("sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', str(group))
