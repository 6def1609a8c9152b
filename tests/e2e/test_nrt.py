"""With everything switched on: the NodeResourceTopology, and the CNR under each CRD."""
import contextlib
import json

import pytest
import yaml

from harness import cnr
from harness.api import PODS
from harness.nrt import OUR_DEFINITION, nrt_crd_installed
from harness.plugin import Plugin, property_of
from harness.pods import GPU, container, init, pod
from harness.wait import until, until_equal

NO_PODS, TEST_POD_0 = "pfp0v001ef46db3751d8e999", "pfp0v001fe53c4dbd2c5f4a0"
PRESSURE_TAINT = "node.katalyst.kubewharf.io/NumaMemoryPressure"

ATTRIBUTES = [{"name": "tier", "value": "low"}]
RESOURCES = {"capacity": {"example.com/fpga": 1}, "allocatable": {"example.com/fpga": 1},
             "resourcePackages": [{"packageName": "small", "allocatable": {"cpu": 1}, "attributes": ATTRIBUTES}],
             "resourcePools": [{"poolName": "batch", "minAllocatable": {"cpu": 1}, "maxAllocatable": {"cpu": 2},
                                "attributes": ATTRIBUTES}]}
# The zone is at the root, since no CRD prunes anything under `children`.
EVERY_FIELD = {
    "metadata": {"labels": {"example.com/row": "b"}},
    "status": {"resources": RESOURCES,
               "conditions": [{"type": "FanOk", "status": "False", "reason": "Stuck", "message": "it does not turn"}],
               "topologyZone": [{"type": "Shelf", "name": "a", "resources": RESOURCES, "attributes": ATTRIBUTES,
                                 "allocations": [{"consumer": "a/b/c", "requests": {"example.com/fpga": 1}}],
                                 "siblings": [{"type": "Shelf", "name": "b", "attributes": ATTRIBUTES}]}]}}


@pytest.fixture
def node(make_node):
    """One for each test. These count writes, and a deleted pod that lingers in the kubelet's files costs one more."""
    node = make_node()
    node.add_devices(GPU, {"gpu0": [1], "gpu1": [1]})
    (node.root / "proc/stat").write_text("cpu0 1 0 0 1 0 0 0 0\n")
    return node


@pytest.fixture
def start(node, start_agent, folder):
    """The node's counters stand still, with half of its memory in use."""
    config = f"""
        reporters: {{headroom: true, nodeMetrics: true}}
        usage: {{root: {node.root}, cgroupRoot: {folder}/cgroups}}
        pressure: {{numaMemory: {{raise: 40, clear: 30, taint: true}}}}"""
    (folder / "reports").mkdir()
    (folder / "reports/all.json").write_text(json.dumps(EVERY_FIELD))

    def start(*arguments):
        agent = start_agent(node, "--reports-dir", folder / "reports", "--plugin-dir", folder / "plugins",
                            *arguments, config=config)
        until_equal(lambda: property_of(node.cnr, "cards"), "first")
        return agent.wait_until_synced()

    with contextlib.ExitStack() as stack:
        start.plugin = Plugin(folder / "plugins/cards.sock")
        stack.callback(start.plugin.stop)
        yield start


@pytest.fixture
def official_crd(request, cluster):
    """Replaces ours for one test, unless the parameter is None."""
    if request.param:
        cluster.install_crd(yaml.safe_load((request.getfixturevalue("data") / "crds" / request.param).read_text()))
    yield
    if request.param:
        cluster.install_crd()


def official(name):
    return pytest.param(name, marks=pytest.mark.outside_data)


@pytest.fixture(params=[None, official("nrt.yaml")])
def nrt_crd(request, api):
    """The tests' own, and then the official one."""
    definition = request.getfixturevalue("data") / "crds" / request.param if request.param else OUR_DEFINITION
    with nrt_crd_installed(api, definition):
        yield


@pytest.mark.parametrize("official_crd", [None, official("cnr-2026.yaml")], indirect=True)
def test_the_cnr_is_stored_unpruned(official_crd, node, start):
    node.run(pod("db", container(2)))
    agent = start()
    stored, ours = node.cnr, agent.get("/v1/cnr")
    assert (stored["spec"], stored["status"]) == (ours["spec"], ours["status"])
    assert stored["metadata"]["labels"] == EVERY_FIELD["metadata"]["labels"]
    assert stored["spec"]["taints"] == [{"key": PRESSURE_TAINT, "effect": "NoSchedule", "qosLevel": "reclaimed_cores"}]
    assert set(cnr.zones(stored, "Shelf")["a"]) == set(EVERY_FIELD["status"]["topologyZone"][0])
    assert all(cnr.per_numa(stored, "allocatable", "resource.katalyst.kubewharf.io/reclaimed_memory").values())
    assert [item.get("podList") for item in stored["status"]["nodeMetricStatus"]["groupMetric"]] == [
        None, ["default/db"], None, None]
    assert agent.warnings == []


@pytest.mark.parametrize("official_crd", [official("cnr-2023.yaml")], indirect=True)
def test_the_crd_of_2023_gets_the_old_taint_effect_and_no_write_loop(official_crd, node, start):
    agent = start()
    old_form = [{"key": PRESSURE_TAINT, "effect": "NoScheduleForReclaimedTasks"}]
    until_equal(lambda: node.cnr["spec"]["taints"], old_form)
    writes = agent.wait_until_synced().status["cnr"]["writes"]
    start.plugin.say("second")
    until_equal(lambda: property_of(node.cnr, "cards"), "second")
    assert agent.wait_until_synced().status["cnr"]["writes"] == writes + 1
    assert node.cnr["spec"]["taints"] == old_form and agent.warnings == []


def nrt_of(node):
    return node.api.get(node.nrt_path) or {}


def content(nrt):
    return {key: nrt.get(key) for key in ("attributes", "topologyPolicies", "zones")}


def available(nrt, *resources):
    return [{item["name"]: item["available"] for item in zone["resources"] if item["name"] in resources}
            for zone in nrt["zones"]]


def test_the_nrt_is_stored_unpruned_and_repaired(nrt_crd, node, api, start):
    def zone(index, costs, amounts):
        return {"name": f"node-{index}", "type": "Node",
                "costs": [{"name": f"node-{other}", "value": cost} for other, cost in enumerate(costs)],
                "resources": [{"name": name, "capacity": capacity, "allocatable": free, "available": free}
                              for name, (capacity, free) in sorted((amounts | no_hugepages).items())]}

    no_hugepages = {"hugepages-1Gi": ("0", "0"), "hugepages-2Mi": ("0", "0")}
    expected = {
        "attributes": [{"name": "nodeTopologyPodsFingerprint", "value": NO_PODS},
                       {"name": "nodeTopologyPodsFingerprintMethod", "value": "all"},
                       {"name": "topologyManagerPolicy", "value": "single-numa-node"},
                       {"name": "topologyManagerScope", "value": "container"}],
        "topologyPolicies": ["SingleNUMANodeContainerLevel"],
        "zones": [zone(0, [10, 32], {"cpu": ("8", "7"), "memory": ("16Gi", "15Gi")}),
                  zone(1, [32, 10], {"cpu": ("8", "8"), "memory": ("16Gi", "16Gi"), GPU: ("2", "2")})]}
    agent = start("--publish-nrt")
    until_equal(lambda: content(nrt_of(node)), expected)
    assert [owner["uid"] for owner in nrt_of(node)["metadata"]["ownerReferences"]] == [node.object["metadata"]["uid"]]
    until(lambda: agent.status["nrt"]["inSync"])
    assert agent.status["nrt"]["writes"] == 1

    theirs = {"name": "theirs", "value": "a"}
    api.patch(node.nrt_path, {"zones": [], "topologyPolicies": None, "attributes": [theirs]})
    until_equal(lambda: content(nrt_of(node)), expected | {"attributes": expected["attributes"] + [theirs]})
    api.delete(node.nrt_path)
    until_equal(lambda: content(nrt_of(node)), expected)
    assert agent.warnings == []


@pytest.mark.parametrize("mode, fingerprint", [("Shared", NO_PODS), ("Dedicated", TEST_POD_0)])
def test_the_fingerprint_beside_a_completed_job_and_a_pending_pod(api, node, start_agent, mode, fingerprint):
    node.run(pod("test-pod-0", container(1, image="exit"), restartPolicy="Never"))
    until_equal(lambda: api.get(f"{PODS}/test-pod-0")["status"]["phase"], "Succeeded")
    node.bind(pod("stuck", container(2), inits=[container(2)]))
    with nrt_crd_installed(api):
        start_agent(node, "--publish-nrt", config=f"nrt: {{informerMode: {mode}}}")
        until_equal(lambda: available(nrt_of(node) or {"zones": []}, "cpu"), [{"cpu": "5"}, {"cpu": "8"}])
        assert cnr.attributes(nrt_of(node))["nodeTopologyPodsFingerprint"] == fingerprint


def test_the_nrt_follows_pods_and_counts_what_init_containers_hold(nrt_crd, node, start):
    def state():
        nrt = until(lambda: nrt_of(node), "the object")
        return cnr.attributes(nrt)["nodeTopologyPodsFingerprint"], available(nrt, "cpu", "memory", GPU)

    free = [{"cpu": "7", "memory": "15Gi"}, {"cpu": "8", "memory": "16Gi", GPU: "2"}]
    start("--publish-nrt")
    node.run(pod("test-pod-0", {"image": "pause"}))
    until_equal(state, (TEST_POD_0, free))
    node.delete("test-pod-0")
    until_equal(state, (NO_PODS, free))
    node.run(pod("test-pod-0", container(2, "1Gi", {GPU: 1}), inits=[init(3, "1Gi", {GPU: 1})]))
    until_equal(state, (TEST_POD_0, [free[0], {"cpu": "5", "memory": "15Gi", GPU: "1"}]))
    node.delete("test-pod-0")
    until_equal(state, (NO_PODS, free))
