"""Steering a running recorder, watching it, and keeping it within its budget."""

import json
import re
import signal
import stat

import pytest
from prometheus_client.parser import text_string_to_metric_families

from support.processes import cpu_seconds, wait_for_cpu, wait_until
from support.profile_json import load
from support.sampling import agrees
from support.servers import answers, get


def status(cprof, *options):
    return json.loads(cprof.run("ctl", "status", "--json", *options).stdout)


def flush(cprof):
    return cprof.stacks(cprof.run("ctl", "flush").stdout.strip())


def test_status_and_stop_through_a_private_socket(cprof, spinner):
    data = cprof.folder / ("long" * 40)
    run = cprof.start("-p", spinner, "--data", data, "-o", "out.folded")
    wait_until(lambda: status(cprof, "--data", data)["samples"] > 50, "samples are counted")

    now = status(cprof, "--data", data)
    assert (now["state"], now["pid"], now["rate"]) == ("recording", run.process.pid, 997)
    assert now["memory_bytes"]["agent"] > 0 and now["memory_bytes"]["bpf"] > 0
    assert "recording; 997 Hz" in cprof.run("ctl", "status", "--data", data).stdout
    assert stat.S_IMODE((data / ".control").stat().st_mode) == 0o600

    cprof.run("ctl", "stop", "--data", data)
    assert (cprof.folder / "out.folded").stat().st_size and not (data / ".control").exists()
    run.wait()
    assert "no cprof is recording" in cprof.refusal("ctl", "status", "--data", data, status=1)


@pytest.mark.parametrize(
    ("words", "said"),
    [("", "say one of"), ("pasue", "'pause'"), ("set", "--frequency"), ("set --features x", "'x'")],
)
def test_a_wrong_call_is_explained(cprof, words, said):
    assert said in cprof.refusal("ctl", *words.split(), status=2)


def test_pauses_take_no_samples_and_show_in_the_profile(cprof, spinner):
    run = cprof.start("-p", spinner, "--start-paused", "-w", "24h", "-o", "out.json")
    wait_for_cpu(spinner, 0.05)
    assert flush(cprof).total == 0

    for resume, pause in (("resume", "pause-sampling"), ("resume-sampling", "pause")):
        cprof.run("ctl", resume)
        wait_for_cpu(spinner, 0.05)
        cprof.run("ctl", pause)
        assert flush(cprof).total > 20
        wait_for_cpu(spinner, 0.05)
        assert flush(cprof).total == 0 and "paused" in status(cprof)["state"]
    run.stop()

    text = (cprof.folder / "out.json").read_text()
    assert load(cprof.folder / "out.json").total() > 40
    assert '"paused"' in text and '"sampling paused"' in text


@pytest.mark.vm
def test_set_changes_rate_and_features_without_a_restart(cprof, spinner):
    cprof.start("-p", spinner, "-F", 50, "-w", "24h")

    cprof.run("ctl", "set", "-F", "2k", "--features=-lines,-kernel", env={"CPROF_FREQUENCY": "9"})
    flush(cprof)
    before = cpu_seconds(spinner)
    wait_for_cpu(spinner, 0.3)
    used = cpu_seconds(spinner) - before
    stacks = flush(cprof)

    assert stacks.total > 0.7 * 2000 * used and not stacks.where(lambda stack: stack.kernel).total
    configuration = status(cprof)["configuration"]
    assert configuration["frequency"] == 2000 and "lines" not in configuration["features"]


def test_a_ring_writes_only_its_latest_span_and_only_when_asked(cprof, spinner):
    run = cprof.start("-p", spinner, "--ring", "200ms")
    wait_for_cpu(spinner, 0.8)
    assert not cprof.windows()

    run.process.send_signal(signal.SIGUSR1)
    wait_until(cprof.windows, "the ring is written")
    run.stop()

    first, _ = cprof.windows()
    assert 0 < cprof.stacks(first).total <= 250
    assert cprof.stacks(first).through("main", "three_parts", "leaf").total


def test_metrics_and_health_and_nothing_else(cprof, serve, spinner):
    server = serve()
    run = cprof.start(
        "-p", spinner, "-w", "50ms", "--listen", "0", "--upload", f"{server.url}/hidden"
    )
    url = re.search(r"(http://127.0.0.1:\d+)/metrics", run.stderr)[1]
    wait_until(lambda: len(server.accepted) >= 3, "uploads")

    text = get(f"{url}/metrics").decode()

    values = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert values["cprof_upload_sent_total", server.url] >= 2
    assert values[("cprof_samples_total",)] > 0 and values["cprof_memory_bytes", "agent"] > 0
    assert not any(word in text for word in ("split", "leaf", "hidden"))
    assert get(f"{url}/healthz") == b"ok\n"
    assert not answers(f"{url}/") and not answers(f"{url}/{cprof.windows()[0].name}")


def test_max_cpu_lowers_the_rate_and_keeps_the_total(cprof, workload):
    run = cprof.run("-F", 2000, "--max-cpu", "0.0001%", "--", workload("split.c"), 2)

    assert "sampling at 500 Hz" in run.stderr
    assert agrees(cprof.stacks().total / 4, float(run.stdout), hertz=500)


def test_max_memory_refuses_too_little(cprof, spinner):
    assert "needs more than" in cprof.refusal("-p", spinner, "--max-memory", "1M", status=2)


def test_max_memory_sheds_caches_and_then_lines(cprof, spinner):
    refusal = cprof.refusal("-p", spinner, "--max-memory", "1M", status=2)
    least = float(re.search(r"([\d.]+) MiB", refusal)[1])
    run = cprof.start("-p", spinner, "-w", "100ms", "--max-memory", f"{least + 0.2}M")

    wait_until(lambda: "turning off lines" in run.stderr, "detail is shed")

    assert run.stderr.index("emptying its caches") < run.stderr.index("turning off")
    wait_for_cpu(spinner, 0.1)
    run.stop()
    assert (
        cprof.stacks(*cprof.windows()[-2:]).through("main").share(lambda s: "leaf" in s.frames)
        > 0.9
    )


def test_threads_are_chosen_as_in_gecko(cprof, spinner):
    def total(threads):
        return cprof.record("-p", spinner, "-d", "100ms", "--threads", threads).total

    assert total("other,PLI") and total("*") and total(f"pid:{spinner}")
    assert not total("other,pid:1")


def test_markers_go_on_while_only_sampling_is_paused(cprof, spawn, workload):
    program = spawn(workload("ticker.c"))
    cprof.start("-p", program.pid, "-w", "24h")

    def recorded_during(verb):
        cprof.run("ctl", verb)
        flush(cprof)
        wait_for_cpu(program.pid, 0.05)
        window = cprof.folder / cprof.run("ctl", "flush").stdout.strip()
        profile = load(window.with_suffix(".json.gz"))
        return profile.total(), sum(marker.name == "tick" for marker in profile.markers) > 0

    assert recorded_during("pause-sampling") == (0, True)
    assert recorded_during("pause") == (0, False)
