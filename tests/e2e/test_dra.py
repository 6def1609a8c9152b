"""DRA devices, with a simulated driver under the real kubelet and scheduler."""
import contextlib
import json

import pytest
import yaml

from harness import chart, cnr
from harness.agent import cli
from harness.api import PODS
from harness.cluster import RBAC
from harness.dra import DraDriver
from harness.machine import write_files
from harness.node import STATIC_MANAGERS
from harness.pods import GPU, container, pod
from harness.wait import until, until_equal

DRIVER = "gpu.example.com"
UNIT = f"{DRIVER}/device"
GPU_ADDRESS, ACCELERATOR_ADDRESS = "0000:81:00.0", "0000:82:00.0"
DEVICES = {
    # Its driver is wrong about its NUMA node, and sysfs is right.
    "gpu": {"resource.kubernetes.io/pciBusID": {"string": GPU_ADDRESS}, "numaNode": {"int": 0}},
    "accelerator": {"resource.kubernetes.io/pciBusID": {"string": ACCELERATOR_ADDRESS}},
    "stated": {"dra.net/numaNode": {"int": 0}},
    "nowhere": {}}


@pytest.fixture(scope="module")
def node(make_module_node):
    # The kubelet may ask for a pod's claim before the API server's authorizer has heard of the pod. It then asks again
    # only at its next sync, which by default is over a minute later.
    made = make_module_node(
        config=STATIC_MANAGERS | {"featureGates": {"DRAExtendedResource": True}, "syncFrequency": "3s"})
    for address, kind in ((GPU_ADDRESS, "0x030200"), (ACCELERATOR_ADDRESS, "0x120000")):
        write_files(made.root / "sys/bus/pci/devices" / address, {"class": kind, "numa_node": 1})
    return made


@pytest.fixture
def driver(emptied):
    devices = {name: attributes | {"id": {"string": name}} for name, attributes in DEVICES.items()}
    with contextlib.closing(DraDriver(emptied, DRIVER, devices)) as made:
        yield made
        emptied.delete(*(item["metadata"]["name"] for item in emptied.pods()))  # While it can still unprepare.


def published(node):
    """{device: (the types and names of the zones down to its own, its consumers)}"""
    def walk(zones, path):
        for zone in zones:
            here = [*path, f"{zone['type']} {zone['name']}"]
            if device := cnr.attributes(zone).get("dra_device"):
                assert (zone["resources"]["capacity"], zone["resources"]["allocatable"]) == ({UNIT: "1"}, {UNIT: "1"})
                yield device, (here, {one["consumer"]: one["requests"] for one in zone.get("allocations", [])})
            yield from walk(zone.get("children", []), here)

    return dict(walk(node.cnr["status"]["topologyZone"], []))


def with_users(node, **users):
    own = f"DRADevice {DRIVER}/{node.name}"
    places = {"gpu": ["Socket 1", "Numa 1", f"GPU {GPU_ADDRESS}"], "nowhere": [f"{own}/nowhere"],
              "accelerator": ["Socket 1", "Numa 1", f"{own}/accelerator"],
              "stated": ["Socket 0", "Numa 0", f"{own}/stated"]}
    return {name: (place, {user: {UNIT: "1"} for user in users.get(name, [])}) for name, place in places.items()}


def schedule(node, name, claim):
    """Returns the pod as a consumer, once it runs."""
    app = container(2)
    app["resources"]["claims"] = [{"name": "device"}]
    uid = node.api.create(PODS, pod(name, app, nodeSelector={"kubernetes.io/hostname": node.name}, **claim))
    assert node.verdict(name) == ""
    return f"default/{name}/{uid['metadata']['uid']}"


def test_a_claim_shows_under_its_numa_node_and_pod_and_leaves_with_the_pod(driver, node, start_agent):
    agent = start_agent(node).wait_until_synced()
    until_equal(lambda: published(node), with_users(node))
    with node.cluster.scheduling():
        on_gpu = driver.claim("gpu", "it.id == 'gpu'")
        trainer, watcher = schedule(node, "trainer", on_gpu), schedule(node, "watcher", on_gpu)
        router = schedule(node, "router", driver.claim("stated", "it.id == 'stated'"))
    until_equal(lambda: published(node), with_users(node, gpu=[trainer, watcher], stated=[router]))

    report = cli("report", "--config", "/dev/null", "--kubeconfig", node.cluster.kubeconfig(), node=node).stdout
    below_gpu = report.partition(f"GPU {GPU_ADDRESS}")[2].splitlines()
    assert f"DRA device gpu; of {DRIVER}" in below_gpu[0]
    assert below_gpu[1].endswith(f"default/trainer holds {UNIT} 1")

    node.delete("trainer", "router")
    until_equal(lambda: published(node), with_users(node, gpu=[watcher]))
    node.delete("watcher")
    until_equal(lambda: published(node), with_users(node))
    node.api.delete(driver.slice_path)
    until_equal(lambda: published(node), {})
    assert agent.warnings == []
    assert not [request for request in node.cluster.agent_requests() if request[1] == "resourceclaims"]


def test_while_the_kubelets_file_is_unreadable_no_device_is_free(driver, node, start_agent):
    def allocatable():
        return [zone["resources"].get("allocatable") for zone in cnr.zones(node.cnr, "DRADevice").values()]

    start_agent(node).wait_until_synced()
    until_equal(allocatable, [{UNIT: "1"}] * 3)
    file = node.kubelet_dir / "dra_manager_state"
    good = file.read_text()
    file.write_text(good[:10])
    try:
        until_equal(allocatable, [None] * 3)
        assert file.name in cnr.condition(node.cnr, "DRADevicesCurrent")["message"]
        assert cnr.condition(node.cnr, "SourcesHealthy")["status"] == "True"
    finally:
        file.write_text(good)
    until_equal(allocatable, [{UNIT: "1"}] * 3)


def test_a_kubelet_that_has_lost_its_file_frees_no_device_while_the_pod_runs(driver, node, start_agent):
    def allocatable():
        return [zone["resources"].get("allocatable") for zone in cnr.zones(node.cnr, "DRADevice").values()]

    start_agent(node).wait_until_synced()
    with node.cluster.scheduling():
        schedule(node, "router", driver.claim("stated", "it.id == 'stated'"))
    until_equal(lambda: node.api.get(f"{PODS}/router")["status"]["phase"], "Running")
    node.stop_kubelet()
    (node.kubelet_dir / "dra_manager_state").unlink()
    node.start_kubelet()
    driver.publish()
    until(lambda: "lacks the running pod default/router" in cnr.condition(node.cnr, "DRADevicesCurrent").get(
        "message", ""), "the condition")
    assert allocatable() == [None] * 3
    node.delete("router")
    until_equal(allocatable, [{UNIT: "1"}] * 3)


def test_fit_leaves_open_a_resource_that_dra_may_back(driver, node, start_agent):
    agent = start_agent(node).wait_until_synced()

    def answer():
        return agent.ask("POST", "/v1/fit", json.dumps(pod("trainer", container(2, more={GPU: 1}))))[1]

    workload = answer()["workloads"][0]
    assert (workload["schedulerReasons"], workload["replicasExact"]) == ([], False)
    assert [text.partition(":")[0] for text in workload["notEvaluated"]] == [GPU]
    assert "does not see DRA devices" in workload["warnings"][0]
    node.api.delete(driver.slice_path)
    until_equal(lambda: [reason["message"] for reason in answer()["schedulerReasons"]], [f"Insufficient {GPU}"])


@pytest.fixture
def older_role(cluster):
    """A kubeconfig with all rights but that to the slices."""
    rules = yaml.safe_load((chart.PACKAGING / "rbac.yaml").read_text())["rules"]
    cluster.api.create(f"{RBAC}/clusterroles", {"metadata": {"name": "older"}, "rules": [
        rule for rule in rules if rule["resources"] != ["resourceslices"]]})
    cluster.api.create(f"{RBAC}/clusterrolebindings", {
        "metadata": {"name": "older"}, "subjects": [{"kind": "User", "name": "stranger"}],
        "roleRef": {"kind": "ClusterRole", "name": "older"}})
    yield cluster.kubeconfig("stranger")
    cluster.api.delete(f"{RBAC}/clusterrolebindings/older")
    cluster.api.delete(f"{RBAC}/clusterroles/older")


def test_without_the_right_the_agent_works_as_before_and_doctor_says_why(driver, node, older_role, start_agent):
    def doctor():
        checks = json.loads(cli("doctor", "--config", "/dev/null", "--kubeconfig", older_role, "-o", "json",
                                node=node).stdout)["checks"]
        return {check["name"]: check["detail"] for check in checks if check["result"] != "ok"}

    until_equal(doctor, dict.fromkeys(("list resourceslices", "watch resourceslices"),
                                      "forbidden, so no DRA device is published"))
    before = len(node.cluster.agent_requests())
    agent = start_agent(node, kubeconfig=older_role).wait_until_synced()
    for name in ("a", "b", "c"):
        consumer = node.run(pod(name, container(2)))
        until(lambda: consumer in str(cnr.allocations(node.cnr)), "the allocation")
    assert (published(node), agent.warnings) == ({}, [])
    assert cnr.condition(node.cnr, "SourcesHealthy")["status"] == "True"
    assert "RBAC forbids" in agent.status["draProblem"]
    assert node.cluster.agent_requests()[before:].count(("list", "resourceslices")) == 1
