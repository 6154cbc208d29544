"""The reader's processes, and files that are damaged or hang."""

import ctypes
import os
import random
import re
import shutil
import signal
import struct
import threading
import time
from pathlib import Path

import pytest

from support.binary_reader import Elf
from support.host import Missing

LIBC = "/usr/lib/x86_64-linux-gnu/libc.so.6"
CLONE_NEWNS, MS_REC, MS_PRIVATE = 0x20000, 0x4000, 0x40000


@pytest.fixture(scope="module")
def read_offset():
    return Elf(LIBC)["read"]


@pytest.fixture
def root():
    if os.geteuid() != 0:
        raise Missing("root")


def status_of(folder):
    rows = (line.split(":", 1) for line in (folder / "status").read_text().splitlines())
    return {key: value.split() for key, value in rows}


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_gone(folder):
    try:
        return status_of(folder)["State"][0] == "Z"
    except OSError:
        return True


@pytest.mark.parametrize(("user", "wanted"), [(0, "65534"), (12345, "12345")])
def test_the_parser_has_nothing(root, new_reader, read_offset, user, wanted):
    reader = new_reader(user=user, group=user, env={"TOKEN": "secret"})
    assert reader.function(LIBC, read_offset) == "read"
    parser = reader.children()["cprof-reader"]
    status = status_of(parser)
    assert status["Uid"] == status["Gid"] == [wanted] * 4
    assert status["CapPrm"] == status["CapEff"] == ["0" * 16]
    assert (status["NoNewPrivs"], status["Seccomp"]) == (["1"], ["2"])
    assert os.getsid(int(parser.name)) != os.getsid(reader.process.pid)
    assert (parser / "environ").read_bytes() == b""
    held = sorted(re.sub(r"\d+", "", os.readlink(fd)) for fd in (parser / "fd").iterdir())
    assert held == [*["/dev/null"] * 3, "/proc//statm", *["socket:[]"] * 2]
    if "CPROF_TEST_SANITIZE" not in os.environ:
        assert re.search(r"Max data size +2147483648", (parser / "limits").read_text())


def test_a_file_that_only_its_owner_may_read(root, reader, read_offset, tmp_path):
    path = Path(shutil.copy(LIBC, tmp_path))
    os.chown(path, 12345, 12345)
    path.chmod(0o500)
    assert reader.function(path, read_offset) == "read"


def test_its_processes_die_with_the_caller(reader, read_offset):
    reader.rule(LIBC, read_offset)
    children = reader.children()
    assert sorted(children) == ["cprof-opener", "cprof-reader"]
    for folder in children.values():
        os.kill(int(folder.name), signal.SIGSTOP)
    reader.process.kill()
    wait_until(lambda: all(map(is_gone, children.values())))


@pytest.mark.parametrize("victim", ["cprof-reader", "cprof-opener"])
def test_a_process_killed_from_outside_costs_nothing(reader, read_offset, victim):
    libc = reader.open(LIBC)
    for _ in range(3):
        assert reader.function(libc, read_offset) == "read"
        os.kill(int(reader.children()[victim].name), signal.SIGKILL)


def test_a_forgotten_file_is_let_go(root, reader, read_offset, tmp_path):
    file = reader.open(shutil.copy(LIBC, tmp_path))
    reader.rule(file, read_offset)
    reader.names(file, [read_offset])
    maps = reader.children()["cprof-reader"] / "maps"
    assert str(tmp_path) in maps.read_text()
    reader.call("forget", file=file)
    wait_until(lambda: str(tmp_path) not in maps.read_text())
    assert reader.rule(file, read_offset).kind == "call"


def test_more_files_than_it_keeps_open(reader, read_offset):
    queries = [(reader.open(LIBC), read_offset) for _ in range(300)]
    for _ in range(2):
        assert {rule.cfa for rule in reader.mixed_rules(queries)} == {"rsp+8"}


def test_a_file_truncated_while_mapped(reader, read_offset, tmp_path):
    path = shutil.copy(LIBC, tmp_path)
    file, libc = reader.open(path), reader.open(LIBC)
    assert reader.rule(file, read_offset).kind == "call"
    os.truncate(path, 4096)
    rules = reader.mixed_rules([(file, read_offset + 999), (libc, read_offset)])
    assert [(rule.kind, rule.provisional) for rule in rules] == [
        ("no info", False),
        ("call", False),
    ]


@pytest.mark.parametrize(
    "make", [os.mkfifo, os.mkdir, Path.touch, lambda p: p.write_text("#" * 99)]
)
def test_what_is_not_an_elf_file(reader, tmp_path, make):
    make(tmp_path / "odd")
    found = reader.names(tmp_path / "odd", [0x1234])
    assert (found.problem, found.functions) == ("it is not an ELF file", ["odd+0x1234"])
    assert reader.rule(tmp_path / "odd", 0x1234).kind == "no info"


def test_damaged_files_cost_only_their_own_answers(new_reader, workload, read_offset, tmp_path):
    reader = new_reader(lines=True, timeout_ms=5000)
    elf = Elf(workload("binary/calls.c", "-g"))
    original = elf.path.read_bytes()
    offsets = range(0x1000, elf.symbols["realigned"].stop, 7)
    for seed in range(int(os.environ.get("CPROF_TEST_ROUNDS", "150"))):
        dice = random.Random(seed)
        damaged = bytearray(
            original[: dice.randrange(len(original))] if seed % 9 == 0 else original
        )
        for _ in range(dice.choice([5, 50, 500])):
            damaged[dice.randrange(len(damaged))] = dice.choice(
                [0, 0x7F, 0xFF, dice.randrange(256)]
            )
        path = tmp_path / str(seed)
        path.write_bytes(damaged)
        file = reader.open(path)
        for offset, rule in zip(offsets, reader.rules(file, offsets), strict=True):
            assert rule.start <= offset < rule.end
        assert all(reader.names(file, offsets).functions)
        path.unlink()
    assert reader.function(LIBC, read_offset) == "read"


@pytest.fixture
def stuck_reader(root, new_reader):
    """A reader for which a path is a FUSE mount, whose server takes a request and never replies."""
    if not os.path.exists("/dev/fuse"):
        raise Missing("/dev/fuse")
    device = os.open("/dev/fuse", os.O_RDWR)
    libc = ctypes.CDLL(None)

    def start(path):
        options = f"fd={device},rootmode={path.stat().st_mode:o},user_id=0,group_id=0,allow_other"

        def mount():
            assert libc.unshare(CLONE_NEWNS) == 0
            assert libc.mount(None, b"/", None, MS_REC | MS_PRIVATE, None) == 0
            assert libc.mount(b"stuck", bytes(path), b"fuse", 0, options.encode()) == 0

        reader = new_reader(timeout_ms=1000, preexec_fn=mount)
        (unique,) = struct.unpack_from("Q", os.read(device, 1 << 17), 8)
        os.write(device, struct.pack("IiQII56x", 80, 0, unique, 7, 31))
        # Once its request has been taken, not even SIGKILL frees the process that waits.
        threading.Thread(target=os.read, args=(device, 1 << 17), daemon=True).start()
        return reader

    yield start
    os.close(device)


def test_a_file_on_a_mount_that_hangs(stuck_reader, read_offset, tmp_path):
    path = tmp_path / "stuck"
    path.touch()
    reader = stuck_reader(path)
    rules = reader.mixed_rules([(reader.open(path), 0), (reader.open(LIBC), read_offset)])
    assert [(rule.kind, rule.provisional) for rule in rules] == [("no info", True), ("call", False)]
    children = reader.children()
    assert reader.rule(reader.open(path), 0).provisional
    assert reader.children() == children
    assert reader.names(path, [16]).problem == "reading it takes too long"
    reader.close()


def test_a_parser_that_gets_no_cpu_for_a_while_is_no_hang(root, new_reader, read_offset, spawn):
    reader = new_reader(timeout_ms=100)
    reader.rule(LIBC, read_offset)
    parser = int(reader.children()["cprof-reader"].name)
    rival = spawn("sh", "-c", "while :; do :; done")
    for pid in (parser, rival.pid):
        os.sched_setaffinity(pid, [min(os.sched_getaffinity(0))])
    os.sched_setscheduler(parser, os.SCHED_IDLE, os.sched_param(0))
    relief = threading.Timer(
        0.4, os.sched_setscheduler, (parser, os.SCHED_OTHER, os.sched_param(0))
    )
    relief.start()

    rules = reader.rules(LIBC, range(read_offset, read_offset + 200_000, 16))

    relief.join()
    assert not any(rule.provisional for rule in rules)
