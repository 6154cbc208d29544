"""Real processes in cgroups named as runtimes name them, with a node's files and a mock API."""

import json
import secrets
import shutil
import uuid
from contextlib import ExitStack
from dataclasses import dataclass

import pytest

from support.cgroups import cgroup, inside, own_cgroup
from support.kube_api import NODE, KubeApi
from support.processes import running, wait_for_cpu, wait_until
from support.protobuf import Pprof
from support.servers import pyroscope_series


@dataclass
class Pod:
    name: str
    namespace: str = "shop"

    def __post_init__(self):
        self.uid, self.id = str(uuid.uuid4()), secrets.token_hex(32)
        self.cgroup = f"kubepods-pod{self.uid.replace('-', '_')}.slice/crio-{self.id}.scope"

    def object(self, **metadata):
        owner = {"kind": "ReplicaSet", "name": f"{self.name}-abc", "controller": True}
        container = {"name": "app", "image": "shop/app:1", "env": [{"value": "s3cret"}]}
        return {
            "metadata": {
                "uid": self.uid,
                "name": f"{self.name}-abc-x",
                "namespace": self.namespace,
                "ownerReferences": [owner],
                "labels": {"pod-template-hash": "abc", "app": self.name, "other": "x"},
                **metadata,
            },
            "spec": {"containers": [container]},
            "status": {"containerStatuses": [{"name": "app", "containerID": f"cri-o://{self.id}"}]},
        }


class Node(ExitStack):
    """A cgroup that stands for a node."""

    def __init__(self, cprof, program, version):
        super().__init__()
        self.cprof, self.program, self.pids = cprof, program, []
        self.root = self.enter_context(cgroup(own_cgroup(version)))

    def run(self, name, path):
        """Starts a busy process of that name in the cgroup."""
        group = self.root
        for part in path.split("/"):
            group /= part
            if not group.exists():
                group.mkdir()
                self.callback(group.rmdir)
        program = shutil.copy(self.program, self.cprof.folder / name)
        self.pids.append(self.enter_context(running(*inside(group), program, 600)).pid)
        wait_until((group / "cgroup.procs").read_text, "it is in its cgroup")

    def record(self, *options):
        common = ("--cgroup", self.root, "-F", 499, "-w", "24h", "--host-root", self.cprof.folder)
        return self.cprof.start(*common, *options)

    def write(self, path, content=""):
        (self.cprof.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.cprof.folder / path).write_text(json.dumps(content))

    def labels(self):
        """By process name, in a window in which every process has run."""
        for pid in self.pids:
            wait_for_cpu(pid, 0.05)
        window = self.cprof.run("ctl", "flush").stdout.strip()
        stacks = self.cprof.stacks(window)
        found = {}
        for name in stacks.processes & {path.name for path in self.cprof.folder.iterdir()}:
            self.cprof.run("export", window, "--process", name, "-o", "labels.pb.gz")
            found[name] = Pprof((self.cprof.folder / "labels.pb.gz").read_bytes()).labels[0]
        return found


@pytest.fixture
def node(cprof, workload, request):
    with Node(cprof, workload("split.c"), getattr(request, "param", 2)) as node:
        yield node


@pytest.fixture
def api(cprof):
    with KubeApi(cprof.folder / "credentials") as api:
        yield api
        api.events.put(None)


def counts(cprof):
    return json.loads(cprof.run("ctl", "status", "--json").stdout)["identity"]


def names_from_files(node):
    pod, docker, podman = Pod("web"), secrets.token_hex(32), secrets.token_hex(32)
    node.write(f"var/log/containers/web-1_shop_side-car-{pod.id}.log")
    node.write(
        f"var/lib/docker/containers/{docker}/config.v2.json",
        {"Name": "/redis", "Config": {"Image": "redis:7"}},
    )
    node.write(
        "var/lib/containers/storage/overlay-containers/containers.json",
        [{"id": podman, "names": ["db"], "metadata": json.dumps({"image-name": "pg:16"})}],
    )
    node.run("in-pod", pod.cgroup)
    node.run("in-docker", f"docker/{docker}")
    node.run("in-podman", f"libpod-{podman}.scope/container")
    node.run("in-unit", "system.slice/nginx@a.service")
    node.run("elsewhere", "some/thing")
    node.record("--node", NODE)

    labels = node.labels()

    def has(process, **expected):
        assert {key: labels[process].get(key) for key in expected} == expected

    has("in-pod", pod="web-1", namespace="shop", container="side-car", container_id=pod.id)
    has("in-pod", node=NODE, host=NODE, service_name="side-car", unit=None)
    has("in-docker", container="redis", image="redis:7", container_id=docker, pod=None)
    has("in-podman", container="db", image="pg:16", service_name="db")
    has("in-unit", unit="nginx@a.service", service_name="nginx")
    has("elsewhere", pod=None)


@pytest.mark.vm
def test_names_come_from_the_nodes_files(node):
    names_from_files(node)


@pytest.mark.special
@pytest.mark.parametrize("node", [1], indirect=True)
def test_the_same_under_cgroup_v1(node):
    names_from_files(node)


def test_namespaces_are_chosen_without_the_api(node):
    pods = [Pod("a", "shop-eu"), Pod("b", "shop-test"), Pod("c", "other"), Pod("d", "shop-us")]
    for pod in pods:
        node.run(pod.name, pod.cgroup)
    for pod in pods[:3]:
        node.write(f"var/log/pods/{pod.namespace}_{pod.name}_{pod.uid}/x")
    node.run("host", "sshd.service")
    node.record("--pod-namespace", "Shop-*", "--exclude-pod-namespace", "shop-test")

    assert node.labels().keys() == {"a"}
    node.write(f"var/log/pods/shop-us_d_{pods[3].uid}/x")
    wait_until(lambda: node.labels().keys() == {"a", "d"}, "a pod is named late")


def test_the_api_adds_workload_image_and_labels_to_uploads(cprof, node, api, serve):
    web, shy, other, server = Pod("web"), Pod("shy"), Pod("other"), serve()
    api.put(web.object())
    api.put(shy.object(annotations={"cprof/profile": "False"}))
    api.put(other.object())
    for pod in (web, shy, other):
        node.run(f"{pod.name}-binary", pod.cgroup)
    choice = ("--pod-selector", "app in (web, shy)", "--pod-labels", "app")
    run = node.record(*api.options, *choice, "--upload", f"pyroscope+{server.url}")
    wait_until(lambda: counts(cprof)["pods"] == 3, "the pods are known")

    assert node.labels().keys() == {"web-binary"}
    assert counts(cprof)["skipped_cgroups"] == 2
    run.stop()

    [(labels, _)] = pyroscope_series(server.requests[0])
    expected = {"service_name": "web", "workload": "web", "pod": "web-abc-x", "namespace": "shop"}
    expected |= {"container": "app", "image": "shop/app:1", "label_app": "web", "node": NODE}
    assert expected.items() <= labels.items() and "label_other" not in labels
    cprof.run("export", "-o", "all.json")
    text = (cprof.folder / "all.json").read_text()
    assert "web-abc-x" in text and "shy" not in text and "s3cret" not in text


def test_a_new_token_an_expired_watch_and_an_outage_are_survived(cprof, node, api):
    old, new = Pod("old"), Pod("new")
    api.put(old.object())
    node.run("old", old.cgroup)
    run = node.record(*api.options)
    wait_until(node.labels, "the first pod is profiled")

    api.status = 503
    api.expire_watch()
    wait_until(lambda: "HTTP 503: not now" in run.stderr, "the outage is noticed")
    api.put(new.object())
    node.run("new", new.cgroup)
    assert node.labels().keys() == {"old"} and not counts(cprof)["api_connected"]

    api.rotate_token("second")
    api.status = 200
    wait_until(lambda: node.labels().keys() == {"old", "new"}, "the new pod is profiled")
    api.put(old.object(annotations={"cprof/profile": "false"}))
    wait_until(lambda: node.labels().keys() == {"new"}, "a running pod opts out")
    assert run.stderr.count("cannot watch") == 1


@pytest.mark.parametrize("features", ["wall", "memory"])
def test_processes_that_never_run_are_named_or_left_out_too(cprof, node, features):
    node.program = shutil.which("sleep")
    for pod in (Pod("wanted", "shop"), Pod("unwanted", "other")):
        node.write(f"var/log/pods/{pod.namespace}_{pod.name}-1_{pod.uid}/x")
        node.run(pod.name, pod.cgroup)

    node.record(
        "--pod-namespace", "shop", "--features", features, "-d", "0.3s", "-o", "a.json"
    ).wait()

    text = (cprof.folder / "a.json").read_text()
    assert "pod=wanted-1" in text and "unwanted" not in text


def test_a_choice_that_matches_nothing_warns(node):
    node.run("host", "sshd.service")
    run = node.record("--pod-namespace", "absent")
    wait_for_cpu(node.pids[0], 0.05)

    assert "no samples" in run.stop().stderr


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--pod-selector a=b", "needs --kube-api"),
        ("--kube-api in-cluster --pod-selector a:b", "cannot read 'a:b'"),
        ("--kube-api ftp://127.0.0.1", "https://"),
        ("--host-root absent", "not a folder"),
    ],
)
def test_a_mistake_is_refused(cprof, options, said):
    assert said in cprof.refusal(*options.split(), "--", "true", status=2)
