"""A simulated node that has something of everything, and the agents and commands that run on it."""
import contextlib
import itertools
import json

from harness.agent import Agent, cli
from harness.machine import write_files
from harness.node import Node
from harness.nrt import nrt_crd_installed
from harness.pods import GPU, container, pod

from . import hardware
from .inputs import INPUTS

BUDGETS = "/apis/policy/v1/namespaces/default/poddisruptionbudgets"


class Lab:
    """Commands run on the node, so that nothing of the host shows in their answers."""

    def __init__(self, node, folder):
        self.node = node
        self.folder = folder
        self._numbers = itertools.count()
        self._samples = itertools.count(1)
        self.config = folder / "config.json"
        self.config.write_text(json.dumps({
            "reporters": {"headroom": True, "nodeMetrics": True}, "nodeMetrics": {"intervalSeconds": 1},
            "usage": {"intervalSeconds": 1, "root": str(node.root), "cgroupRoot": "cgroups"},
            "pressure": {"numaMemory": {"raise": 40, "clear": 30, "taint": True}},
            "kubelet": {"overrides": {"topologyManagerPolicyOptions": {"max-allowable-numa-nodes": "8"}}},
            "reportsDir": str(INPUTS / "reports.d"), "pluginDir": "plugins"}))
        self.advance_cpu_counters()

    def advance_cpu_counters(self):
        ticks = 100 * next(self._samples)
        lines = (f"cpu{cpu} {9 * ticks} 0 0 {ticks} 0 0 0 0" for cpu in range(self.node.machine.cpus))
        write_files(self.node.root / "proc", {"stat.new": "\n".join(lines)})
        (self.node.root / "proc/stat.new").rename(self.node.root / "proc/stat")

    def credentials(self, user="agent"):
        return "--kubeconfig", self.node.cluster.kubeconfig(user)

    def output(self, *arguments, status=0, config=None, **environment):
        """The JSON of a command that must end with that status."""
        result = cli(*arguments, "--config", config or self.config, "-o", "json", node=self.node, **environment)
        assert result.returncode == status, f"{arguments} ended with {result.returncode}: {result.stderr}"
        return json.loads(result.stdout)

    @contextlib.contextmanager
    def agent(self, *arguments, socket=None, **environment):
        home = self.folder / f"agent-{next(self._numbers)}"
        agent = Agent(socket or home / "agent.sock", home.with_suffix(".log"), "--config", self.config, *arguments,
                      node=self.node, **environment)
        try:
            agent.get("/healthz")
            yield agent
        finally:
            agent.stop()


@contextlib.contextmanager
def open_lab(cluster, folder):
    api = cluster.api
    with nrt_crd_installed(api), contextlib.closing(Node(cluster, hardware.MACHINE)) as node:
        hardware.add_pci_devices(node.root)
        write_files(node.root / "proc/pressure",
                    dict.fromkeys(("cpu", "memory"), "some avg10=90.00 avg60=90.00 avg300=0.00 total=0"))
        node.add_devices(GPU, {"gpu0": [0]})
        api.patch(f"/api/v1/nodes/{node.name}",
                  {"spec": {"taints": [{"key": "example.com/dear", "value": "very", "effect": "PreferNoSchedule"}]}})
        database = pod("db", container(2, "1Gi", {GPU: 1, "hugepages-2Mi": "2Mi"}))
        database["metadata"]["labels"] = {"app": "db"}
        node.run(database)
        api.create(BUDGETS, {"metadata": {"name": "db"},
                             "spec": {"minAvailable": 1, "selector": {"matchLabels": {"app": "db"}}}})
        try:
            yield Lab(node, folder)
        finally:
            api.delete(f"{BUDGETS}/db")
