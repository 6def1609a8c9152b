"""A kubelet with its files where kubeadm puts them, and its pods."""
import base64
import json
from pathlib import Path

from harness import pods, programs
from harness.api import PODS
from harness.cluster import NODE_ADDRESS

from . import runtime
from .control_plane import NODE
from .system import run, until, write

ROOT = Path("/var/lib/kubelet")
KUBECONFIG = Path("/etc/kubernetes/kubelet.conf")
AUTHORITY = Path("/etc/kubernetes/pki/ca.crt")
CLIENT_KEY = ROOT / "pki/kubelet-client-current.pem"
SETTINGS = {
    "apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration", "cgroupDriver": "systemd",
    "makeIPTablesUtilChains": False, "cpuManagerPolicy": "static", "memoryManagerPolicy": "Static",
    "topologyManagerPolicy": "single-numa-node", "reservedSystemCPUs": "0", "kubeReserved": {"memory": "924Mi"},
    "evictionHard": {"memory.available": "100Mi"}, "reservedMemory": [{"numaNode": 0, "limits": {"memory": "1Gi"}}]}


def is_ready(item):
    return any(condition["type"] == "Ready" and condition["status"] == "True"
               for condition in (item or {}).get("status", {}).get("conditions", []))


def start(cluster):
    runtime.start()
    pair = cluster.issue(NODE, f"/O=system:nodes/CN=system:node:{NODE}")
    write(CLIENT_KEY, "".join(file.read_text() for file in pair))
    credentials = {"client-certificate": str(CLIENT_KEY), "client-key": str(CLIENT_KEY)}
    write(KUBECONFIG, cluster.kubeconfig(
        NODE, credentials, certificate_authority="",
        certificate_authority_data=base64.b64encode(cluster.authority.read_bytes()).decode()).read_text())
    write(ROOT / "config.yaml",
          json.dumps(SETTINGS | {"authentication": {"x509": {"clientCAFile": str(cluster.authority)}}}))
    run("systemd-run", "--unit=kubelet", programs.kubernetes("kubelet"), f"--config={ROOT}/config.yaml",
        f"--kubeconfig={KUBECONFIG}", f"--node-ip={NODE_ADDRESS}")
    until(lambda: is_ready(cluster.api.get(f"/api/v1/nodes/{NODE}")), "the node")
    # What a storage driver would keep here, and a kubeconfig laid out as on EKS.
    write(ROOT / "plugins/driver/secret", "secret")
    write(AUTHORITY, cluster.authority.read_text())
    write(ROOT / "kubeconfig", cluster.kubeconfig(NODE, credentials, certificate_authority=str(AUTHORITY)).read_text())


def guaranteed(name, cpus):
    return pods.pod(name, pods.container(cpus, image=runtime.IDLE_IMAGE))


def with_volume(name):
    return pods.pod(name, {"image": runtime.IDLE_IMAGE, "volumeMounts": [{"name": "data", "mountPath": "/data"}]},
                    volumes=[{"name": "data", "emptyDir": {"medium": "Memory"}}])


def volume_of(pod):
    return ROOT / "pods" / pod["metadata"]["uid"] / "volumes/kubernetes.io~empty-dir/data"


def run_pod(cluster, pod):
    """Returns it once it is ready."""
    def ready():
        stored = cluster.api.get(f"{PODS}/{pod['metadata']['name']}")
        assert is_ready(stored), stored["status"]
        return stored

    until(lambda: cluster.api.get("/api/v1/namespaces/default/serviceaccounts/default"), "the service account")
    cluster.api.create(PODS, pod)
    return until(ready, "the pod")
