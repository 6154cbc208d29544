"""Debian's redis-server, on a private socket, as a real service to profile."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from support.host import need
from support.processes import running, wait_for_cpu, wait_until

LOAD = "set,get,incr,lpush,lpop,sadd,hset,zadd,lrange_100"


def server_command(folder: Path) -> list[str]:
    # The one binary of redis-tools is the server when it is called so.
    program = folder / "redis-server"
    program.symlink_to(need("redis-check-rdb"))
    options = {"port": 0, "unixsocket": folder / "redis.sock", "save": "", "dir": folder}
    return [str(program), *(str(w) for key, value in options.items() for w in (f"--{key}", value))]


def load_command(folder: Path, requests: int) -> list[str]:
    """Waits until the server listens."""
    socket = folder / "redis.sock"
    wait_until(socket.exists, "redis listens")
    options = f"-q -c 20 -P 32 -r 10000 -n {requests} -t {LOAD}"
    return [need("redis-benchmark"), "-s", str(socket), *options.split()]


@contextmanager
def busy_redis(folder: Path) -> Iterator[int]:
    """The pid of a server that is warm and stays under load."""
    with (
        running(*server_command(folder), stdout=subprocess.DEVNULL) as server,
        running(*load_command(folder, 20_000), "-l", stdout=subprocess.DEVNULL),
    ):
        wait_for_cpu(server.pid, 1)
        yield server.pid
