"""Kubelets as they are found: by default, self-signed, restarting, and with unreadable files."""
import json

import pytest

from harness import cnr
from harness.machine import Machine
from harness.node import STATIC_MANAGERS
from harness.pods import GPU, container, pod
from harness.wait import until, until_equal

SELF_SIGNED = {"tlsCertFile": "", "tlsPrivateKeyFile": ""}


def config_condition(report):
    condition = cnr.condition(report, "KubeletConfigConfirmed")
    return condition.get("status"), condition.get("reason")


def test_a_default_kubelets_reservations_are_shared_out(make_node, start_agent):
    node = make_node(Machine(hugepages={"1Gi": 2}), config={"systemReserved": {"cpu": "200m"}},
                     flags=["--kube-reserved=cpu=300m,memory=924Mi"])
    node.add_devices(GPU, {"gpu": [1]})
    agent = start_agent(node).wait_until_synced()
    consumer = node.run(pod("db", container(2, "1Gi", {GPU: 1})))
    until_equal(lambda: cnr.allocations(node.cnr), {(1, consumer): {GPU: "1"}})
    assert node.cnr["status"]["topologyPolicy"] == "None"
    assert cnr.per_numa(node.cnr, "allocatable", "cpu") == {"0": "7750m", "1": "7750m"}
    assert cnr.per_numa(node.cnr, "allocatable", "memory") == {"0": "13824Mi", "1": "13824Mi"}
    assert node.cnr["status"]["resources"]["allocatable"] | {"pods": "250"} == node.object["status"]["allocatable"]
    assert agent.warnings == []


def test_without_configz_the_node_corrects_the_files_and_settings_override_both(make_node, start_agent):
    node = make_node(config={"enableDebuggingHandlers": False, "enableSystemLogHandler": False,
                             "topologyManagerPolicy": "restricted"}, flags=["--kube-reserved=cpu=1"])
    agent = start_agent(node).wait_until_synced()
    assert node.cnr["status"]["topologyPolicy"] == "RestrictedContainerLevel"
    assert config_condition(node.cnr) == ("False", "Unconfirmed")
    assert "enableDebuggingHandlers" in cnr.condition(node.cnr, "KubeletConfigConfirmed")["message"]
    assert cnr.per_numa(node.cnr, "allocatable", "cpu") == {"0": "7500m", "1": "7500m"}
    agent.stop()

    start_agent(node, config="kubelet: {overrides: {topologyManagerPolicy: best-effort, kubeReserved: {cpu: 2}}}")
    until_equal(lambda: config_condition(node.cnr), ("True", "SetInSettings"))
    assert node.cnr["status"]["topologyPolicy"] == "BestEffortContainerLevel"
    assert cnr.per_numa(node.cnr, "allocatable", "cpu") == {"0": "7", "1": "7"}


def test_a_self_signed_kubelet_is_trusted_through_its_certificate_alone(make_node, start_agent):
    node = make_node(config=STATIC_MANAGERS | SELF_SIGNED, flags=["--topology-manager-policy=restricted"])
    agent = start_agent(node).wait_until_synced()
    consumer = node.run(pod("db", container(2)))
    until_equal(lambda: cnr.allocations(node.cnr), {(0, consumer): {"cpu": "2", "memory": "100Mi"}})
    assert config_condition(node.cnr) == ("True", "ReadFromKubelet")
    assert node.cnr["status"]["topologyPolicy"] == "RestrictedContainerLevel"
    agent.stop()

    wrong = node.cluster.issue("impostor", f"/CN={node.name}", f"DNS:{node.name}", signed=False)[0]
    agent = start_agent(node, config=f"kubelet: {{certificate: {wrong}}}")
    until_equal(lambda: config_condition(node.cnr), ("False", "Unconfirmed"))
    assert node.cnr["status"]["topologyPolicy"] == "SingleNUMANodeContainerLevel"
    assert len(agent.warnings) == 1 and "set kubelet.certificate" in agent.warnings[0]


@pytest.fixture(scope="module")
def node(make_module_node):
    return make_module_node()


def health(node):
    return cnr.condition(node.cnr, "SourcesHealthy").get("status")


def test_while_the_kubelet_is_down_nothing_held_is_published_as_free(emptied, start_agent):
    node = emptied
    agent = start_agent(node)
    held = {(0, node.run(pod("db", container(2)))): {"cpu": "2", "memory": "100Mi"}}
    until_equal(lambda: cnr.allocations(node.cnr), held)
    events = node.api.watch(node.cnr_path.rpartition("/")[0], f"metadata.name={node.name}")

    node.stop_kubelet()
    node.pod_resources_socket.unlink()
    until_equal(lambda: health(node), "False")
    assert "source kubelet: cannot ask the kubelet" in cnr.condition(node.cnr, "SourcesHealthy")["message"]
    agent.stop()
    agent.start()
    until(lambda: "reporter kubelet" in cnr.condition(node.cnr, "SourcesHealthy")["message"])
    assert agent.ask("GET", "/readyz")[0] == 503
    assert cnr.zones(agent.get("/v1/cnr"))["0"]["resources"]["allocatable"] == {}

    node.configure(STATIC_MANAGERS | {"topologyManagerScope": "pod"})
    node.start_kubelet()
    until_equal(lambda: (health(node), node.cnr["status"]["topologyPolicy"]), ("True", "SingleNUMANodePodLevel"))
    last = node.cnr["metadata"]["resourceVersion"]
    for line in events:
        stored = json.loads(line)["object"]
        assert cnr.allocations(stored) == held
        if stored["metadata"]["resourceVersion"] == last:
            break


def test_a_restart_of_the_kubelet_brings_its_new_policy(emptied, start_agent):
    start_agent(emptied).wait_until_synced()
    emptied.stop_kubelet()
    emptied.configure(STATIC_MANAGERS | {"topologyManagerPolicy": "restricted"})
    emptied.start_kubelet()
    until_equal(lambda: (emptied.cnr["status"]["topologyPolicy"], config_condition(emptied.cnr)),
                ("RestrictedContainerLevel", ("True", "ReadFromKubelet")))


@pytest.mark.parametrize("content, cause", [
    ("", "not valid JSON"),
    ('{"policyName": "static", "defaultCpuSet": "0-15", "podEntries": {"uid": "1"}}', "a format that we do not know")])
def test_an_unreadable_state_file_is_unknown_and_not_empty(emptied, start_agent, content, cause):
    start_agent(emptied)
    held = {(0, emptied.run(pod("db", container(2)))): {"cpu": "2", "memory": "100Mi"}}
    until_equal(lambda: cnr.allocations(emptied.cnr), held)
    file = emptied.kubelet_dir / "cpu_manager_state"
    good = file.read_text()
    file.write_text(content)
    until(lambda: cause in cnr.condition(emptied.cnr, "SourcesHealthy").get("message", ""))
    assert cnr.allocations(emptied.cnr) == held
    file.write_text(good)
    until_equal(lambda: health(emptied), "True")


def test_hotplug_and_hugepages_are_followed(make_node, start_agent):
    node = make_node(config={})
    start_agent(node).wait_until_synced()
    node.machine.write(node.root, offline={2, 5})
    until_equal(lambda: cnr.per_numa(node.cnr, "capacity", "cpu"), {"0": "7", "1": "7"}, timeout=10)
    node.machine.hugepages["1Gi"] = 3
    node.machine.write(node.root)
    until_equal(lambda: cnr.per_numa(node.cnr, "capacity", "hugepages-1Gi"), {"0": "3Gi", "1": "3Gi"}, timeout=10)
    until_equal(lambda: cnr.per_numa(node.cnr, "capacity", "cpu"), {"0": "8", "1": "8"})
