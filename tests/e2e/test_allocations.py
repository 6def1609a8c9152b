"""Pods come and go on a kubelet with static managers, and the CNR agrees with it."""
import json
import random

import pytest

from harness import cnr
from harness.agent import cli
from harness.api import PODS
from harness.machine import GIB, Machine
from harness.node import STATIC_MANAGERS
from harness.pods import GPU, VF, container, init, pod, sidecar
from harness.wait import until, until_equal


@pytest.fixture(scope="module")
def node(make_module_node):
    node = make_module_node(Machine(hugepages={"1Gi": 2}, caches_per_numa=2))
    node.add_devices(GPU, {f"gpu{index}": [index // 4] for index in range(8)})
    return node


@pytest.fixture
def agent(emptied, start_agent):
    return start_agent(emptied).wait_until_synced()


def expect_allocations(node, expected):
    until_equal(lambda: cnr.allocations(node.cnr), expected)


def expect_agreement(node):
    def agrees():
        assert cnr.published_holdings(node.cnr) == cnr.kubelet_holdings(node)
        return True

    until(agrees)


def test_an_empty_node_shows_the_kubelets_figures(node, agent):
    until(lambda: "CPUPressure" in json.dumps(node.cnr))  # It takes two samples.
    stored = node.cnr
    assert stored["status"]["topologyPolicy"] == "SingleNUMANodeContainerLevel"
    assert cnr.zones(stored)["0"]["resources"] == {
        "capacity": {"cpu": "8", "memory": "16Gi", "hugepages-1Gi": "2Gi", "hugepages-2Mi": "0", GPU: "4"},
        "allocatable": {"cpu": "7", "memory": "13Gi", "hugepages-1Gi": "2Gi", "hugepages-2Mi": "0", GPU: "4"}}
    assert cnr.attributes(cnr.zones(stored)["0"])["reserved_cpu_list"] == "0"
    for field in ("capacity", "allocatable"):
        assert stored["status"]["resources"][field] | {"pods": "250"} == node.object["status"][field]
    assert {item["type"]: item["status"] for item in stored["status"]["conditions"]} == {
        "AgentReady": "True", "SourcesHealthy": "True", "KubeletConfigConfirmed": "True",
        "CPUPressure": "False", "MemoryPressure": "False", "NumaMemoryPressure": "False"}
    assert agent.get("/v1/cnr")["status"] == stored["status"]
    assert agent.warnings == []


def test_a_pod_shows_and_goes(node, agent):
    consumer = node.run(pod("db", container(2, "1Gi", {"hugepages-1Gi": "1Gi", GPU: 1}), container(1, "1Gi")))
    expect_allocations(node, {(0, consumer): {"cpu": "3", "memory": "2Gi", "hugepages-1Gi": "1Gi", GPU: "1"}})
    assert cnr.zones(node.cnr, "L3CacheGroup")["0"]["allocations"] == [{"consumer": consumer, "requests": {"cpu": "3"}}]
    assert cnr.per_numa(node.cnr, "allocatable", "cpu") == {"0": "7", "1": "8"}
    node.delete("db")
    expect_allocations(node, {})


def test_what_a_finished_init_container_holds_is_not_free(make_node, start_agent):
    node = make_node(Machine(sockets=1))
    start_agent(node)
    first = node.run(pod("first", container(2), inits=[init(3)]))
    second = node.run(pod("second", container(2)))
    expect_allocations(node, {(0, first): {"cpu": "3", "memory": "100Mi"},
                              (0, second): {"cpu": "2", "memory": "100Mi"}})
    node.bind(pod("third", container(3)))
    assert node.verdict("third") == "TopologyAffinityError"


@pytest.mark.parametrize("with_api", [True, False])
def test_devices_of_a_pod_that_is_gone_are_free_though_the_checkpoint_keeps_them(emptied, start_agent, with_api):
    emptied.run(pod("bystander", {"name": "idle", "image": "pause"}))
    gone = emptied.run(pod("all", container("100m", more={GPU: 4}), container("100m", more={GPU: 4})))
    emptied.delete("all")
    until(lambda: not (emptied.kubelet_dir / "pods" / gone.split("/")[2]).exists())
    assert len(emptied.state("device")["Data"]["PodDeviceEntries"]) == 2
    agent = start_agent(emptied, kubeconfig=None if with_api else False)
    until_equal(lambda: cnr.allocations(agent.get("/v1/cnr")), {})
    assert cnr.per_numa(agent.get("/v1/cnr"), "allocatable", GPU) == {"0": "4", "1": "4"}


def test_finished_and_rejected_pods_hold_nothing(node, agent):
    node.bind(pod("job", init(2), restartPolicy="Never"))
    node.bind(pod("misplaced", container(2), nodeSelector={"no": "such"}))
    assert node.verdict("misplaced") == "NodeAffinity"
    until(lambda: node.api.get(f"{PODS}/job")["status"]["phase"] == "Succeeded")
    consumer = node.run(pod("witness", container("500m")))
    expect_allocations(node, {(0, consumer): {"memory": "100Mi"}})


def test_a_force_deleted_pod_is_released_and_its_name_reused(node, agent):
    node.run(pod("same", container(2)))
    node.api.delete(f"{PODS}/same?gracePeriodSeconds=0")
    expect_allocations(node, {})
    consumer = node.run(pod("same", container(4)))
    expect_allocations(node, {(0, consumer): {"cpu": "4", "memory": "100Mi"}})


@pytest.mark.parametrize("namespace", ["default", "absent"])
def test_a_static_pod_counts_with_or_without_its_mirror(node, agent, namespace):
    static = pod("static", container(2))
    static["metadata"]["namespace"] = namespace
    manifest = node.root / "manifests/static.json"
    manifest.write_text(json.dumps(static))
    uid = until(lambda: next((uid for uid, held in node.state("cpu").get("entries", {}).items()
                              if held == {"app0": "1,9"} and (node.kubelet_dir / "pods" / uid).exists()), None))
    if namespace == "default":
        uid = until(node.pods)[0]["metadata"]["uid"]
    expect_allocations(node, {(0, f"{namespace}/static-{node.name}/{uid}"): {"cpu": "2", "memory": "100Mi"}})
    manifest.unlink()
    expect_allocations(node, {})


def test_random_pods_come_and_go(node, agent):
    choose = random.Random(1)
    names = []

    def amounts():
        return (choose.choice([1, 2, 3, "300m"]), choose.choice(["200Mi", "1Gi"]),
                choose.choice([{}, {}, {GPU: 1}, {"hugepages-1Gi": "1Gi"}]))

    for turn in range(4):
        for index in range(4):
            names.append(f"random-{turn}-{index}")
            node.bind(pod(names[-1], container(*amounts()),
                          inits=choose.choice([[], [init(*amounts())], [sidecar(*amounts())]])))
        for name in names:
            node.verdict(name)
        expect_agreement(node)
        assert cnr.allocations(node.cnr)
        choose.shuffle(names)
        node.delete(*(names.pop() for _ in range(3)))
        expect_agreement(node)
    assert agent.warnings == []


def test_report_needs_neither_agent_nor_credentials(emptied):
    consumer = emptied.run(pod("db", container(2), inits=[init(3)]))
    report = json.loads(cli("report", "-o", "json", node=emptied).stdout)
    assert cnr.allocations(report) == {(0, consumer): {"cpu": "3", "memory": "100Mi"}}
    assert "default/db holds cpu 3, memory 100Mi" in cli("report", node=emptied).stdout
    assert emptied.cnr is None


def test_memory_that_spans_nodes_is_split_as_the_kubelet_charged_it(make_node, start_agent):
    node = make_node(config=STATIC_MANAGERS | {"topologyManagerPolicy": "best-effort", "topologyManagerScope": "pod"})
    start_agent(node)
    consumer = node.run(pod("wide", container("500m", "20Gi")))
    expect_allocations(node, {(0, consumer): {"memory": "15Gi"}, (1, consumer): {"memory": "5Gi"}})
    assert node.state("memory")["machineState"]["1"]["memoryMap"]["memory"]["reserved"] == 5 * GIB
    assert node.cnr["status"]["topologyPolicy"] == "BestEffortPodLevel"


def test_devices_come_fall_ill_and_lie_about_their_place(make_node, start_agent):
    node = make_node()
    agent = start_agent(node).wait_until_synced()
    assert cnr.per_numa(node.cnr, "allocatable", VF) == {"0": None, "1": None}
    node.add_devices(VF, {f"vf{index}": [1] for index in range(8)})
    until_equal(lambda: cnr.per_numa(node.cnr, "allocatable", VF), {"0": None, "1": "8"})

    gpus = node.add_devices(GPU, {f"gpu{index}": [0] for index in range(4)})
    until_equal(lambda: cnr.per_numa(node.cnr, "allocatable", GPU), {"0": "4", "1": None})
    gpus.set_unhealthy("gpu2")
    until_equal(lambda: [cnr.per_numa(node.cnr, field, GPU)["0"] for field in ("allocatable", "capacity")], ["3", "4"])
    gpus.stop()
    until_equal(lambda: cnr.per_numa(node.cnr, "allocatable", GPU)["0"], "0")

    odd = "example.com/odd"
    node.add_devices(odd, {"on-both": [0, 1], "on-no-such-node": [7], "without-topology": []})
    until_equal(lambda: cnr.per_numa(node.cnr, "allocatable", odd), {"0": "1", "1": None})
    assert node.cnr["status"]["resources"]["allocatable"][odd] == "3"

    node.add_devices("example.com/many", {f"a-long-name-for-a-device-{index}": [0] for index in range(3000)})
    until_equal(lambda: cnr.per_numa(node.cnr, "allocatable", "example.com/many")["0"], "3k")
    assert agent.warnings == []
