"""A Kubernetes cluster of one node. It takes over its host, so it starts only inside a bed."""

import json
import os
import secrets
import shutil
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from support.host import need
from support.processes import running

Json = dict[str, Any]

BED = os.environ.get("CPROF_TEST_BED")
FOLDER = Path("/run/cluster")
NODE, NODE_ADDRESS = "node-1", "10.99.0.1"
# The API listens on its own Service address, which spares a kube-proxy.
API_ADDRESS, SERVICES = "10.96.0.1", "10.96.0.0/24"
PAUSE_IMAGE = "localhost/sink:test"
KEY, CERTIFICATE, KUBECONFIG = FOLDER / "key", FOLDER / "certificate", FOLDER / "kubeconfig"
CONTROLLERS = (
    "daemonset,deployment,replicaset,job,serviceaccount,root-ca-cert-publisher,"
    "nodelifecycle,garbagecollector"
)


def run(*command: object, stdin: object = None) -> str:
    words = [str(word) for word in command]
    result = subprocess.run(words, input=json.dumps(stdin), text=True, capture_output=True)
    assert result.returncode == 0, f"{words}: {result.stderr}"
    return result.stdout


def eventually(condition: Callable[[], object], what: str) -> None:
    """Asks rarely, since asking is dear on an emulated processor."""
    deadline = time.monotonic() + (300 if BED == "vm" else 120)
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(3 if BED == "vm" else 0.3)


def kubectl(*words: object, stdin: object = None) -> str:
    return run("kubectl", *words, stdin=stdin)


def succeeds(*words: str) -> bool:
    return subprocess.run(["kubectl", *words], capture_output=True).returncode == 0


def write(name: str, content: object) -> Path:
    (FOLDER / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return FOLDER / name


class Cluster(ExitStack):
    def start(self, program: str, **flags: object) -> None:
        words = [f"--{name.replace('_', '-')}={value}" for name, value in flags.items()]
        with open(FOLDER / f"{program}.log", "w") as log:
            self.enter_context(running(need(program), *words, stdout=log, stderr=log))

    def prepare_host(self) -> None:
        assert BED, "run this through `make test-k8s`"
        self.runtime = Path(os.environ["CPROF_TEST_RUNTIME"])
        FOLDER.mkdir()
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            del os.environ[name]
        path = f"{self.runtime}/usr/bin:{self.runtime}/usr/sbin:{os.environ['PATH']}:/usr/sbin"
        os.environ.update(PATH=path, KUBECONFIG=str(KUBECONFIG), GOGC="400")
        for folder in ("/var/lib", "/var/log"):
            run("mount", "-t", "tmpfs", "cluster", folder)
        run("mount", "--make-rshared", "/")
        run("ip", "link", "add", "node", "up", "type", "bridge")
        run("ip", "address", "add", f"{NODE_ADDRESS}/24", "dev", "node")
        run("ip", "address", "add", f"{API_ADDRESS}/32", "dev", "lo")
        if BED == "vm":
            # With this in place, containerd confines pods as on a stock node.
            shutil.copy(next(self.runtime.glob("**/sbin/apparmor_parser")), "/sbin")
            for folder in ("etc/apparmor", "etc/apparmor.d", "usr/share/apparmor-features"):
                shutil.copytree(self.runtime / folder, f"/{folder}", dirs_exist_ok=True)
            run("apparmor_parser", "--version")

    def start_runtime(self, images: list[Path]) -> None:
        addresses = {"type": "host-local", "subnet": "10.244.0.0/24", "routes": [{"dst": SERVICES}]}
        bridge = {"type": "bridge", "bridge": "pods", "isGateway": True, "ipam": addresses}
        write("pods.conflist", {"cniVersion": "1.0.0", "name": "pods", "plugins": [bridge]})
        settings = f"""
            version = 2
            disabled_plugins = [
                "io.containerd.snapshotter.v1.aufs", "io.containerd.internal.v1.opt"]
            [plugins."io.containerd.grpc.v1.cri"]
            sandbox_image = "{PAUSE_IMAGE}"
            restrict_oom_score_adj = true
            disable_apparmor = {json.dumps(BED != "vm")}
            cni = {{bin_dir = "{self.runtime}/usr/lib/cni", conf_dir = "{FOLDER}"}}
            [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
            runtime_type = "io.containerd.runc.v2"
            options = {{SystemdCgroup = {json.dumps(BED == "vm")}}}
        """
        self.start("containerd", config=write("containerd.toml", settings))
        eventually(Path("/run/containerd/containerd.sock").exists, "containerd listens")
        for image in images:
            run("ctr", "-n", "k8s.io", "images", "import", image)

    def make_credentials(self) -> None:
        run("openssl", "ecparam", "-name", "prime256v1", "-genkey", "-noout", "-out", KEY)
        names = (
            "-subj",
            "/CN=bed",
            "-addext",
            f"subjectAltName=IP:{API_ADDRESS},IP:{NODE_ADDRESS}",
        )
        run("openssl", "req", "-x509", "-key", KEY, "-out", CERTIFICATE, *names)
        token = secrets.token_hex()
        write("tokens", f"{token},admin,1,system:masters\n")
        server = {"server": f"https://{API_ADDRESS}", "certificate-authority": str(CERTIFICATE)}
        access = {
            "current-context": "bed",
            "clusters": [{"name": "bed", "cluster": server}],
            "users": [{"name": "bed", "user": {"token": token}}],
            "contexts": [{"name": "bed", "context": {"cluster": "bed", "user": "bed"}}],
        }
        write(KUBECONFIG.name, access).chmod(0o600)

    def start_api(self) -> None:
        self.start(
            "etcd", data_dir="/var/lib/etcd", experimental_watch_progress_notify_interval="2s"
        )
        self.start(
            "kube-apiserver",
            etcd_servers="http://127.0.0.1:2379",
            bind_address=API_ADDRESS,
            secure_port=443,
            advertise_address=NODE_ADDRESS,
            service_cluster_ip_range=SERVICES,
            tls_cert_file=CERTIFICATE,
            tls_private_key_file=KEY,
            token_auth_file=FOLDER / "tokens",
            authorization_mode="RBAC",
            kubelet_preferred_address_types="InternalIP",
            service_account_key_file=KEY,
            service_account_signing_key_file=KEY,
            service_account_issuer=f"https://{API_ADDRESS}",
        )

    def start_node(self) -> None:
        common = {"kubeconfig": KUBECONFIG, "leader_elect": "false", "secure_port": 0}
        self.start(
            "kube-controller-manager", root_ca_file=CERTIFICATE, controllers=CONTROLLERS, **common
        )
        self.start("kube-scheduler", **common)
        settings = {
            "apiVersion": "kubelet.config.k8s.io/v1beta1",
            "kind": "KubeletConfiguration",
            "address": NODE_ADDRESS,
            # No bed has a way in from outside.
            "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
            "authorization": {"mode": "AlwaysAllow"},
            "tlsCertFile": str(CERTIFICATE),
            "tlsPrivateKeyFile": str(KEY),
            "cgroupDriver": "systemd" if BED == "vm" else "cgroupfs",
            "protectKernelDefaults": BED != "vm",
            "failSwapOn": False,
            "resolvConf": "",
            "oomScoreAdj": 1,
            "volumePluginDir": str(FOLDER / "volumes"),
            "makeIPTablesUtilChains": False,
            "localStorageCapacityIsolation": False,
            "evictionHard": {"memory.available": "50Mi"},
            "imageGCHighThresholdPercent": 100,
            "runtimeRequestTimeout": "5m",
        }
        config = write("kubelet.yaml", settings)
        self.start(
            "kubelet",
            config=config,
            kubeconfig=KUBECONFIG,
            node_ip=NODE_ADDRESS,
            hostname_override=NODE,
        )

    def bring_up(self, images: list[Path]) -> None:
        """The caller has prepared the host."""
        self.make_credentials()
        self.start_api()
        self.start_runtime(images)
        eventually(lambda: succeeds("get", "--raw", "/readyz"), "the API is ready")
        self.start_node()
        eventually(
            lambda: succeeds("wait", "--for=condition=Ready", f"node/{NODE}"), "the node is ready"
        )


def recent_logs() -> str:
    logs = [*FOLDER.glob("*.log"), *Path("/var/log/pods").glob("*cprof*/*/*.log")]
    return "\n".join(
        f"{log.name}: {line[:400]}" for log in logs for line in log.read_text().splitlines()[-12:]
    )
