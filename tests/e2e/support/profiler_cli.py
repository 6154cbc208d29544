"""Loads a profile in the Firefox Profiler's own command-line client."""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, Self

from .host import need

# It only replaces Mozilla's address: symbolication is off, and nothing listens there.
NO_SYMBOL_SERVER = "http://127.0.0.1:4243"
PATIENCE_SECONDS = 60


class ProfilerCli:
    """with ProfilerCli(path) as cli: cli.query("thread", "list")"""

    def __init__(self, path: Path | str) -> None:
        self._program = need("profiler-cli")
        self._path = str(path)
        # The folder holds a socket, so its path must be short.
        self._sessions = tempfile.TemporaryDirectory(prefix="pq", dir="/tmp")

    def _run(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        settings = {
            "PROFILER_CLI_SESSION_DIR": self._sessions.name,
            "PROFILER_CLI_NO_SYMBOLICATE": "1",
        }
        return subprocess.run(
            [self._program, *arguments],
            env=os.environ | settings,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
            check=False,
        )

    def _load(self) -> None:
        result = self._run("load", self._path, "--session=t", "--symbol-server", NO_SYMBOL_SERVER)
        # On a busy machine it gives up after 500 ms, while its daemon goes on starting.
        is_slow = "500ms" in result.stderr.replace(" ", "")
        deadline = time.monotonic() + PATIENCE_SECONDS
        while result.returncode and is_slow and time.monotonic() < deadline:
            time.sleep(0.2)
            result = self._run("profile", "meta", "--session=t")
        assert result.returncode == 0, result.stderr

    def __enter__(self) -> Self:
        try:
            self._load()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._run("stop", "t")
        self._sessions.cleanup()

    def query(self, *arguments: str) -> Any:
        result = self._run(*arguments, "--json", "--session=t")
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    def tree(self, thread: int, *options: str) -> Any:
        """The root of a thread's call tree, by the thread's index in the file."""
        arguments = ("samples-top-down", f"--thread=t-{thread}", "--include-idle", *options)
        return self.query("thread", *arguments)["regularCallTree"]

    def total(self) -> float:
        """The weight of all samples of all threads, waits included."""
        count = len(self.query("thread", "list")["threads"])
        trees = (self.tree(thread) for thread in range(count))
        return float(sum(tree["totalSamples"] for tree in trees if tree))
