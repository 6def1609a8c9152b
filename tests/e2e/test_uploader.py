"""The object in a real API server, beside other writers."""
import json
import signal
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from harness import cnr, programs
from harness.agent import cli
from harness.api import ApiError
from harness.pods import container, pod
from harness.reader import Reader
from harness.wait import until, until_equal

PRESSURES = ("CPUPressure", "MemoryPressure", "NumaMemoryPressure")
OWNED = "node.katalyst.kubewharf.io/cnr-agent-owned"


@pytest.fixture
def node(make_node):
    """One for each test. These count writes, and a deleted pod that lingers in the kubelet's files costs one more."""
    return make_node()


@pytest.fixture
def agent(node, start_agent):
    return start_agent(node).wait_until_synced()


def properties(stored):
    return {item["propertyName"]: item for item in stored["spec"].get("nodeResourceProperties", [])}


def append(api, node, section, field, item):
    """As a careful writer would: read, change, and write on condition that nobody else has."""
    while True:
        stored = api.get(node.cnr_path)
        patch = {"metadata": {"resourceVersion": stored["metadata"]["resourceVersion"]},
                 section: {field: stored[section].get(field, []) + [item]}}
        try:
            return api.patch(node.cnr_path + ("/status" if section == "status" else ""), patch)
        except ApiError as error:
            if error.status != 409:
                raise


def test_the_node_owns_the_object_and_kubectl_shows_columns(node, agent):
    assert node.cnr["metadata"]["ownerReferences"] == [{
        "apiVersion": "v1", "kind": "Node", "name": node.name, "uid": node.object["metadata"]["uid"],
        "controller": True, "blockOwnerDeletion": False}]
    heading, row = (line.split() for line in node.cluster.kubectl("get", "kcnr", node.name).splitlines())
    assert dict(zip(heading[:-1], row)) == {"NAME": node.name, "READY": "True", "HEALTHY": "True", "NUMA": "2",
                                            "POLICY": "SingleNUMANodeContainerLevel", "CPU": "15", "MEMORY": "31Gi",
                                            "FREE-CPUS": "7,8", "FREE-MEMORY": "15Gi,16Gi"}


def test_outside_edits_and_deletion_are_repaired(node, api, agent):
    def content():
        stored = node.cnr or {}
        return stored.get("spec"), stored.get("status"), stored.get("metadata", {}).get("ownerReferences")

    right = content()
    for part, patch in [("/status", {"status": {"topologyZone": [{"type": "Socket", "name": "9"}]}}),
                        ("/status", {"status": {"topologyPolicy": "None", "resources": {"capacity": {"gold": 1}}}}),
                        ("/status", {"status": {"conditions": None}}),
                        ("", {"spec": None, "metadata": {"annotations": None, "ownerReferences": None}})]:
        api.patch(node.cnr_path + part, patch)
        until_equal(content, right)
    api.delete(node.cnr_path)
    until_equal(content, right)
    assert agent.warnings == []


def test_other_writers_entries_survive_a_race(node, api, agent):
    def interfere(other):
        for index in range(40):
            append(other, node, "status", "conditions", {"type": f"Theirs{index}", "status": "True"})
            append(other, node, "spec", "taints",
                   {"key": f"theirs/{index}", "effect": "NoSchedule", "qosLevel": "shared_cores"})
            other.patch(node.cnr_path, {"metadata": {"labels": {f"l{index}": "x"}, "annotations": {f"a{index}": "x"}}})

    state_file = node.kubelet_dir / "cpu_manager_state"
    good = state_file.read_text()
    with ThreadPoolExecutor() as pool:
        rival = pool.submit(interfere, api.another())
        while not rival.done():  # Each turn makes the agent rewrite the list of conditions.
            for text, healthy in (("", "False"), (good, "True")):
                state_file.write_text(text)
                until_equal(lambda: cnr.condition(node.cnr, "SourcesHealthy")["status"], healthy)
        rival.result()
    stored = node.cnr
    assert {item["type"] for item in stored["status"]["conditions"]} == {
        "AgentReady", "SourcesHealthy", "KubeletConfigConfirmed", *PRESSURES,
        *(f"Theirs{index}" for index in range(40))}
    assert [taint["key"] for taint in stored["spec"]["taints"]] == [f"theirs/{index}" for index in range(40)]
    assert (len(stored["metadata"]["labels"]), len(stored["metadata"]["annotations"])) == (40, 41)


def test_after_a_restart_only_our_own_leftovers_are_removed(node, api, agent, start_agent):
    append(api, node, "spec", "nodeResourceProperties", {"propertyName": "rack", "propertyValues": ["r1"]})
    agent.stop()
    start_agent(node, config="reporters: {properties: false, kubelet: false, pressure: false}").wait_until_synced()
    assert list(properties(node.cnr)) == ["rack"]
    assert json.loads(node.cnr["metadata"]["annotations"][OWNED]) == {
        "conditions": ["AgentReady", "AllocationsComplete", "SourcesHealthy"]}
    assert cnr.condition(node.cnr, "KubeletConfigConfirmed") == {}
    assert [zone["resources"]["allocatable"] for zone in cnr.zones(node.cnr).values()] == [{}, {}]


def test_a_restart_after_a_kill_writes_nothing(node, agent):
    version = node.cnr["metadata"]["resourceVersion"]
    agent.stop()
    agent.start()
    assert agent.wait_until_synced().status["cnr"]["writes"] == 0
    assert node.cnr["metadata"]["resourceVersion"] == version


def test_a_clean_stop_says_so_and_a_second_agent_waits_its_turn(node, agent, start_agent):
    second = start_agent(node, socket=agent.socket)
    until(lambda: second.warnings)
    assert "another agent holds the lock" in second.warnings[0]
    second.pause()
    assert agent.stop(signal.SIGTERM) == 0
    assert cnr.condition(node.cnr, "AgentReady")["status"] == "False"
    assert not agent.socket.exists()
    second.child.send_signal(signal.SIGCONT)
    second.wait_until_synced()
    assert cnr.condition(node.cnr, "AgentReady")["status"] == "True"


def test_a_writer_that_keeps_undoing_ours_is_named(node, api, agent):
    def undo_until_named():
        api.patch(f"{node.cnr_path}/status?fieldManager=old-agent", {"status": {"topologyPolicy": "None"}})
        return agent.status["cnr"].get("rival")

    assert until(undo_until_named) == "old-agent"
    assert "old-agent keeps undoing our writes" in cli("status", "--socket", agent.socket).stdout
    assert agent.status["cnr"]["writes"] < 20


def test_no_publish_writes_nothing_and_shows_the_difference(node, api, agent, start_agent):
    trial = start_agent(node, "--no-publish", socket=agent.socket.with_name("trial.sock")).wait_until_synced()
    agent.stop()
    api.patch(f"{node.cnr_path}/status", {"status": {"topologyPolicy": "None"}})
    version = node.cnr["metadata"]["resourceVersion"]
    consumer = node.run(pod("db", container(2)))
    until_equal(lambda: len(trial.status["cnr"]["differences"]), 5)
    differences = {item["path"]: (item["live"], item["ours"]) for item in trial.status["cnr"]["differences"]}
    assert differences["status.topologyZone[Socket/0].attributes[node_free_cpus].value"] == ("7,8", "5,8")
    assert differences["status.topologyPolicy"] == ("None", "SingleNUMANodeContainerLevel")
    assert differences[f"status.topologyZone[Socket/0].children[Numa/0].allocations[{consumer}]"][0] is None
    assert "ours: SingleNUMANodeContainerLevel" in cli("status", "--socket", trial.socket).stdout
    assert trial.stop(signal.SIGTERM) == 0
    assert node.cnr["metadata"]["resourceVersion"] == version


def test_pods_cost_one_list_and_one_watch_and_a_burst_is_coalesced(node, start_agent):
    before = len(node.cluster.agent_requests())
    start_agent(node).wait_until_synced()
    for index in range(40):
        node.bind(pod(f"small-{index}", container("100m")))
    until_equal(lambda: len(cnr.allocations(node.cnr)), 40, timeout=60)
    requests = Counter(node.cluster.agent_requests()[before:])
    assert 2 <= requests.pop(("patch", "customnoderesources/status")) < 40
    assert requests == {(verb, resource): 1 for verb in ("list", "watch")
                        for resource in ("pods", "nodes", "resourceslices", "customnoderesources")} | {
                            ("create", "customnoderesources"): 1}


def altered_crd():
    """Ours, but it prunes the zones' attributes and the conditions' reasons, and gives properties a default."""
    crd = json.loads(json.dumps(yaml.safe_load((programs.PROJECT / "packaging/crd.yaml").read_text())))
    schema = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]
    del schema["status"]["properties"]["topologyZone"]["items"]["properties"]["attributes"]
    del schema["status"]["properties"]["conditions"]["items"]["properties"]["reason"]
    schema["spec"]["properties"]["nodeResourceProperties"]["items"]["properties"]["unit"] = {
        "type": "string", "default": "none"}
    return crd


@pytest.fixture
def with_crd(cluster):
    yield cluster.install_crd
    cluster.install_crd()


def expect_one_write_for_one_change(node, agent):
    """A write loop would never be in sync, and would show in the count."""
    assert agent.wait_until_synced().status["cnr"]["writes"] == 2
    consumer = node.run(pod("db", container("500m")))
    until_equal(lambda: cnr.allocations(node.cnr), {(0, consumer): {"memory": "100Mi"}})
    assert agent.wait_until_synced().status["cnr"]["writes"] == 3


def test_pruned_and_defaulted_fields_cause_no_write_loop(with_crd, node, start_agent):
    with_crd(altered_crd())
    expect_one_write_for_one_change(node, start_agent(node))
    assert properties(node.cnr)["cpu"]["unit"] == "none"
    assert "reason" not in cnr.condition(node.cnr, "AgentReady")


@pytest.mark.outside_data
@pytest.mark.parametrize("name", ["cnr-2023.yaml", "cnr-2026.yaml"])
def test_the_official_crds_store_all_of_it(data, with_crd, node, start_agent, name):
    with_crd(yaml.safe_load((data / "crds" / name).read_text()))
    agent = start_agent(node)
    expect_one_write_for_one_change(node, agent)
    for section in ("spec", "status"):
        assert node.cnr[section] == agent.get("/v1/cnr")[section]
    assert Reader(node.cluster).json("nodes", node.name)["nodes"][0]["pinsCpus"]
