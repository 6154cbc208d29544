"""The data folder as a queue: outages, restarts, refusals and retention."""

import os
import signal
import socket
import time
from pathlib import Path

import pytest

from support.processes import wait_until

QUICK = ("-w", "50ms", "--upload-jitter", "0")


def names(paths):
    return {path.stem for path in paths}


def arrived(server):
    return {request.window for request in server.accepted}


def test_every_window_arrives_through_an_outage_and_a_kill(cprof, serve, spinner):
    shaky, steady, newcomer = serve(), serve(), serve()
    call = ("-p", spinner, *QUICK, "--upload", shaky.url, "--upload", steady.url)
    first = cprof.start(*call)
    wait_until(lambda: len(shaky.accepted) >= 2, "uploads work")
    shaky.answer = lambda _: 503
    wait_until(lambda: len(steady.accepted) >= len(shaky.accepted) + 5, "the other one goes on")
    first.stop(signal.SIGKILL, status=-signal.SIGKILL)
    old = names(cprof.windows())

    second = cprof.start(*call, "--upload", newcomer.url)
    wait_until(lambda: "will try again" in second.stderr, "the outage outlasts the restart")
    shaky.answer = lambda _: 200
    second.stop()

    stored = names(cprof.windows())
    assert [request.window for request in shaky.accepted] == sorted(stored)
    assert arrived(steady) == stored and arrived(newcomer) == stored - old
    total = cprof.stacks(*cprof.windows()).total
    assert sum(request.profile().total() for request in shaky.accepted) == total
    assert not list(cprof.data.glob("*.json.gz"))


def test_a_run_without_the_destination_is_not_sent_to_it(cprof, serve):
    server = serve()
    cprof.run("--upload", server.url, "--", "true")
    before = names(cprof.windows())
    cprof.run("--", "true")
    private = names(cprof.windows()) - before

    cprof.run("--upload", server.url, "--", "true")

    assert arrived(server) == names(cprof.windows()) - private


def test_a_refusal_is_told_once_and_blocks_nothing(cprof, serve, spinner):
    server = serve(lambda _: (413, b"too\nlarge", {}) if len(server.requests) < 3 else 200)
    run = cprof.start("-p", spinner, *QUICK, "--upload", server.url)

    wait_until(lambda: server.accepted, "a later window arrives")
    run.stop(status=1)

    assert run.stderr.count("HTTP 413: too large") == 1 and "3 refused" in run.stderr
    assert [request.window for request in server.requests] == sorted(names(cprof.windows()))


def test_retry_after_is_obeyed_even_at_exit(cprof, serve):
    server = serve(lambda _: 200 if server.requests else (429, b"", {"Retry-After": "1"}))

    cprof.run("--upload", server.url, "--", "true")

    first, second = server.requests[:2]
    assert second.time - first.time >= 1
    assert (second.window, second.body) == (first.window, first.body)


def test_a_window_that_breaks_the_server_is_overtaken_and_given_up(cprof, serve, spinner):
    server = serve(lambda request: 500 if request.window.endswith("-000000") else 200)
    run = cprof.start("-p", spinner, "--upload", server.url)

    # Each flush also ends the wait between tries.
    wait_until(lambda: cprof.run("ctl", "flush") and "refused" in run.stderr, "it is given up")
    run.stop(status=1)

    assert arrived(server) == names(cprof.windows()[1:])


def test_the_first_try_waits_for_its_jitter_but_not_past_the_exit(cprof, serve, spinner):
    server = serve()
    run = cprof.start("-p", spinner, "-w", "10ms", "--upload", server.url, "--upload-jitter", "1h")

    wait_until(lambda: len(cprof.windows()) >= 3, "windows close")
    assert not server.requests
    run.stop()

    assert arrived(server) == names(cprof.windows())


def test_a_server_that_hangs_stops_nothing_and_losses_are_counted(cprof, serve, spinner):
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        run = cprof.start("-p", spinner, *QUICK, "--upload", url, "--retain-size", "16K")

        wait_until(lambda: "will not get" in run.stderr, "a window is lost")
        assert '"lost": 0' not in cprof.run("ctl", "status", "--json").stdout
        assert cprof.stacks().total > 0


def fake_window(cprof, day, ending=".cprof", size=100_000, age_days=0):
    cprof.data.mkdir(exist_ok=True)
    path = cprof.data / f"202001{day:02}T000000.000Z-0badcafe-{day:06}{ending}"
    path.write_bytes(b"x" * size)
    os.utime(path, (time.time() - age_days * 86400,) * 2)
    return path


def test_size_removes_the_oldest_and_only_its_own(cprof):
    old = [
        fake_window(cprof, day, ending) for day in (1, 2, 3) for ending in (".cprof", ".json.gz")
    ]
    foreign = [fake_window(cprof, 1, ".cprof.bak"), cprof.data / "notes.cprof"]
    foreign[1].write_text("mine")
    link = cprof.data / old[0].name.replace("0badcafe", "00000000")
    link.symlink_to(foreign[1])

    cprof.run("--retain-size", "350K", "--", "true")

    assert [path.exists() for path in old] == [False] * 4 + [True] * 2
    assert all(path.exists() for path in [*foreign, link])


def test_the_default_age_is_a_week(cprof):
    stale, fresh = fake_window(cprof, 1, age_days=7.1), fake_window(cprof, 2, age_days=6.8)

    cprof.run("--retain-time", "0", "--", "true")
    assert stale.exists()
    cprof.run("--", "true")

    assert not stale.exists() and fresh.exists()


def test_windows_that_one_output_file_needs_are_kept(cprof, spinner):
    old = fake_window(cprof, 1)

    run = cprof.run(
        "-p", spinner, "-w", "50ms", "-d", "0.3s", "--retain-size", "1", "-o", "a.folded"
    )

    assert not old.exists() and len(cprof.windows()) >= 6
    assert run.stderr.count("is needed for -o") == 1


def test_a_full_disk_is_survived(cprof, spinner):
    cprof.data.mkdir()
    script = 'mount -t tmpfs -o size=256k none cprof.data && exec "$@"'
    small_disk = ("unshare", "--mount", "sh", "-c", script, "sh")
    run = cprof.start("-p", spinner, "-w", "20ms", "--retain-free", "64K", under=small_disk)
    disk = Path(f"/proc/{run.process.pid}/cwd/cprof.data")

    wait_until(lambda: any(disk.glob("*-000040.cprof")), "more was written than fits")
    assert "cannot write" not in run.stderr and os.statvfs(disk).f_bavail > 8

    def take_all_room():
        for window in disk.glob("2*"):
            window.unlink(missing_ok=True)
        with pytest.raises(OSError, match="No space"), open(disk / "filler", "ab") as filler:
            filler.write(b"x" * 300_000)
        return "No space left" in run.stderr

    wait_until(take_all_room, "a window cannot be written")
    (disk / "filler").unlink()
    wait_until(lambda: "writing works again" in run.stderr, "it recovers")

    assert "could not be written" in run.stop(status=1).stderr
