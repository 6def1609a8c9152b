"""Takes an agent through one fault, and judges it."""
import contextlib
import re
import time

from harness import cnr, history
from harness.agent import Agent
from harness.api import ApiError
from harness.machine import Machine
from harness.node import FOR_CHURN, Node
from harness.pods import GPU, container, init, pod
from harness.proxy import Proxy
from harness.wait import until

from . import invariants
from .churn import Churn

MACHINE = Machine(cores_per_numa=16)
ALLOCATABLE_CPUS = MACHINE.cpus - 1
GPUS = 32
PATIENCE = 90


class Stage:
    """A node with two lasting pods, on which others come and go."""

    def __init__(self, cluster):
        self.node = Node(cluster, MACHINE, FOR_CHURN)
        self.policy = "SingleNUMANodeContainerLevel"
        self.node.add_devices(GPU, {f"gpu{index}": [index % 2] for index in range(GPUS)})
        self.node.run(pod("db", container(6, more={GPU: 1})))
        self.node.run(pod("cache", container(2), inits=[init(4)]))  # Only the state file shows two of its CPUs.
        self.churn = Churn(self.node)

    def close(self):
        self.churn.stop()
        self.node.close()

    def run(self, scenario):
        """Returns the seconds from the fault's end until the CNR was right."""
        with contextlib.closing(Trial(self)) as trial:
            scenario(trial)
            seconds = trial.recover()
            trial.judge()
            return seconds


class Trial:
    """A scenario calls `begin`, stages its fault, and returns as soon as that is over."""

    def __init__(self, stage):
        self.stage = stage
        self.node, self.churn = stage.node, stage.churn
        self.cluster, self.api = self.node.cluster, self.node.api
        self.proxy = Proxy(self.cluster)
        self.agents = []
        self.demands = []

    @property
    def agent(self):
        return self.agents[-1]

    def start_agent(self, kubeconfig=None):
        self.agents.append(Agent(self.node.root / "agent/agent.sock", self.node.root / "agent.log", "--config",
                                 "/dev/null", "--kubeconfig", kubeconfig or self.cluster.kubeconfig(), node=self.node))

    def begin(self, kubeconfig=None):
        self.start_agent(kubeconfig)
        self.agent.wait_until_synced()
        self.first = until(self.right, timeout=PATIENCE)
        self.requests_before, self.turns_before = len(self.cluster.agent_requests()), self.churn.turns

    def endure(self, turns=6):
        """Lets the fault last while that many pods come or go."""
        last = self.churn.turns + turns
        until(lambda: self.churn.turns >= last, "pods to come and go", PATIENCE)

    def settle(self):
        self.churn.paused = True
        until(lambda: all(each["status"]["phase"] != "Pending" and "deletionTimestamp" not in each["metadata"]
                          for each in self.node.pods()), "the pods to settle")

    def wait_for_complaint(self, text):
        """In the CNR."""
        until(lambda: text in cnr.condition(self.node.cnr, "SourcesHealthy").get("message", ""), text, PATIENCE)

    def also(self, holds, what):
        """Adds a demand on every version."""
        self.demands.append((holds, what))

    def deliver(self, path, patch):
        """Sends a write that may lose a race, such as a dead agent's. Returns whether it was stored."""
        try:
            return bool(self.api.patch(path, patch))
        except ApiError as error:
            if error.status != 409:
                raise
            return False

    def recover(self):
        """No pod is added or deleted meanwhile, or the time would be that of catching a moving target."""
        start = time.monotonic()
        self.churn.paused = True
        self.spoil()
        until(self.right, timeout=PATIENCE)
        return time.monotonic() - start

    def spoil(self):
        """So that only a working agent can leave the CNR right."""
        with contextlib.suppress(ApiError):  # It is missing, which is wrong enough.
            self.api.patch(f"{self.node.cnr_path}/status", {"status": {"resources": {"capacity": {"spoilt": 1}}}})

    def right(self):
        self.agent.require_running()
        self.node.kubelet.require_running()
        stored = self.node.cnr
        assert cnr.zones(stored), "the CNR has no zones"
        status = stored["status"]
        assert "spoilt" not in status["resources"]["capacity"], "an edit is not repaired"
        for kind in ("AgentReady", "SourcesHealthy", "KubeletConfigConfirmed"):
            assert cnr.condition(stored, kind).get("status") == "True", cnr.condition(stored, kind)
        figures = (status["topologyPolicy"], *map(status["resources"]["allocatable"].get, ("cpu", GPU)))
        assert figures == (self.stage.policy, str(ALLOCATABLE_CPUS), str(GPUS)), figures
        assert [owner["uid"] for owner in stored["metadata"]["ownerReferences"]] == [
            self.node.object["metadata"]["uid"]], "the Node does not own the CNR"
        published, held = cnr.published_holdings(stored), cnr.kubelet_holdings(self.node)
        assert published == held, f"published {published}\n     held {held}"
        return stored

    @property
    def versions(self):
        return history.versions(self.first, self.node.cnr)

    def judge(self):
        self.churn.paused = False
        self.endure(2)
        versions = history.versions(self.first, until(self.right, timeout=PATIENCE))
        self.agent.wait_until_synced()
        invariants.no_held_cpu_is_free(versions, dict(self.churn.lives), ALLOCATABLE_CPUS)
        invariants.lasting_pods_keep_all(versions)
        invariants.no_entry_of_the_neighbour_is_lost(versions)
        for holds, what in self.demands:
            for stored in versions:
                assert holds(stored), f"version {history.revision(stored)} lacks {what}: {stored['status']}"
        invariants.no_loop(len(self.cluster.agent_requests()) - self.requests_before + self._unlogged_requests(),
                           self.churn.turns - self.turns_before)
        self.agent.require_running()

    def _unlogged_requests(self):
        """The server's audit log lacks those that never reached it, or that it could not tell the sender of."""
        failed = re.findall(r'^cnr_agent_api_errors_total{code="(?:0|401)"} (\d+)', self.agent.get("/metrics"), re.M)
        return len(self.proxy.refusals) + sum(map(int, failed))

    def close(self):
        self.churn.paused = False
        for agent in self.agents:
            agent.stop()
        self.proxy.close()
