"""Kubelets as they are found: by default, self-signed, and with unreadable files."""
import contextlib
import json
import shutil
import subprocess

import pytest

from harness import cnr
from harness.machine import Machine
from harness.machine import write_files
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


def expired_certificate(folder, name):
    """A self-signed one, and its key."""
    certificate, key = folder / f"{name}.crt", folder / f"{name}.key"
    request = subprocess.run(["openssl", "req", "-new", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1",
                              "-noenc", "-subj", f"/CN={name}", "-keyout", key], check=True, capture_output=True).stdout
    subprocess.run(["openssl", "x509", "-req", "-key", key, "-days", "-1", "-out", certificate], input=request,
                   check=True, capture_output=True)
    assert subprocess.run(["openssl", "x509", "-checkend", "0", "-in", certificate], capture_output=True).returncode
    return certificate, key


def test_a_kubelet_whose_own_certificate_has_expired_is_trusted_by_its_key_alone(make_node, start_agent, folder):
    node = make_node(config=STATIC_MANAGERS | SELF_SIGNED)
    node.stop_kubelet()
    for file in expired_certificate(folder, node.name):
        shutil.copy(file, node.kubelet_dir / f"pki/kubelet{file.suffix}")
    node.start_kubelet()
    agent = start_agent(node).wait_until_synced()
    assert (config_condition(node.cnr), agent.warnings) == (("True", "ReadFromKubelet"), [])
    agent.stop()

    start_agent(node, config=f"kubelet: {{certificate: {expired_certificate(folder, node.name)[0]}}}")
    until_equal(lambda: config_condition(node.cnr), ("False", "Unconfirmed"))


@pytest.mark.parametrize("distribution, path", [("aks", "certs/kubeletserver.crt"), ("openshift", "kubelet-ca.crt")])
def test_a_distributions_certificate_verifies_its_kubelet(make_node, start_agent, folder, distribution, path):
    certificate, key = expired_certificate(folder, "kubelet")
    node = make_node(config=STATIC_MANAGERS | {"tlsCertFile": str(certificate), "tlsPrivateKeyFile": str(key)})
    write_files(folder / "etc/kubernetes", {path: certificate.read_text()})
    over_etc = ["sh", "-c", f'mount -t overlay overlay -o lowerdir={folder}/etc:/etc /etc && exec "$@"', "sh"]
    start_agent(node, config=f"kubelet: {{distribution: {distribution}}}", prefix=over_etc).wait_until_synced()
    assert config_condition(node.cnr) == ("True", "ReadFromKubelet")


@pytest.fixture(scope="module")
def node(make_module_node):
    return make_module_node()


def health(node):
    return cnr.condition(node.cnr, "SourcesHealthy").get("status")


@contextlib.contextmanager
def rewritten(file, content):
    good = file.read_text()
    file.write_text(json.dumps(content))
    try:
        yield
    finally:
        file.write_text(good)


def test_a_state_file_of_another_format_is_unknown_and_not_empty(emptied, start_agent):
    start_agent(emptied)
    held = {(0, emptied.run(pod("db", container(2)))): {"cpu": "2", "memory": "100Mi"}}
    until_equal(lambda: cnr.allocations(emptied.cnr), held)
    with rewritten(emptied.state_path("cpu"), {"policyName": "static", "pools": {"shared": "0-15"}}):
        until(lambda: "defaultCpuSet: is missing" in cnr.condition(emptied.cnr, "SourcesHealthy").get("message", ""))
        assert cnr.allocations(emptied.cnr) == held
    until_equal(lambda: health(emptied), "True")


def test_state_files_as_from_1_37_are_read_and_a_new_key_is_only_noted(emptied, start_agent):
    def wrapped(manager, **more):
        return {"data": json.dumps(emptied.state(manager) | more), "dataChecksum": 1}

    held = {(0, emptied.run(pod("db", container(2)))): {"cpu": "2", "memory": "100Mi"}}
    cpus, memory = wrapped("cpu", leases={"db": 1}), wrapped("memory")
    with rewritten(emptied.state_path("cpu"), cpus), rewritten(emptied.state_path("memory"), memory):
        agent = start_agent(emptied).wait_until_synced()
        assert (cnr.allocations(emptied.cnr), health(emptied)) == (held, "True")
        assert cnr.condition(emptied.cnr, "AllocationsComplete")["message"].endswith("passes over: leases")
        answer = agent.ask("POST", "/v1/fit", json.dumps(pod("new", container(2))))[1]
        assert (answer["fits"], answer["caveatCodes"]) == (True, ["StateFilesNewer"])
    until_equal(lambda: cnr.condition(emptied.cnr, "AllocationsComplete"), {})


def test_hotplug_and_hugepages_are_followed(make_node, start_agent):
    node = make_node(config={})
    start_agent(node).wait_until_synced()
    node.machine.write(node.root, offline={2, 5})
    until_equal(lambda: cnr.per_numa(node.cnr, "capacity", "cpu"), {"0": "7", "1": "7"}, timeout=10)
    node.machine.hugepages["1Gi"] = 3
    node.machine.write(node.root)
    until_equal(lambda: cnr.per_numa(node.cnr, "capacity", "hugepages-1Gi"), {"0": "3Gi", "1": "3Gi"}, timeout=10)
    until_equal(lambda: cnr.per_numa(node.cnr, "capacity", "cpu"), {"0": "8", "1": "8"})
