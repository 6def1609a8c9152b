"""Answers in the moments when the kubelet, its Node and its files are out of step."""
import json
import re

import pytest

from harness import cnr, history
from harness.agent import cli
from harness.node import STATIC_MANAGERS
from harness.pods import GPU, container, pod
from harness.wait import until, until_equal


def fit(agent, manifest):
    status, answer = agent.ask("POST", "/v1/fit", json.dumps(manifest))
    assert status == 200, answer
    return answer


def burstable(name, cpus):
    return pod(name, {"image": "pause", "resources": {"requests": {"cpu": str(cpus)}}})


def test_a_deferred_resize_counts_for_the_scheduler_and_not_for_the_kubelet(make_node, start_agent):
    node = make_node()
    agent = start_agent(node).wait_until_synced()
    node.run(burstable("growing", 4))
    node.run(burstable("other", 8))
    assert node.resize("growing", {"requests": {"cpu": "8"}}) == "Deferred"
    until(lambda: "Deferred" in json.dumps(agent.get("/v1/snapshot")), "the agent to see that")

    answer = fit(agent, burstable("small", 2))
    assert [reason["message"] for reason in answer["schedulerReasons"]] == ["Insufficient cpu"]
    assert answer["kubeletReason"] == ""
    assert fit(agent, burstable("large", 4))["kubeletReason"] == "OutOfcpu"
    node.bind(burstable("large", 4))
    assert node.verdict("large") == "OutOfcpu"
    node.run(burstable("small", 2))


def test_devices_follow_their_plugin_while_the_node_does_not(make_node, start_agent):
    node = make_node()
    plugin = node.add_devices(GPU, {"gpu0": [0], "gpu1": [0]})
    agent = start_agent(node).wait_until_synced()
    # From here on the kubelet writes its Node only as it starts.
    node.stop_kubelet()
    node.configure(STATIC_MANAGERS | {"nodeStatusUpdateFrequency": "1h"})
    node.start_kubelet(with_plugins=False)
    until_equal(lambda: node.object["status"]["allocatable"].get(GPU), "0")
    plugin.register()
    until(lambda: all(source["healthy"] for source in agent.status["sources"]), "the agent to see the plugin")

    def wanting_a_gpu(name):
        return pod(name, container(1, more={GPU: 1}))

    until_equal(lambda: fit(agent, wanting_a_gpu("first"))["caveatCodes"], ["NodeBehind"])
    assert fit(agent, wanting_a_gpu("first"))["kubeletReason"] == ""
    node.run(wanting_a_gpu("first"))

    stated = node.object["status"]["allocatable"]
    plugin.stop()
    until_equal(lambda: cnr.per_numa(node.cnr, "allocatable", GPU)["0"], "0")
    assert fit(agent, wanting_a_gpu("second"))["kubeletReason"] == "TopologyAffinityError"
    node.bind(wanting_a_gpu("second"))
    assert node.verdict("second") == "TopologyAffinityError"
    assert node.object["status"]["allocatable"] == stated  # So it was not the Node that told.


@pytest.mark.parametrize("lost", [["cpu"], ["cpu", "memory"]], ids="-".join)
def test_a_kubelet_that_has_lost_state_files_shows_nothing_as_free(make_node, start_agent, lost):
    def held_cpus(stored):
        return sum(cnr.amount(requests["cpu"]) for requests in cnr.allocations(stored).values())

    node = make_node()
    agent = start_agent(node).wait_until_synced()
    for name in "abc":
        node.run(pod(name, container(2)))
    first = until(lambda: held_cpus(stored := node.cnr) == 6 and stored, "the allocations")
    node.stop_kubelet()
    for manager in lost:
        node.state_path(manager).unlink()
    # As a user who has no rights, it hears of no pod.
    node.kubelet.command.append(f"--kubeconfig={node.cluster.kubeconfig('stranger')}")
    node.kubelet.start()
    until(lambda: "has yet to admit again" in json.dumps(agent.status), "the agent to wait for the kubelet")
    assert "StateStale" in fit(agent, pod("new", container(2)))["caveatCodes"]
    node.stop_kubelet()
    node.kubelet.command.pop()
    node.start_kubelet()
    until(lambda: all(source["healthy"] for source in agent.status["sources"]), "the agent to recover")
    assert {held_cpus(stored) for stored in history.versions(first, agent.wait_until_synced() and node.cnr)} == {6}


def move_memory(node):
    for numa, change in ((0, -40 << 10), (1, 40 << 10)):
        meminfo = node.root / f"sys/devices/system/node/node{numa}/meminfo"
        meminfo.write_text(re.sub(r"(?<=MemTotal: )\d+", lambda kib: str(int(kib[0]) + change), meminfo.read_text()))


@pytest.mark.parametrize("change, file, cause", [
    (move_memory, "memory_manager_state", "NUMA node 0 had 16Gi of memory when it was written, and now has 16344Mi"),
    (lambda node: node.machine.write(node.root, offline={3, 11}), "cpu_manager_state", "the CPUs 3,11, which are not"),
    (lambda node: node.configure(STATIC_MANAGERS | {"cpuManagerPolicy": "none"}), "cpu_manager_state",
     "written with the manager static, and the configuration has it off")], ids=["memory", "cpus", "policy"])
def test_doctor_says_why_a_kubelet_refuses_its_state_and_its_cure_works(make_node, change, file, cause):
    def state_check():
        checks = json.loads(cli("doctor", "--config", "/dev/null", "-o", "json", node=node).stdout)["checks"]
        return next(check for check in checks if check["name"] == "state files")

    node = make_node()
    assert state_check()["result"] == "ok"
    node.stop_kubelet()
    change(node)
    node.kubelet.start()
    until(lambda: not node.kubelet.running, "the kubelet to give up")
    check = state_check()
    assert check["result"] == "failed"
    assert f"refuses {file}" in check["detail"]
    assert cause in check["detail"]
    assert f"remove {file}" in check["fix"]
    (node.kubelet_dir / file).unlink()
    node.start_kubelet()
    until_equal(lambda: state_check()["result"], "ok")
