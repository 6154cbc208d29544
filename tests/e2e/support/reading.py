"""Made-up histories, the page's server, and a real browser."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from support.cprof import Cprof, Run
from support.host import BUILD, Missing, need
from support.processes import wait_until

# Nothing but loopback can be reached, and Chromium tries nothing by itself.
CHROMIUM_FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--window-size=1400,900",
)


def simulate(*args: object) -> None:
    """See tests/view/simulate.c."""
    program = BUILD / "simulate"
    if not program.exists():
        raise Missing(f"{program}, which make builds by that name")
    subprocess.run([program, *map(str, args)], check=True)


def serve(cprof: Cprof, *args: object, **options: Any) -> tuple[Run, str]:
    """Starts `cprof view`, and returns the address that it prints."""
    run = cprof.launch("view", *args, **options)
    wait_until(lambda: "serving" in run.stderr or run.process.poll() is not None, "it serves")
    assert run.process.poll() is None, run.stderr
    return run, run.stdout.strip()


@contextmanager
def chromium(folder: Path) -> Iterator[Any]:
    try:
        from selenium import webdriver  # noqa: PLC0415
        from selenium.webdriver.chrome.service import Service  # noqa: PLC0415
    except ImportError as error:
        raise Missing("python3-selenium") from error
    options: Any = webdriver.ChromeOptions()
    options.binary_location = need("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    for flag in (*CHROMIUM_FLAGS, f"--user-data-dir={folder}", *as_root):
        options.add_argument(flag)
    service = Service(need("chromedriver"), env={**os.environ, "TZ": "UTC"})
    with webdriver.Chrome(service=service, options=options) as driver:
        yield driver
