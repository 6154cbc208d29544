"""The chart on a real node. The tests run in order, and each goes on from the last."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from cluster import BED, NODE, eventually, kubectl, run

from support.host import ROOT
from support.profile_json import load
from support.servers import get

SINK = Path("/var/lib/sink")
DATA = Path("/var/lib/cprof-default-cprof")
WAIT = "--timeout=4m"
PARANOIA = Path("/proc/sys/kernel/perf_event_paranoid")
# An emulated processor spends on one sample what a real one does on a hundred.
PACE = {"window": "10s", "frequency": 19} if BED == "vm" else {"window": "2s"}


def template(image, *args, metadata=None, **spec):
    container = {"name": "main", "image": f"localhost/{image}:test", "args": list(args)}
    container |= {"imagePullPolicy": "Never", **spec.pop("container", {})}
    spec = {"containers": [container], "terminationGracePeriodSeconds": 1, **spec}
    return {"metadata": metadata or {}, "spec": spec}


def busy(image, *args, **options):
    limits = {"resources": {"limits": {"cpu": "200m"}}, "securityContext": {"runAsUser": 1000}}
    return template(image, *args, container=limits, **options)


def create(version, kind, name, namespace, **rest):
    metadata = {"name": name, "namespace": namespace, **rest.pop("metadata", {})}
    body = {"apiVersion": version, "kind": kind, "metadata": metadata, **rest}
    kubectl("create", "--validate=false", "-f", "-", stdin=body)


def install(sink, **values):
    upload = {"url": sink, "secret": {"name": "sink", "token": "token"}}
    values = {**PACE, "maxCpu": 0, "uploads": [upload], **values}
    command = ("helm", "upgrade", "--install", "cprof", ROOT / "helm/cprof", "-f", "-")
    notes = run(*command, "--disable-openapi-validation", stdin=values)

    def is_rolled_out():
        restarts = kubectl("get", "pods", "-o", "jsonpath={..restartCount}").split()
        assert set(restarts) <= {"0"}
        return "successfully" in kubectl("rollout", "status", "ds/cprof", "--watch=false")

    eventually(is_rolled_out, "cprof is ready")
    return notes


def agent():
    return json.loads(kubectl("get", "pods", "-l", "app.kubernetes.io/name=cprof", "-o", "json"))[
        "items"
    ][0]


@pytest.fixture(scope="module")
def sink():
    for namespace in ("shop", "batch"):
        kubectl("create", "namespace", namespace)
    kubectl("create", "secret", "generic", "sink", "--from-literal=token=sink-token")
    for namespace in ("default", "shop", "batch"):
        kubectl("wait", "--for=create", "-n", namespace, "serviceaccount/default", WAIT)
    volume = {"name": "out", "hostPath": {"path": str(SINK), "type": "DirectoryOrCreate"}}
    mounts = {"volumeMounts": [{"name": "out", "mountPath": "/out"}]}
    create(
        "v1",
        "Pod",
        "sink",
        "default",
        **template("sink", "/out", volumes=[volume], container=mounts),
    )
    kubectl("wait", "--for=condition=Ready", "pod/sink", WAIT)
    return f"http://{kubectl('get', 'pod/sink', '-o', 'jsonpath={.status.podIP}')}:8080"


@pytest.fixture(scope="module")
def notes(sink):
    assert BED != "vm" or PARANOIA.read_text() == "3\n"
    notes = install(sink, podLabelsAsTags=["app"])
    labels = {"labels": {"app": "web"}}
    web = {
        "selector": {"matchLabels": labels["labels"]},
        "template": busy("split", "9999", metadata=labels),
    }
    create("apps/v1", "Deployment", "web", "shop", spec=web)
    create("v1", "Pod", "single", "batch", **busy("brief", "9999"))
    shy = {"annotations": {"cprof/profile": "false"}}
    create("v1", "Pod", "shy", "shop", **busy("brief", "9999", metadata=shy))
    job = template("brief", "1", restartPolicy="Never")
    create("batch/v1", "Job", "nightly", "batch", spec={"template": job})
    kubectl("wait", "--for=condition=Complete", "-n", "batch", "job/nightly", WAIT)
    kubectl("wait", "--for=condition=Ready", "-n", "shop", "pods", "--all", WAIT)
    return notes


class Uploads:
    """What reached the sink, as each process's tags and stacks."""

    def __init__(self, skipped=()):
        self.seen = set(skipped)
        self.samples = []

    def where(self, **wanted):
        for path in set(SINK.glob("2*")) - self.seen:
            self.seen.add(path)
            profile = load(path)
            tags = profile.process_tags()
            self.samples += [(tags.get((s.pid, s.process), {}), s) for s in profile.samples]
        return [sample for tags, sample in self.samples if wanted.items() <= tags.items()]

    def assert_whole(self, chain, least=20, **wanted):
        eventually(lambda: len(self.where(**wanted)) >= least, f"samples of {wanted} arrive")
        own = [sample for sample in self.where(**wanted) if sample.process == "app"]
        whole = [s for s in own if s.stack[0] == "_start" and chain <= set(s.stack)]
        assert sum(s.weight for s in whole) > 0.8 * sum(s.weight for s in own) > 0, own[:5]


def test_uploads_have_whole_stacks_under_the_right_pods(notes):
    uploads = Uploads()
    web = kubectl(
        "get", "pods", "-n", "shop", "-l", "app=web", "-o", "jsonpath={..metadata.name}"
    ).split()[0]
    named = {"container": "main", "node": NODE}

    uploads.assert_whole(
        {"main", "leaf"},
        pod=web,
        namespace="shop",
        service_name="web",
        label_app="web",
        image="localhost/split:test",
        **named,
    )
    uploads.assert_whole({"main", "brief_work"}, pod="single", namespace="batch", **named)
    uploads.assert_whole({"main", "brief_work"}, least=10, workload="nightly", namespace="batch")

    kubelet = [sample for sample in uploads.where() if sample.process == "kubelet"]
    assert any("runtime.goexit" in sample.stack[0] for sample in kubelet)
    assert any("do_syscall_64" in sample.stack for sample in uploads.where())


def test_an_opted_out_pod_is_absent(notes):
    container = kubectl("get", "-n", "shop", "pod/shy", "-o", "jsonpath={..containerID}").split(
        "//"
    )[-1]
    uploads = Uploads()
    earlier = len(uploads.where(pod="single"))

    eventually(lambda: len(uploads.where(pod="single")) > earlier + 20, "its twin is sampled")

    assert not uploads.where(pod="shy") and not uploads.where(container_id=container)
    metrics = get(f"http://{agent()['status']['podIP']}:9464/metrics").decode()
    assert re.search(r'kind="skipped_cgroups"} [1-9]', metrics)


def test_it_stays_within_its_memory_request(notes):
    pod = agent()
    container = pod["status"]["containerStatuses"][0]["containerID"].split("//")[1]
    name = "memory.peak" if BED == "vm" else "memory.max_usage_in_bytes"
    [file] = Path("/sys/fs/cgroup").glob(f"**/*{container}*/{name}")
    peak = int(file.read_text()) / 2**20
    request = pod["spec"]["containers"][0]["resources"]["requests"]["memory"]

    print(f"The pod's peak, with kernel memory and page cache: {peak:.1f} MiB")
    assert peak < int(request.removesuffix("Mi"))


def test_the_notes_get_a_profile_out(notes, tmp_path):
    for command in re.findall(r"kubectl .* exec .*", notes):
        output = subprocess.check_output(command, shell=True, cwd=tmp_path)

    assert b"recording" in output
    assert load(tmp_path / "node.json.gz").total(lambda sample: "three_parts" in sample.stack)


def test_deleting_the_pod_loses_no_window(notes):
    pod = agent()
    assert pod["status"]["containerStatuses"][0]["restartCount"] == 0
    [run_id] = {path.name.split("-")[1] for path in DATA.glob("*.cprof")}
    before = len(list(DATA.glob("*.cprof")))

    kubectl("delete", "pod", pod["metadata"]["name"], WAIT)

    stored = sorted(path.stem for path in DATA.glob(f"*-{run_id}-*.cprof"))
    assert [int(name[-6:]) for name in stored] == list(range(len(stored))) and len(stored) > before
    eventually(
        lambda: set(stored) < {path.name for path in SINK.glob("2*")}, "all arrive, and more"
    )


def test_the_smaller_set_without_the_api(sink, notes):
    if BED == "vm":
        PARANOIA.write_text("2")
    elif int(PARANOIA.read_text()) > 2:
        pytest.skip("this host's perf_event_paranoid is too high, and not the test's to change")
    choice = {"namespaces": ["batch"]}
    install(sink, capabilities="perfmon", kubernetesApi=False, mountPodLogs=True, select=choice)
    uploads = Uploads(skipped=SINK.glob("2*"))

    uploads.assert_whole(
        {"main", "brief_work"}, pod="single", container="main", service_name="main"
    )

    assert uploads.where() == uploads.where(namespace="batch")
