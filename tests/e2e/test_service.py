"""packaging/cprof.service under a real systemd, which `make test-vm` starts for this file."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.host import CPROF, ROOT
from support.processes import wait_for_cpu, wait_until

DATA = "/var/lib/cprof"


@pytest.mark.systemd
def test_the_unit_records_other_users_and_uploads_at_its_stop(cprof, serve, spawn, workload):
    server = serve()
    shutil.copy(CPROF, "/usr/local/bin")
    shutil.copy(ROOT / "packaging/cprof.service", "/run/units")
    Path("/run/units/cprof.service.d").mkdir()
    Path("/run/units/cprof.service.d/log.conf").write_text(
        "[Service]\nStandardOutput=file:/run/log"
    )
    settings = (ROOT / "packaging/cprof.env").read_text().replace("#CPROF_TAG", "CPROF_TAG")
    settings = settings.replace("#role", "role") + f"CPROF_UPLOAD={server.url}\nCPROF_MAX_CPU=0\n"
    Path("/etc/default/cprof").write_text(settings)
    hidden = Path(tempfile.mkdtemp(dir="/tmp"))  # from the unit, which has a /tmp of its own
    hidden.chmod(0o755)
    target = spawn(shutil.copy(workload("split.c"), hidden), 600, user=1000)

    subprocess.run(["systemctl", "start", "cprof"], check=True)
    wait_until(lambda: "cprof: " in Path("/run/log").read_text(), "it says something")
    assert "recording all" in Path("/run/log").read_text()
    wait_for_cpu(target.pid, 1)
    assert json.loads(cprof.run("ctl", "status", "--json", "--data", DATA).stdout)["samples"]
    subprocess.run(["systemctl", "stop", "cprof"], check=True)

    assert subprocess.run(["systemctl", "is-failed", "--quiet", "cprof"]).returncode
    stacks = cprof.stacks(DATA, "--tag", "role=web")
    assert stacks.of("split").share(lambda stack: stack.has("main")) > 0.9
    assert any("do_syscall_64_[k]" in stack.kernel for stack in stacks.weights)
    assert sum(request.profile().total() for request in server.accepted) == stacks.total
    # An emulated processor can be too slow for the buffers.
    log = Path("/run/log").read_text().splitlines()
    assert not [line for line in log if "warning" in line and "full buffer" not in line]
