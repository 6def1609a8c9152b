"""The node that the figures are for: 192 CPUs, 8 NUMA nodes, 110 pods."""
import contextlib

from harness import cnr
from harness.agent import Agent
from harness.machine import Machine
from harness.node import STATIC_MANAGERS, Node
from harness.pods import container, pod
from harness.wait import until_equal

PODS = 110


@contextlib.contextmanager
def large_node(cluster):
    """Yields the node, with every pod holding a CPU and memory, and an agent that has started after them."""
    machine = Machine(sockets=2, numa_per_socket=4, cores_per_numa=12)
    # A stock kubelet's heartbeat. The harness's would rewrite the Node every second.
    config = STATIC_MANAGERS | {"nodeStatusReportFrequency": "5m"}
    with contextlib.closing(Node(cluster, machine, config)) as node:
        for index in range(PODS):
            node.bind(pod(f"resident-{index}", container(1, "256Mi")))
        for index in range(PODS):
            assert node.verdict(f"resident-{index}") == ""
        with Agent.on(node) as agent:
            until_equal(lambda: len(cnr.allocations(node.cnr)), PODS)
            yield node, agent
