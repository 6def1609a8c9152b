"""An unmodified kubelet on a simulated machine."""
import copy
import json
import os
import signal
import sys
from pathlib import Path

from . import programs
from .api import CNRS, PODS
from .cluster import NODE_ADDRESS
from .cnr import amount
from .devices import DevicePlugin
from .machine import MOUNTS, Machine, write_files
from .nrt import NRTS
from .process import Process
from .wait import until

# A kubelet sets these, so it gets copies.
SYSCTLS = {"kernel/panic": 10, "kernel/panic_on_oops": 1, "kernel/keys/root_maxkeys": 1000000,
           "kernel/keys/root_maxbytes": 25000000, "vm/overcommit_memory": 1, "vm/panic_on_oom": 0}
PRIVATE_FOLDERS = ("run", "var/log", "var/lib/kubelet")

STATIC_MANAGERS = {
    "cpuManagerPolicy": "static", "memoryManagerPolicy": "Static", "topologyManagerPolicy": "single-numa-node",
    "reservedSystemCPUs": "0", "kubeReserved": {"memory": "924Mi"}, "evictionHard": {"memory.available": "100Mi"},
    "reservedMemory": [{"numaNode": 0, "limits": {"memory": "1Gi"}}]}
# Without cgroups, the kubelet's code for resizing can crash on a pod that is deleted by force as it starts.
# Events would be much of the API server's work.
FOR_CHURN = STATIC_MANAGERS | {"featureGates": {"InPlacePodVerticalScaling": False},
                               "eventRecordQPS": 1, "eventBurst": 1}


class Node:
    def __init__(self, cluster, machine=None, config=STATIC_MANAGERS, flags=()):
        self.cluster = cluster
        self.api = cluster.api.another()
        self.machine = machine or Machine()
        self.port = next(cluster.ports)
        self.name = f"node-{self.port}"
        self.root = cluster.folder / self.name
        self.kubelet_dir = self.root / "var/lib/kubelet"
        self.plugins = []
        self._prepare_root()
        self.configure(config)
        self.runtime = Process([sys.executable, "-B", "-m", "harness.runtime", self.root / "run/cri.sock"],
                               self.root / "runtime.log", cwd=programs.PROJECT / "tests")
        until((self.root / "run/cri.sock").exists, "the container runtime")
        certificate, key = cluster.issue(self.name, f"/O=system:nodes/CN=system:node:{self.name}")
        kubeconfig = cluster.kubeconfig(self.name, {"client-certificate": str(certificate), "client-key": str(key)})
        self.kubelet = Process(self.inside(
            [programs.kubernetes("kubelet"), "--config=/var/lib/kubelet/config.yaml", f"--kubeconfig={kubeconfig}",
             f"--node-ip={NODE_ADDRESS}", *flags], own_processes=True),
            self.root / "kubelet.log", cwd=self.root / "cwd")
        until(self._ready, "the node", timeout=90)

    def _prepare_root(self):
        self.machine.write(self.root)
        write_files(self.root / "proc/sys", SYSCTLS)
        write_files(self.root, {"etc/hosts": f"127.0.0.1 localhost {self.name}"})
        for folder in (*PRIVATE_FOLDERS, "cwd", "manifests"):
            (self.root / folder).mkdir(parents=True)
        os.makedirs("/var/lib/kubelet", exist_ok=True)  # As a mount point only.
        paths = [*MOUNTS, *PRIVATE_FOLDERS, "etc/hosts", *(f"proc/sys/{name}" for name in SYSCTLS)]
        (self.root / "fstab").write_text("".join(f"{self.root / path} /{path} none bind\n" for path in paths
                                                 if Path("/", path).exists()))

    def configure(self, config):
        """Takes effect at the kubelet's next start."""
        certificate, key = self.cluster.serving
        (self.kubelet_dir / "config.yaml").write_text(json.dumps({
            "apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration",
            "port": self.port, "healthzPort": 0, "tlsCertFile": str(certificate), "tlsPrivateKeyFile": str(key),
            "authentication": {"x509": {"clientCAFile": str(self.cluster.authority)}},
            "authorization": {"webhook": {"cacheUnauthorizedTTL": "1s"}},
            "containerRuntimeEndpoint": "unix:///run/cri.sock", "staticPodPath": str(self.root / "manifests"),
            "volumePluginDir": "/var/lib/kubelet/volume-plugins", "maxPods": 250, "kubeAPIQPS": 1000,
            "kubeAPIBurst": 1000, "registryPullQPS": 0, "nodeStatusUpdateFrequency": "1s",
            # Hands off the host's cgroups, firewall, swap, disk and OOM scores.
            "cgroupsPerQOS": False, "enforceNodeAllocatable": [], "failCgroupV1": False, "failSwapOn": False,
            "makeIPTablesUtilChains": False, "localStorageCapacityIsolation": False, "oomScoreAdj": 0,
            "imageGCHighThresholdPercent": 100} | config))

    def inside(self, command, own_processes=False):
        """The command that runs `command` as if on this node."""
        isolation = ["--pid", "--kill-child", "--mount-proc"] if own_processes else []
        script = 'mount --all --no-mtab --fstab "$1" && hostname "$2" && shift 2 && exec "$@"'
        return ["unshare", "--mount", "--uts", *isolation, "sh", "-c", script, "sh", self.root / "fstab", self.name,
                *command]

    def _ready(self):
        self.kubelet.require_running()
        conditions = (self.object or {}).get("status", {}).get("conditions", [])
        return (any(condition["type"] == "Ready" and condition["status"] == "True" for condition in conditions)
                and self.pod_resources_socket.exists())

    @property
    def pod_resources_socket(self):
        return self.kubelet_dir / "pod-resources/kubelet.sock"

    @property
    def object(self):
        return self.api.get(f"/api/v1/nodes/{self.name}")

    @property
    def cnr_path(self):
        return f"{CNRS}/{self.name}"

    @property
    def nrt_path(self):
        return f"{NRTS}/{self.name}"

    @property
    def cnr(self):
        return self.api.get(self.cnr_path)

    def signal_kubelet(self, how):
        parent = self.kubelet.child.pid
        for child in Path(f"/proc/{parent}/task/{parent}/children").read_text().split():
            os.kill(int(child), how)

    def stop_kubelet(self):
        if self.kubelet.running:
            self.signal_kubelet(signal.SIGKILL)
            self.kubelet.child.wait(timeout=30)

    def start_kubelet(self, with_plugins=True, until_ready=True):
        """Only `until_ready` needs the API server."""
        # It removes the plugins' sockets just before it makes this one.
        registry = self.kubelet_dir / "device-plugins/kubelet.sock"
        for path in (self.pod_resources_socket, registry):
            path.unlink(missing_ok=True)
        self.kubelet.start()
        is_up = self._ready if until_ready else self.pod_resources_socket.exists
        until(lambda: is_up() and registry.exists(), "the kubelet", timeout=90)
        for plugin in self.plugins if with_plugins else ():
            plugin.register()

    def add_devices(self, resource, devices):
        self.plugins.append(DevicePlugin(self.kubelet_dir / "device-plugins", resource, devices))
        until(lambda: amount(self.object["status"]["allocatable"].get(resource, 0)) == len(devices), resource)
        return self.plugins[-1]

    def bind(self, pod):
        """Puts it on this node without the scheduler."""
        pod = copy.deepcopy(pod)
        pod["spec"]["nodeName"] = self.name
        return self.api.create(PODS, pod)

    def verdict(self, name):
        """Waits for the kubelet's: its reason for rejecting the pod, or "" once all containers have started."""
        def decided():
            status = self.api.get(f"{PODS}/{name}")["status"]
            return status if status["phase"] != "Pending" else None

        return until(decided, f"the kubelet's verdict on {name}", timeout=60).get("reason", "")

    def run(self, pod):
        """Returns it as a consumer, once it runs."""
        metadata = self.bind(pod)["metadata"]
        assert self.verdict(metadata["name"]) == ""
        return "{namespace}/{name}/{uid}".format(**metadata)

    def delete(self, *names):
        for name in names:
            self.api.delete(f"{PODS}/{name}")
        until(lambda: not any(self.api.get(f"{PODS}/{name}") for name in names), "the pods to go", timeout=60)

    def pods(self):
        return self.api.get(f"{PODS}?fieldSelector=spec.nodeName={self.name}")["items"]

    def state_path(self, manager):
        """Of the "cpu", "memory" or "device" manager's file."""
        return self.kubelet_dir / ("device-plugins/kubelet_internal_checkpoint" if manager == "device"
                                   else f"{manager}_manager_state")

    def state(self, manager):
        path = self.state_path(manager)
        state = json.loads(path.read_text()) if path.exists() else {}
        return json.loads(state["data"]) if "data" in state else state

    def resize(self, name, resources):
        """Of the pod's first container. Returns why the kubelet holds it back: a resize that it grants, it cannot
        carry out without cgroups."""
        changes = [{"op": "replace", "path": "/spec/containers/0/resources", "value": resources}]
        self.api.patch(f"{PODS}/{name}/resize", changes)

        def held_back():
            conditions = self.api.get(f"{PODS}/{name}")["status"]["conditions"]
            return next((item["reason"] for item in conditions if item["type"] == "PodResizePending"), None)

        return until(held_back, f"the kubelet's word on resizing {name}")

    def close(self):
        self.stop_kubelet()
        self.runtime.stop()
        for plugin in self.plugins:
            plugin.stop()
        self.api.delete(f"{PODS}?fieldSelector=spec.nodeName={self.name}&gracePeriodSeconds=0")
        self.api.delete(f"/api/v1/nodes/{self.name}")
        for owned in (self.cnr_path, self.nrt_path):  # No garbage collector runs here.
            self.api.delete(owned)
