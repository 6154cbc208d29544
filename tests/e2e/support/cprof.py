"""Drives build/cprof from outside, as a user does."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support.host import CPROF
from support.processes import PATIENCE, running, wait_until
from support.stacks import Stacks

STARTED = "recording"


def environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    """Ours, less what would change cprof's behaviour."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("CPROF_", "SUDO_"))}
    return {**kept, **(extra or {})}


@dataclass
class Run:
    """One call of cprof, which may still be going on."""

    process: "subprocess.Popen[str]"
    logs: Path

    @property
    def stdout(self) -> str:
        return (self.logs / "stdout").read_text()

    @property
    def stderr(self) -> str:
        return (self.logs / "stderr").read_text()

    def wait(self, status: int | None = 0) -> "Run":
        """Waits for the end, and for this exit status unless it is None."""
        actual = self.process.wait(PATIENCE)
        assert status in (None, actual), f"exit status {actual}, not {status}:\n{self.stderr}"
        return self

    def stop(self, how: signal.Signals = signal.SIGINT, status: int | None = 0) -> "Run":
        self.process.send_signal(how)
        return self.wait(status)


class Cprof(ExitStack):
    """Runs cprof in one folder, and ends whatever is left of it on leaving."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder = folder
        self.data = folder / "cprof.data"

    def launch(
        self,
        *args: object,
        under: Sequence[object] = (),
        env: Mapping[str, str] | None = None,
        **options: Any,
    ) -> Run:
        """`under` is a command that runs cprof, such as PID_NAMESPACE. Options are Popen's."""
        logs = Path(self.enter_context(tempfile.TemporaryDirectory()))
        with open(logs / "stdout", "w") as stdout, open(logs / "stderr", "w") as stderr:
            options = {"cwd": self.folder, "stdout": stdout, "stderr": stderr, **options}
            process = running(*under, CPROF, *args, env=environment(env), **options)
            return Run(self.enter_context(process), logs)

    def run(self, *args: object, status: int | None = 0, **options: Any) -> Run:
        return self.launch(*args, **options).wait(status)

    def start(self, *args: object, **options: Any) -> Run:
        """Returns once cprof says that it is recording."""
        run = self.launch(*args, **options)
        wait_until(
            lambda: run.process.poll() is not None or STARTED in run.stderr.lower(),
            "cprof is recording",
        )
        assert run.process.returncode in (None, 0), run.stderr
        return run

    def refusal(self, *args: object, status: int, **options: Any) -> str:
        """The one line with which cprof refuses, having recorded nothing."""
        before = self.windows()
        run = self.run(*args, status=status, **options)
        assert run.stdout == "", run.stdout
        assert run.stderr.startswith("cprof: ") and run.stderr.count("\n") == 1, run.stderr
        assert self.windows() == before
        return run.stderr

    def windows(self) -> list[Path]:
        return sorted(self.data.glob("*.cprof"))

    def stacks(self, *args: object) -> Stacks:
        """What `cprof export` finds: by default, the latest run."""
        return Stacks.parse(self.run("export", *args, "-o", "-", "--format", "folded").stdout)

    def record(self, *args: object, **options: Any) -> Stacks:
        self.run(*args, **options)
        return self.stacks()
