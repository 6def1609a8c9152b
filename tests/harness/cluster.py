"""The control plane. It and every node share a private network with this process."""
import contextlib
import ctypes
import itertools
import json
import os
import secrets
import shutil
import subprocess
import tempfile
from pathlib import Path

import yaml

from . import programs
from .api import CRDS, DEPLOYMENTS, PODS, REPLICA_SETS, Api, ApiError
from .process import Process
from .wait import until

NODE_ADDRESS = "192.0.2.1"  # The kubelet refuses a loopback address. This one is reserved for examples.
API_PORT = 6443
CNR_CRD = f"{CRDS}/customnoderesources.node.katalyst.kubewharf.io"
RBAC = "/apis/rbac.authorization.k8s.io/v1"
CLONE_NEWNET = 0x40000000


def why_no_namespaces():
    """Empty if this process can make them."""
    probe = subprocess.run(["unshare", "--mount", "--net", "--pid", "--uts", "--fork", "--mount-proc", "true"],
                           capture_output=True, text=True)
    return f"cannot make namespaces, which takes root: {probe.stderr.strip()}" if probe.returncode else ""


def leave_host_network():
    """Holds for the calling thread and all that it starts afterwards."""
    programs.kubernetes("kubelet")
    programs.etcd()
    programs.helm()
    programs.promtool()
    if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWNET):
        raise OSError(ctypes.get_errno(), "cannot make a network namespace")
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    subprocess.run(["ip", "address", "add", NODE_ADDRESS, "dev", "lo"], check=True)


@contextlib.contextmanager
def temporary_cluster(gates=()):
    if reason := why_no_namespaces():
        raise SystemExit(reason)
    leave_host_network()
    folder = Path(tempfile.mkdtemp(prefix="cnr-"))
    with contextlib.closing(Cluster(folder, gates)) as cluster:
        yield cluster
    shutil.rmtree(folder)  # Not after a failure, which its logs explain.


class Cluster:
    def __init__(self, folder, gates=()):
        """`gates` are the feature gates to switch on, in the API server and the scheduler."""
        self.folder = folder
        self.gates = gates
        self.ports = itertools.count(10250)
        self.authority = self.issue("authority", "/CN=test authority", signed=False)[0]
        self.serving = self.issue("serving", "/O=system:masters/CN=serving",
                                  f"IP:127.0.0.1,IP:{NODE_ADDRESS},DNS:api.test")
        self.tokens = {user: secrets.token_hex(16) for user in ("admin", "agent", "stranger", "reader")}
        (folder / "tokens.csv").write_text("".join(
            f"{token},{user},{user},{'system:masters' if user == 'admin' else 'users'}\n"
            for user, token in self.tokens.items()))
        (folder / "audit.json").write_text(json.dumps({
            "apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["ResponseStarted", "ResponseComplete"],
            "rules": [{"level": "Metadata", "users": ["agent", "stranger"]}]}))
        self.api = Api(API_PORT, self.authority, self.tokens["admin"])
        # As kubeadm sets it. Without it, a watch on a kind of object that never changes gets no bookmarks.
        progress = "--experimental-watch-progress-notify-interval=5s"
        self.etcd = Process([programs.etcd(), "--data-dir", folder / "etcd", progress], folder / "etcd.log")
        self.apiserver = Process(self._apiserver_command(), folder / "apiserver.log")
        self.scheduler = None
        self.wait_until_ready()
        self.install_crd()
        for role in ("rbac.yaml", "reader.yaml"):
            self.api.create(f"{RBAC}/clusterroles", yaml.safe_load((programs.PROJECT / "packaging" / role).read_text()))
        self.grant("agent")
        self.grant("reader", "cnr-agent-reader")

    def _apiserver_command(self):
        certificate, key = self.serving
        flags = {
            "etcd-servers": "http://127.0.0.1:2379", "secure-port": API_PORT, "advertise-address": NODE_ADDRESS,
            "endpoint-reconciler-type": "none", "service-cluster-ip-range": "10.96.0.0/24",
            "tls-cert-file": certificate, "tls-private-key-file": key, "client-ca-file": self.authority,
            "token-auth-file": self.folder / "tokens.csv", "authorization-mode": "Node,RBAC",
            "service-account-issuer": "https://api.test", "service-account-key-file": certificate,
            "service-account-signing-key-file": key, "allow-privileged": "true",
            # Both wait for controllers that do not run here.
            "disable-admission-plugins": "ServiceAccount,TaintNodesByCondition",
            "audit-policy-file": self.folder / "audit.json", "audit-log-path": self.folder / "audit.log"}
        return [programs.kubernetes("kube-apiserver"), *(f"--{name}={value}" for name, value in flags.items()),
                *self.gate_flags()]

    def gate_flags(self):
        return [f"--feature-gates={gate}=true" for gate in self.gates]

    def wait_until_ready(self):
        def ready():
            self.apiserver.require_running()
            with contextlib.suppress(OSError, ApiError):
                return self.api.get("/readyz")

        until(ready, "the API server", timeout=120)

    def start_scheduler(self, config=None):
        """`config` has members of a KubeSchedulerConfiguration."""
        path = self.folder / "scheduler.json"
        path.write_text(json.dumps({"apiVersion": "kubescheduler.config.k8s.io/v1",
                                    "kind": "KubeSchedulerConfiguration",
                                    "clientConnection": {"kubeconfig": str(self.kubeconfig("admin"))},
                                    "leaderElection": {"leaderElect": False}} | (config or {})))
        self.scheduler = self.scheduler or Process(
            [programs.kubernetes("kube-scheduler"), f"--config={path}", "--secure-port=0", *self.gate_flags()],
            self.folder / "scheduler.log")

    @contextlib.contextmanager
    def scheduling(self, config=None):
        self.start_scheduler(config)
        try:
            yield
        finally:
            self.scheduler.stop()
            self.scheduler = None

    @contextlib.contextmanager
    def controlling(self):
        """Runs the controllers of Deployments, and removes those, their ReplicaSets and their pods afterwards."""
        manager = Process([programs.kubernetes("kube-controller-manager"), f"--kubeconfig={self.kubeconfig('admin')}",
                           "--leader-elect=false", "--secure-port=0", "--controllers=deployment,replicaset"],
                          self.folder / "controller-manager.log")
        try:
            yield
        finally:
            manager.stop()
            for collection in (DEPLOYMENTS, REPLICA_SETS):
                self.api.delete(collection)
            self.api.delete(f"{PODS}?labelSelector=pod-template-hash&gracePeriodSeconds=0")

    def close(self):
        for process in filter(None, (self.scheduler, self.apiserver, self.etcd)):
            process.stop()

    def issue(self, name, subject, names=None, signed=True):
        """A certificate and its key."""
        certificate, key = self.folder / f"{name}.crt", self.folder / f"{name}.key"
        command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-noenc",
                   "-days", "2", "-subj", subject, "-out", certificate, "-keyout", key]
        if signed:
            command += ["-CA", self.authority, "-CAkey", self.folder / "authority.key",
                        "-addext", "basicConstraints=CA:FALSE"]
        if names:
            command += ["-addext", f"subjectAltName={names}"]
        subprocess.run(command, check=True, capture_output=True)
        return certificate, key

    def kubeconfig(self, user="agent", credentials=None, **cluster):
        """A new file. Keywords replace the cluster's fields, with _ for -."""
        entry = {"server": f"https://127.0.0.1:{API_PORT}", "certificate-authority": str(self.authority)}
        entry |= {name.replace("_", "-"): value for name, value in cluster.items()}
        with tempfile.NamedTemporaryFile("w", dir=self.folder, suffix=".kubeconfig", delete=False) as file:
            yaml.safe_dump({
                "apiVersion": "v1", "kind": "Config", "current-context": "test",
                "contexts": [{"name": "test", "context": {"cluster": "test", "user": user}}],
                "clusters": [{"name": "test", "cluster": entry}],
                "users": [{"name": user, "user": credentials or {"token": self.tokens[user]}}]}, file)
        return Path(file.name)

    def kubectl(self, *arguments):
        return subprocess.run([programs.kubernetes("kubectl"), f"--kubeconfig={self.kubeconfig('admin')}",
                               f"--cache-dir={self.folder}/kubectl", *arguments],
                              check=True, capture_output=True, text=True).stdout

    def grant(self, user, role="cnr-agent"):
        self.api.create(f"{RBAC}/clusterrolebindings", {
            "metadata": {"name": user}, "subjects": [{"kind": "User", "name": user}],
            "roleRef": {"kind": "ClusterRole", "name": role}})

    def revoke(self, user):
        self.api.delete(f"{RBAC}/clusterrolebindings/{user}")

    def remove_crd(self):
        self.api.delete(CNR_CRD)
        until(lambda: not self.api.get(CNR_CRD), "the CRD to go")

    def install_crd(self, definition=None):
        """Replaces the CNR's CRD; with ours by default."""
        self.remove_crd()
        self.api.create(CRDS, definition or yaml.safe_load((programs.PROJECT / "packaging/crd.yaml").read_text()))
        until(lambda: any(condition["type"] == "Established" and condition["status"] == "True"
                          for condition in self.api.get(CNR_CRD)["status"]["conditions"] or []), "the CRD")

    def agent_requests(self):
        """(verb, resource) for each request that an agent has made, from the server's audit log."""
        events = map(json.loads, (self.folder / "audit.log").read_text().splitlines())
        return [(event["verb"], "/".join(filter(None, map(event["objectRef"].get, ("resource", "subresource")))))
                for event in events if "objectRef" in event]  # Discovery is of no resource.
