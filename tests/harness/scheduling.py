"""The stock kube-scheduler with our extender beside it, configured as we ship it."""
import contextlib
import http.client
import json
import re
import ssl

import yaml

from . import programs
from .agent import clean_environment
from .api import PODS
from .chart import PACKAGING
from .process import Process
from .wait import until

NAME = "cnr-scheduler"
LEASE = f"/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/{NAME}"


def opted_in(pod):
    return pod | {"spec": pod["spec"] | {"schedulerName": NAME}}


def why_waiting(api, name):
    """What the scheduler says in the pod's condition, if it has not bound it."""
    conditions = api.get(f"{PODS}/{name}")["status"].get("conditions", [])
    return next((item.get("message", "") for item in conditions
                 if (item["type"], item["status"]) == ("PodScheduled", "False")), "")


class Extender(Process):
    def __init__(self, cluster, *arguments, kubeconfig=None):
        self.port = next(cluster.ports)
        super().__init__([programs.AGENT, "extender", "--kubeconfig", kubeconfig or cluster.kubeconfig("admin"),
                          "--listen", f"127.0.0.1:{self.port}", *arguments],
                         cluster.folder / f"extender-{self.port}.log", env=clean_environment())

    def connect(self, port=None):
        return http.client.HTTPConnection("127.0.0.1", port or self.port, timeout=60)

    def ask(self, method, target, body=None, port=None):
        """The status, and the body: parsed if it is JSON."""
        with contextlib.closing(self.connect(port)) as connection:
            connection.request(method, target, body if isinstance(body, (str, type(None))) else json.dumps(body))
            response = connection.getresponse()
            text = response.read().decode()
        return response.status, json.loads(text) if response.getheader("Content-Type") == "application/json" else text

    def wait_for(self, target, timeout=60):
        def answers():
            self.require_running()
            with contextlib.suppress(OSError):
                return self.ask("GET", target)[0] == 200

        until(answers, f"the extender's {target}", timeout)
        return self

    def metric(self, series):
        """Such as 'binds_total{result="bound"}'."""
        text = self.ask("GET", "/metrics")[1]
        return float(re.search(rf"^cnr_extender_{re.escape(series)} (\S+)$", text, re.MULTILINE)[1])


class Scheduler(Process):
    def __init__(self, cluster, extender, kubeconfig=None, changes=None, verbs=None):
        """Without an `extender` it is the same profile alone. `changes` and `verbs` replace members of the
        configuration and of its extender's."""
        config = yaml.safe_load((PACKAGING / "scheduler-config.yaml").read_text())
        (entry,) = config.pop("extenders")
        if extender:
            config["extenders"] = [entry | {"urlPrefix": f"http://127.0.0.1:{extender.port}"} | (verbs or {})]
        config |= {"leaderElection": {"leaderElect": False}} | (changes or {})
        config.setdefault("clientConnection", {})["kubeconfig"] = str(kubeconfig or cluster.kubeconfig("admin"))
        self.port = next(cluster.ports)
        path = cluster.folder / f"scheduler-{self.port}.json"
        path.write_text(json.dumps(config))
        super().__init__([programs.kubernetes("kube-scheduler"), f"--config={path}", "--bind-address=127.0.0.1",
                          f"--secure-port={self.port}", "--authorization-always-allow-paths=/metrics,/readyz",
                          *cluster.gate_flags()], path.with_suffix(".log"))

    def metric(self, name, label):
        """The sum of the series that have `label` among theirs, and 0 before there is any."""
        with contextlib.suppress(OSError):
            # Its certificate is its own, and the request has no credential.
            link = http.client.HTTPSConnection("127.0.0.1", self.port, context=ssl._create_unverified_context())
            with contextlib.closing(link):
                link.request("GET", "/metrics")
                text = link.getresponse().read().decode()
            return sum(map(float, re.findall(rf"^scheduler_{name}{{.*{label}.*}} (\S+)$", text, re.MULTILINE)))
        return 0


@contextlib.contextmanager
def stopping(process):
    try:
        yield process
    finally:
        process.stop()


@contextlib.contextmanager
def our_scheduler(cluster, *arguments, kubeconfig=None, changes=None, verbs=None):
    """Yields the extender, which has the kube-scheduler as its `scheduler`. `kubeconfig` is the extender's alone."""
    with stopping(Extender(cluster, *arguments, kubeconfig=kubeconfig)) as extender:
        extender.wait_for("/readyz", timeout=300)
        with stopping(Scheduler(cluster, extender, changes=changes, verbs=verbs)) as extender.scheduler:
            yield extender
