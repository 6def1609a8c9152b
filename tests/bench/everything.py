"""Memory and CPU time with every reporter on, a plugin, a drop-in file, and a NodeResourceTopology."""
import contextlib
import json
import sys
import time
from pathlib import Path

from harness.agent import Agent
from harness.api import CRDS, PODS
from harness.process import Process
from harness.programs import AGENT, PROJECT
from harness.wait import until

from .figures import command_rss_mib, cpu_ms, peak_rss_mib, show
from .large_node import large_node

SECONDS = 120
RECLAIMED_PODS = 20
CGROUPS = Path("/sys/fs/cgroup")
NRT_CRD = {
    "metadata": {"name": "noderesourcetopologies.topology.node.k8s.io",
                 "annotations": {"api-approved.kubernetes.io": "unapproved, for a benchmark"}},
    "spec": {"group": "topology.node.k8s.io", "scope": "Cluster",
             "names": {"kind": "NodeResourceTopology", "plural": "noderesourcetopologies"},
             "versions": [{"name": "v1alpha2", "served": True, "storage": True, "schema": {
                 "openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}}]}}


@contextlib.contextmanager
def pod_cgroups(pods):
    """Real ones, with no process in them. The harness's kubelet makes none."""
    roots = [CGROUPS] if (CGROUPS / "cgroup.controllers").exists() else [CGROUPS / "cpuacct", CGROUPS / "memory"]
    with contextlib.ExitStack() as made:
        for parent in (root / "kubepods-benchmark" for root in roots):
            for folder in (parent, *(parent / f"pod{pod['metadata']['uid']}" for pod in pods)):
                folder.mkdir()
                made.callback(folder.rmdir)
            if roots == [CGROUPS]:
                (parent / "cgroup.subtree_control").write_text("+memory")
        yield


def require_all_at_work(status):
    healthy = {one["name"]: one["healthy"] for one in status["reporters"]}
    assert healthy.keys() >= {"headroom", "nodeMetrics", "file:rack.yaml", "plugin:kernel"}, healthy
    assert all(healthy.values()), healthy
    return status["nrt"]["inSync"]


def run(cluster):
    cluster.api.create(CRDS, NRT_CRD)
    with large_node(cluster) as (node, plain), pod_cgroups(node.pods()), contextlib.ExitStack() as running:
        plain.stop()
        for index in range(RECLAIMED_PODS):
            node.api.patch(f"{PODS}/resident-{index}",
                           {"metadata": {"annotations": {"katalyst.kubewharf.io/qos_level": "reclaimed_cores"}}})
        folder = node.root / "everything"
        (folder / "reports").mkdir(parents=True)
        (folder / "reports/rack.yaml").write_text("metadata: {labels: {rack: r12}}")
        (folder / "config.yaml").write_text(json.dumps({
            "reporters": {"headroom": True, "nodeMetrics": True}, "publishNrt": True, "reportsDir": "reports",
            "pluginDir": "plugins", "metricsAddress": "127.0.0.1:9464"}))
        running.callback(Process([sys.executable, PROJECT / "docs/examples/plugin.py", folder / "plugins"],
                                 folder / "plugin.log").stop)
        agent = Agent(folder / "agent.sock", folder / "agent.log", "--kubeconfig", cluster.kubeconfig(),
                      "--config", folder / "config.yaml", node=node)
        running.callback(agent.stop)
        until(lambda: require_all_at_work(agent.status), "every reporter")
        groups = agent.wait_until_synced().get("/v1/cnr")["status"]["nodeMetricStatus"]["groupMetric"]
        assert all("genericUsage" in group for group in groups), "the pods' cgroups were not read"

        before, writes = cpu_ms(agent.child.pid), agent.status["cnr"]["writes"]
        time.sleep(SECONDS)
        used = cpu_ms(agent.child.pid) - before
        show(f"share of a core over {SECONDS} s", used / SECONDS / 10, "%", 0.1,
             f"writes: {agent.status['cnr']['writes'] - writes}")
        show("peak RSS", peak_rss_mib(agent.child.pid), "MiB", 24,
             f"`cnr-agent version`: {command_rss_mib(AGENT, 'version'):.1f} MiB")
