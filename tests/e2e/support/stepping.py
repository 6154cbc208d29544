"""Runs an x86-64 program one instruction at a time, and watches its calls to know its callers."""

import ctypes
import os
import signal
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

TRACE_ME, SINGLE_STEP, GET_REGISTERS = 0, 9, 12
REGISTERS = (
    *("r15", "r14", "r13", "r12", "rbp", "rbx", "r11", "r10", "r9", "r8", "rax", "rcx", "rdx"),
    *("rsi", "rdi", "orig_rax", "rip", "cs", "flags", "rsp"),
)
PC, SP = REGISTERS.index("rip"), REGISTERS.index("rsp")
LONGEST_CALL = 15

ptrace = ctypes.CDLL(None).ptrace
ptrace.argtypes = [ctypes.c_long] * 4


@dataclass
class Stop:
    path: str
    offset: int
    registers: dict[str, int]
    caller: dict[str, int] | None  # its registers once the call has returned
    memory: int

    def word(self, address: int) -> int:
        return int.from_bytes(os.pread(self.memory, 8, address), "little")


def locate(pid: int, address: int) -> tuple[str, int]:
    for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
        span, _, offset, *_, path = line.split()
        start, end = (int(part, 16) for part in span.split("-"))
        if start <= address < end:
            return path, address - start + int(offset, 16)
    raise LookupError(address)


def stops(program: Path) -> Iterator[Stop]:
    """One for the first time at each instruction. A signal handler's caller is the trampoline."""
    process = subprocess.Popen(
        [program], env={"LANG": "C"}, preexec_fn=lambda: ptrace(TRACE_ME, 0, 0, 0)
    )
    os.waitpid(process.pid, 0)
    buffer = (ctypes.c_uint64 * 27)()
    callers: list[dict[str, int]] = []
    seen = set()
    pages: dict[int, tuple[str, int]] = {}
    last_pc = last_sp = pending = 0
    with open(f"/proc/{process.pid}/mem", "rb", buffering=0) as memory:
        try:
            while True:
                ptrace(GET_REGISTERS, process.pid, 0, ctypes.addressof(buffer))
                pc, sp = buffer[PC], buffer[SP]
                if pending or (sp == last_sp - 8 and not 0 < pc - last_pc <= 2):
                    top = int.from_bytes(os.pread(memory.fileno(), 8, sp), "little")
                    if pending or 0 < top - last_pc <= LONGEST_CALL:
                        now = dict(zip(REGISTERS, buffer, strict=False))
                        callers.append({**now, "rip": top, "rsp": sp + 8})
                while callers and sp >= callers[-1]["rsp"]:
                    callers.pop()
                if pc not in seen:
                    seen.add(pc)
                    if pc >> 12 not in pages:
                        pages[pc >> 12] = locate(process.pid, pc & ~0xFFF)
                    path, page = pages[pc >> 12]
                    now = dict(zip(REGISTERS, buffer, strict=False))
                    caller = callers[-1] if callers else None
                    yield Stop(path, page + (pc & 0xFFF), now, caller, memory.fileno())
                last_pc, last_sp, pending = pc, sp, 0
                while True:
                    ptrace(SINGLE_STEP, process.pid, 0, pending)
                    status = os.waitpid(process.pid, 0)[1]
                    if not os.WIFSTOPPED(status):
                        return
                    if os.WSTOPSIG(status) == signal.SIGTRAP:
                        break
                    pending = os.WSTOPSIG(status)
        finally:
            process.kill()
            process.wait()
