"""What the chart renders, and what the image holds. tests/k8s runs both on a cluster."""

import hashlib
import json
import subprocess
import sys
import tarfile

import pytest
import yaml

from support.host import CPROF, ROOT, need

CHART = ROOT / "helm/cprof"


def helm(*words, values=None):
    # No cluster is asked: an empty file stands in for the user's own configuration.
    command = [need("helm"), *words, CHART, "--kubeconfig", "/dev/null", "-f", "-"]
    return subprocess.run(command, input=json.dumps(values or {}), text=True, capture_output=True)


def render(*words, **values):
    result = helm("template", "cprof", "-n", "watch", *words, values=values)
    assert result.returncode == 0, result.stderr
    return {each["kind"]: each for each in yaml.safe_load_all(result.stdout) if each}


def pod_of(objects):
    return objects["DaemonSet"]["spec"]["template"]["spec"]


def test_lint():
    result = helm("lint", "--strict")
    assert result.returncode == 0, result.stdout


def test_the_defaults_take_little():
    objects = render()
    pod = pod_of(objects)
    [container] = pod["containers"]
    security = container["securityContext"]

    assert pod["hostPID"] and "hostNetwork" not in pod and "privileged" not in security
    assert security["readOnlyRootFilesystem"] and security["capabilities"]["drop"] == ["ALL"]
    assert [volume["hostPath"]["path"] for volume in pod["volumes"]] == [
        "/var/lib/cprof-watch-cprof"
    ]
    assert [rule["resources"] for rule in objects["ClusterRole"]["rules"]] == [["pods"]]
    assert "PodMonitor" not in objects
    version = subprocess.check_output([CPROF, "--version"], text=True).split()[1]
    assert container["image"] == f"localhost/cprof:{version}"


def test_without_the_api_it_has_no_rights_and_no_token():
    objects = render(kubernetesApi=False, mountPodLogs=True, capabilities="perfmon")
    pod = pod_of(objects)
    [container] = pod["containers"]

    assert objects.keys() == {"DaemonSet", "ServiceAccount"}
    assert not pod["automountServiceAccountToken"]
    assert "SYS_ADMIN" not in container["securityContext"]["capabilities"]["add"]
    assert [mount.get("readOnly") for mount in container["volumeMounts"]] == [None, True, True]


def test_an_older_cluster_gets_the_apparmor_annotation():
    objects = render("--kube-version", "1.28.0", podMonitor={"enabled": True})

    assert "appArmorProfile" not in pod_of(objects)["containers"][0]["securityContext"]
    assert (
        "unconfined" in objects["DaemonSet"]["spec"]["template"]["metadata"]["annotations"].values()
    )
    assert objects["PodMonitor"]["spec"]["selector"] == objects["DaemonSet"]["spec"]["selector"]


def test_cprof_accepts_the_arguments_and_finds_each_secret(cprof, serve):
    servers = [serve(), serve()]
    uploads = [
        {"url": servers[0].url, "tenant": "a b&c", "secret": {"name": "one", "token": "t"}},
        {"url": servers[1].url, "user": "me", "secret": {"name": "two", "password": "p"}},
    ]
    values = {"uploads": uploads, "tags": {"note": 'x: "$(y)"'}, "kubernetesApi": False}
    pod = pod_of(render(**values, data={"retainSize": 5_000_000_000, "retainTime": 0}))
    [container] = pod["containers"]
    for mount, volume in zip(container["volumeMounts"][1:], pod["volumes"][1:], strict=True):
        folder = cprof.folder / mount["mountPath"].removeprefix("/")
        folder.mkdir(parents=True)
        for key in "tp":
            (folder / key).write_text(volume["secret"]["secretName"])
    arguments = [word.replace("=/etc/", "=etc/") for word in container["args"] if word != "--all"]

    cprof.run(*arguments, "--listen", "0", "--", "true")

    first, second = (server.requests[0].headers for server in servers)
    assert (first["Authorization"], first["X-Scope-OrgID"]) == ("Bearer one", "a b&c")
    assert (second["Authorization"], second["X-Scope-OrgID"]) == ("Basic bWU6dHdv", None)
    assert '--tag=note=x: "$$(y)"' in arguments


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ({"frequncy": 10}, "frequncy"),
        ({"uploads": [{"url": "https://me:password@127.0.0.1"}]}, "url"),
        ({"uploads": [{"url": "https://127.0.0.1", "secret": {"name": "unused"}}]}, "secret"),
        ({"kubernetesApi": False, "select": {"labels": "a=b"}}, "need kubernetesApi"),
        ({"kubernetesApi": False, "select": {"namespaces": ["a"]}}, "mountPodLogs"),
    ],
)
def test_wrong_values_are_refused(values, said):
    result = helm("template", "cprof", values=values)
    assert result.returncode and said in result.stderr


def test_the_image_holds_all_that_cprof_loads(cprof, serve, recording):
    archive, tree, server = cprof.folder / "image.tar", cprof.folder / "tree", serve()
    subprocess.run(
        [sys.executable, ROOT / "packaging/image.py", CPROF, "--archive", archive], check=True
    )

    with tarfile.open(archive) as tar:

        def blob(descriptor):
            data = tar.extractfile(f"blobs/{descriptor['digest'].replace(':', '/')}").read()
            assert descriptor["digest"] == f"sha256:{hashlib.sha256(data).hexdigest()}"
            return data

        [entry] = json.load(tar.extractfile("index.json"))["manifests"]
        [layer] = json.loads(blob(entry))["layers"]
        tree.mkdir()
        subprocess.run(["tar", "-xzC", tree], input=blob(layer), check=True)
    (tree / "a.cprof").write_bytes(recording.read_bytes())

    subprocess.run(["chroot", tree, "/usr/bin/cprof", "upload", "a.cprof", server.url], check=True)

    assert server.requests[0].profile().total() > 0
    assert list(tree.glob("lib/*/libmicrohttpd.so.*")) and not list(tree.glob("**/sh"))
    assert (tree / "usr/share/doc/libc6/copyright").exists()
