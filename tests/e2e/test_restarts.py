"""What the CNR says when an agent restarts and knows less of the kubelet than the last."""
import pytest

from harness import cnr, history
from harness.node import STATIC_MANAGERS
from harness.pods import container, pod
from harness.wait import until, until_equal


@pytest.fixture(scope="module")
def node(make_module_node):
    return make_module_node()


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
    first = node.cnr
    start_agent(node)
    until_equal(lambda: cnr.condition(node.cnr, "KubeletConfigConfirmed")["reason"], "NotFound")
    consumer = node.run(pod("db", container(2)))
    until_equal(lambda: list(cnr.allocations(node.cnr)), [(0, consumer)])
    versions = history.versions(first, node.cnr)
    assert {stored["status"]["topologyPolicy"] for stored in versions} == {"SingleNUMANodeContainerLevel"}
