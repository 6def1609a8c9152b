"""What the CNR says while the kubelet dies, starts, or cannot be known."""
import contextlib
import json

import pytest

from harness import cnr
from harness.api import CNRS
from harness.node import STATIC_MANAGERS
from harness.pods import container, pod
from harness.wait import until, until_equal


@pytest.fixture(scope="module")
def node(make_module_node):
    return make_module_node()


def health(node):
    return cnr.condition(node.cnr, "SourcesHealthy")


@contextlib.contextmanager
def history(node):
    """A list that afterwards has each version of the CNR from within the block."""
    versions = []
    with node.api.watch(CNRS, f"metadata.name={node.name}") as events:
        yield versions
        node.api.patch(node.cnr_path, {"metadata": {"labels": {"end": "here"}}})
        while not versions or "end" not in versions[-1]["metadata"].get("labels", {}):
            versions.append(json.loads(events.readline())["object"])


def test_no_version_across_restarts_shows_a_held_cpu_as_free_or_no_cpu_at_all(emptied, start_agent):
    node = emptied
    agent = start_agent(node)
    held = {(0, node.run(pod("db", container(6)))): {"cpu": "6", "memory": "100Mi"},
            (1, node.run(pod("cache", container(4)))): {"cpu": "4", "memory": "100Mi"}}
    until_equal(lambda: cnr.allocations(node.cnr), held)
    with history(node) as versions:
        for scope, noticed, with_agent in [("Pod", False, False), ("Container", True, False), ("Pod", False, True),
                                           ("Container", False, False)]:
            node.stop_kubelet()
            if noticed:
                until_equal(lambda: health(node)["status"], "False")
            if with_agent:
                agent.stop()
                agent.start()
            # The new scope shows when the agent has read the new kubelet.
            node.configure(STATIC_MANAGERS | {"topologyManagerScope": scope.lower()})
            node.start_kubelet()
            until_equal(lambda: (node.cnr["status"]["topologyPolicy"], health(node)["status"]),
                        (f"SingleNUMANode{scope}Level", "True"))
    assert len(versions) > 4
    for stored in versions:
        assert cnr.allocations(stored) == held
        assert cnr.per_numa(stored, "allocatable", "cpu") == {"0": "7", "1": "8"}
        assert stored["status"]["resources"]["allocatable"]["cpu"] == "15"
        assert stored["status"]["topologyPolicy"].startswith("SingleNUMANode")


def test_a_killed_kubelet_is_named_though_its_socket_stays(emptied, start_agent):
    node = emptied
    agent = start_agent(node).wait_until_synced()
    until_equal(lambda: health(node)["status"], "True")
    node.stop_kubelet()
    try:
        # Sooner than any periodic reading would find out.
        until_equal(lambda: health(node)["status"], "False", timeout=15)
        assert node.pod_resources_socket.is_socket()
        assert "source kubelet: cannot ask the kubelet" in health(node)["message"]
        assert any("cannot ask the kubelet" in warning for warning in agent.warnings)
    finally:
        node.start_kubelet()
    until_equal(lambda: health(node)["status"], "True")


def test_with_the_kubelet_reporter_off_nothing_is_allocatable_and_a_condition_says_so(emptied, start_agent):
    node = emptied
    node.run(pod("db", container(2)))
    first = start_agent(node)
    until(lambda: cnr.allocations(node.cnr), "the allocation")
    first.stop()

    second = start_agent(node, config="reporters: {kubelet: false}").wait_until_synced()
    stored = node.cnr
    assert stored["status"]["resources"]["allocatable"] == {} and cnr.allocations(stored) == {}
    assert [zone["resources"]["allocatable"] for zone in cnr.zones(stored).values()] == [{}, {}]
    assert cnr.per_numa(stored, "capacity", "cpu") == {"0": "8", "1": "8"}
    condition = cnr.condition(stored, "AllocationsComplete")
    assert (condition["status"], condition["reason"]) == ("False", "KubeletReporterOff")
    second.stop()

    start_agent(node).wait_until_synced()
    assert cnr.allocations(node.cnr) and cnr.condition(node.cnr, "AllocationsComplete") == {}


def test_an_unknown_kubelet_configuration_leaves_the_stored_policy_alone(make_node, start_agent):
    node = make_node(config=STATIC_MANAGERS | {"enableDebuggingHandlers": False, "enableSystemLogHandler": False})
    start_agent(node).wait_until_synced().stop()
    (node.kubelet_dir / "config.yaml").unlink()
    try:
        with history(node) as versions:
            agent = start_agent(node)
            until_equal(lambda: cnr.condition(node.cnr, "KubeletConfigConfirmed")["reason"], "NotFound")
            consumer = node.run(pod("db", container(2)))
            until_equal(lambda: list(cnr.allocations(node.cnr)), [(0, consumer)])
        assert {stored["status"]["topologyPolicy"] for stored in versions} == {"SingleNUMANodeContainerLevel"}
        agent.stop()
    finally:
        node.api.delete(node.cnr_path)
