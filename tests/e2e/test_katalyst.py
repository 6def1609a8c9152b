"""Beside Katalyst: its own allocator, which is simulated, and the policies that its scheduler mishandles."""
import json
import os
import stat

import pytest

from harness import cnr
from harness.agent import cli
from harness.node import STATIC_MANAGERS
from harness.nrt import nrt_crd_installed
from harness.plugin import property_of
from harness.pods import container, pod
from harness.rpc import serve, wire
from harness.wait import until, until_equal

GIB = 1 << 30


@pytest.fixture(scope="module")
def node(make_module_node):
    """Its kubelet pins nothing, as where Katalyst does."""
    return make_module_node(config={"topologyManagerPolicy": "single-numa-node"})


class Allocator:
    def __init__(self, socket):
        self.socket = socket
        self.given = {}  # By pod: {resource: (NUMA node, amount)}
        self.calls = 0
        self.server = serve(socket, {"List": (wire.Empty, self._list)})

    def _list(self, _):
        self.calls += 1
        return wire.KatalystList(pods=[{"name": name, "namespace": "default", "containers": [{"resources": [
            {"name": resource, "original": [{"node": numa, "value": amount}]}
            for resource, (numa, amount) in amounts.items()]}]} for name, amounts in self.given.items()])


@pytest.fixture
def allocator(folder):
    made = Allocator(folder / "allocator.sock")
    yield made
    made.server.stop(0).wait()


def bound(name, level="dedicated_cores"):
    made = pod(name, container(2, "1Gi"))
    made["metadata"]["annotations"] = {"katalyst.kubewharf.io/qos_level": level,
                                       "katalyst.kubewharf.io/memory_enhancement": '{"numa_binding": "true"}'}
    return made


def warnings_of_doctor(node, folder, config):
    (folder / "doctor.yaml").write_text(config)
    result = cli("doctor", "--config", folder / "doctor.yaml", "--kubeconfig", node.cluster.kubeconfig(), "-o", "json",
                 node=node)
    return {check["name"]: check for check in json.loads(result.stdout)["checks"] if check["result"] == "warning"}


def test_pods_that_its_allocator_pins_are_published_and_fit_keeps_its_caveat(emptied, allocator, start_agent):
    node, config = emptied, f"katalyst: {{socket: {allocator.socket}}}"
    agent = start_agent(node, config=config).wait_until_synced()
    node.run(pod("ordinary", container(1)))
    assert allocator.calls == 0

    whole, pooled = node.run(bound("whole")), node.run(bound("pooled", "shared_cores"))
    until_equal(lambda: cnr.condition(node.cnr, "AllocationsComplete").get("reason"), "PinnedByKatalyst")
    allocator.given = {"whole": {"cpu": (1, 8), "memory": (1, 15 * GIB)}, "pooled": {"cpu": (0, 7)},
                       "ordinary": {"cpu": (0, 7)}}
    held = {(1, whole): {"cpu": "8", "memory": "15Gi"}, (0, pooled): {"cpu": "2", "memory": "1Gi"}}
    until_equal(lambda: (cnr.allocations(node.cnr), cnr.condition(node.cnr, "AllocationsComplete")), (held, {}))
    assert agent.ask("POST", "/v1/fit", json.dumps(pod("new", container(1))))[1]["caveatCodes"] == ["PinnedElsewhere"]

    allocator.given = {}  # As it answers when it cannot read the pods.
    calls = allocator.calls
    node.delete("pooled")
    until(lambda: allocator.calls > calls, "another call")
    until_equal(lambda: cnr.allocations(node.cnr), {(1, whole): held[1, whole]})
    node.delete("whole")
    until_equal(lambda: cnr.allocations(node.cnr), {})


@pytest.mark.parametrize("given", [{"memory": (1, GIB)}, {"cpu": (7, 4)}], ids=["no CPUs", "no such NUMA node"])
def test_an_answer_that_places_no_cpu_leaves_the_doubt(emptied, allocator, start_agent, given):
    allocator.given = {"db": given}
    emptied.run(bound("db"))
    with nrt_crd_installed(emptied.api):
        start_agent(emptied, "--publish-nrt", config=f"katalyst: {{socket: {allocator.socket}}}").wait_until_synced()
        assert cnr.condition(emptied.cnr, "AllocationsComplete")["status"] == "False"
        assert emptied.api.get(emptied.nrt_path) is None
        allocator.given = {"db": {"cpu": (1, 4)}, "other": {"cpu": (0, 2)}}
        emptied.run(bound("other"))  # Sooner than the next poll.
        until(lambda: emptied.api.get(emptied.nrt_path), "the NodeResourceTopology")
        until_equal(lambda: cnr.condition(emptied.cnr, "AllocationsComplete"), {})


def test_an_agent_that_starts_beside_a_dead_allocator_frees_nothing(emptied, allocator, start_agent):
    allocator.given, config = {"db": {"cpu": (1, 4)}}, f"katalyst: {{socket: {allocator.socket}}}"
    held = {(1, emptied.run(bound("db"))): {"cpu": "4"}}
    start_agent(emptied, config=config).wait_until_synced().stop()
    allocator.server.stop(0).wait()
    os.mknod(allocator.socket, stat.S_IFSOCK)  # As a killed one leaves it.
    start_agent(emptied, config=config).wait_until_synced()
    stored = emptied.cnr
    assert (cnr.allocations(stored), cnr.condition(stored, "AllocationsComplete")["status"]) == (held, "False")


def test_an_allocator_that_cannot_be_asked_is_named(emptied, start_agent, folder):
    config = f"katalyst: {{socket: {folder}/missing.sock}}"
    emptied.run(bound("db"))
    start_agent(emptied, config=config).wait_until_synced()
    assert "missing.sock" in cnr.condition(emptied.cnr, "AllocationsComplete")["message"]
    assert "katalyst.socket" in warnings_of_doctor(emptied, folder, config)["Katalyst's allocator"]["detail"]


@pytest.mark.parametrize("kubelet, policy, safe, reason", [
    (STATIC_MANAGERS | {"topologyManagerScope": "pod"}, "SingleNUMANodePodLevel", "SingleNUMANodeContainerLevel",
     "PodScope"),
    ({"topologyManagerPolicy": "single-numa-node"}, "SingleNUMANodeContainerLevel", "None", "NothingIsPinned")],
    ids=["pod scope", "managers off"])
def test_a_harmful_policy_stays_until_the_setting_that_doctor_names(make_node, start_agent, folder, kubelet, policy,
                                                                    safe, reason):
    node, setting = make_node(config=kubelet), "katalyst: {safePolicy: true}"
    agent = start_agent(node).wait_until_synced()
    assert node.cnr["status"]["topologyPolicy"] == policy
    assert "katalyst.safePolicy" in warnings_of_doctor(node, folder, "")["Katalyst's scheduler"]["fix"]
    agent.stop()

    start_agent(node, config=setting).wait_until_synced()
    stored = node.cnr
    assert (stored["status"]["topologyPolicy"], property_of(stored, "topology_policy")) == (safe, policy)
    assert cnr.condition(stored, "TopologyPolicyPublished")["reason"] == reason
    assert warnings_of_doctor(node, folder, setting) == {}
