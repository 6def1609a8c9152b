"""The harness's control plane, with what the chart needs besides."""
import contextlib

from harness import programs
from harness.api import CNRS, ApiError
from harness.chart import CHART
from harness.cluster import NODE_ADDRESS, RBAC, Cluster
from harness.process import Process

from .system import run, until

NODE = "guest"


class ControlPlane(Cluster):
    def __init__(self, folder):
        run("ip", "address", "add", NODE_ADDRESS, "dev", "lo")
        folder.mkdir(parents=True)
        super().__init__(folder)
        # The chart must bring these.
        self.revoke("agent")
        for role in ("cnr-agent", "cnr-agent-reader"):
            self.api.delete(f"{RBAC}/clusterroles/{role}")
        self.remove_crd()
        self.start_scheduler()
        self.controllers = Process(
            ["kube-controller-manager", f"--kubeconfig={self.kubeconfig('admin')}", f"--root-ca-file={self.authority}",
             "--controllers=daemonset,deployment,replicaset,serviceaccount,root-ca-cert-publisher,garbagecollector",
             "--leader-elect=false", "--secure-port=0"], folder / "controllers.log")

    def _apiserver_command(self):
        """With service accounts for pods, and a credential for `kubectl exec`. Filling caches would take minutes."""
        certificate, key = self.serving
        return [*(flag for flag in super()._apiserver_command() if "admission-plugins" not in flag),
                "--disable-admission-plugins=TaintNodesByCondition", f"--kubelet-client-certificate={certificate}",
                f"--kubelet-client-key={key}", "--watch-cache=false"]

    def wait_until_ready(self):
        def ready():
            self.apiserver.require_running()
            with contextlib.suppress(ApiError):
                return self.api.get("/readyz")

        until(ready, "the API server")

    def close(self):
        self.controllers.stop()
        super().close()

    def install_chart(self, *values, chart=CHART, earlier_values="--reset-values"):
        self.client(programs.helm(), "upgrade", "--install", earlier_values, "cnr-agent", chart,
                    *(f"--set={value}" for value in values))

    def client(self, program, *arguments):
        """What helm or kubectl prints. They allow 10 s for a TLS handshake, which a busy emulator can miss."""
        command = [program, f"--kubeconfig={self.kubeconfig('admin')}", "--namespace=kube-system", *arguments]
        return until(lambda: run(*command), program)

    @property
    def cnr(self):
        return self.api.get(f"{CNRS}/{NODE}")
