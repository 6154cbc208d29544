"""usage: shapes.py split|churn SECONDS. A line that a test looks for ends in a word of its own."""

import ctypes
import sys
import threading
import time
from collections.abc import Callable


def leaf(rounds: int) -> None:
    while rounds := rounds - 1:  # hot
        pass


class Größe:
    def three_parts(self) -> None:
        leaf(30000)  # call


def one_part() -> None:
    leaf(10000)


def compare(left: int, right: int) -> int:
    leaf(3000)
    return 0


def through_c() -> None:
    callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(compare)
    ctypes.CDLL(None).qsort(ctypes.create_string_buffer(8), 8, 1, callback)


def split() -> None:
    Größe().three_parts()
    one_part()


def keep(*steps: Callable[[], None]) -> None:
    while time.process_time() < float(sys.argv[2]):
        for step in steps:
            step()


def define(name: str) -> None:
    """The function is freed at once, and the next one gets its addresses."""
    names: dict[str, Callable[[], None]] = {}
    source = f"def made_{name}():\n for _ in range(20000): pass"
    exec(compile(source, name, "exec"), {}, names)
    names.pop(f"made_{name}")()


def for_a() -> None:
    define("a")


def for_b() -> None:
    define("b")


if sys.argv[1] == "churn":
    keep(for_a, for_b)
else:
    threading.Thread(target=keep, args=[through_c]).start()
    keep(split)
