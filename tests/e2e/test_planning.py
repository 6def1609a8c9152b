"""`estimate` on top of what runs, as a user with only the read-only role. Real kubelets then carry the plans out."""
import contextlib
import json

import pytest

from harness import cnr
from harness.agent import Agent, cli
from harness.api import PODS
from harness.node import FOR_CHURN
from harness.pods import container, deployment, pod
from harness.reader import Reader
from harness.wait import until, until_equal

BUDGETS = "/apis/policy/v1/namespaces/default/poddisruptionbudgets"
APART = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [
    {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": "db"}}}]}}


def labelled(app, manifest):
    manifest["metadata"]["labels"] = {"app": app}
    return manifest


# By node. Each has NUMA nodes of 7 and 8 CPUs, and only the last has a fast disk besides the first.
RESIDENTS = [
    [labelled("db", pod("db-0", container(5), affinity=APART)),
     pod("cache", container(3), nodeSelector={"disk": "fast"}, volumes=[{"name": "scratch", "emptyDir": {}}]),
     pod("packets", container(4))],
    [labelled("db", pod("db-1", container(2), affinity=APART)), pod("batch", container(8))],
    [pod("web", container(4))]]


@pytest.fixture(scope="module")
def nodes(make_module_node):
    return [make_module_node(config=FOR_CHURN, flags=[f"--node-labels=disk={disk}"])
            for disk in ("fast", "slow", "fast")]


@pytest.fixture
def reader(cluster, api, nodes):
    with contextlib.ExitStack() as stack:
        for node, residents in zip(nodes, RESIDENTS):
            for resident in residents:
                node.run(resident)
            stack.enter_context(Agent.on(node))
        until_equal(lambda: [len(cnr.allocations(node.cnr)) for node in nodes], [3, 2, 1])
        yield Reader(cluster)
    api.delete(f"{PODS}?gracePeriodSeconds=0")
    for node in nodes:
        until(lambda: not node.state("cpu").get("entries"), "the kubelet to let go")


def test_a_drain_is_carried_out_pod_by_pod_and_none_is_rejected(api, nodes, reader):
    drained, slow, fast = nodes
    api.create(BUDGETS, {"metadata": {"name": "db"},
                         "spec": {"minAvailable": 2, "selector": {"matchLabels": {"app": "db"}}}})
    try:
        plan = reader.json("estimate", "--drain", drained.name)
        text = reader.text("estimate", "--drain", drained.name)
    finally:
        api.delete(f"{BUDGETS}/db")
    assert (plan["nodes"], plan["unplaced"], plan["caveats"]) == (0, [], [])
    assert {move["name"]: (move["to"], move["budgets"], move["localStorage"]) for move in plan["moves"]} == {
        "db-0": (fast.name, ["db"], False), "cache": (fast.name, [], True), "packets": (slow.name, [], False)}
    assert text.startswith(f"No new node is needed to drain {drained.name}\n")
    assert "loses local storage; no controller would make it again" in text and "db allows 0 disruptions" in text

    manifests = {resident["metadata"]["name"]: resident for resident in RESIDENTS[0]}
    for move in plan["moves"]:
        drained.delete(move["name"])
        next(node for node in nodes if node.name == move["to"]).run(manifests[move["name"]])
    assert drained.pods() == []


def test_the_waiting_pods_fill_the_nodes_and_then_ask_for_more(api, nodes, reader):
    assert reader.text("estimate").startswith("No pod needs a new node\n")
    for index in range(3):
        api.create(PODS, pod(f"wide-{index}", container(6)))
    plan = reader.json("estimate")
    assert (plan["nodes"], plan["placed"], [kind["node"] for kind in plan["templates"]]) == (
        1, 3, [f"like-{nodes[0].name}"])
    (filled,) = plan["existing"]
    assert (filled["node"], len(filled["pods"])) == (nodes[2].name, 1)
    nodes[2].run(pod("first", container(6)))
    for node in nodes:
        node.bind(pod(f"second-{node.port}", container(6)))
        assert node.verdict(f"second-{node.port}") == "TopologyAffinityError"


def test_snapshots_give_the_clusters_answer_for_the_difference_and_for_a_loss(nodes, reader):
    (reader.home / "db.json").write_text(json.dumps(deployment("db", 4, pod("", container(5), affinity=APART))))
    (reader.home / "cluster.json").write_text(reader.text("snapshot"))
    live, saved = (reader.json("estimate", "-f", "db.json", *source) for source in ((), ("--existing", "cluster.json")))
    assert live == saved and (live["placed"], live["nodes"], live["lowerBound"]) == (2, 1, 0)
    assert reader.json("estimate", "--spare", 1)["nodes"] == 0
    two = reader.json("estimate", "--spare", 2)
    assert (two["nodes"], two["spare"]["exhaustive"], two["spare"]["worstLoss"]["nodes"]) == (
        1, True, [nodes[0].name, nodes[1].name])
    assert "PodTermsUnread" in reader.json("estimate", "--spare", 1, "--existing", "cluster.json")["caveatCodes"]


@pytest.mark.parametrize("arguments, message", [
    (("--drain", "a", "--cpu", 1), "add --cluster or --existing"),
    (("--mix", "--cpu", 1), "give --template"),
    (("--existing", "/dev/null"), "snapshots have no waiting pods"),
    (("--spare", -1), "--spare")])
def test_a_question_that_cannot_be_answered_is_refused(arguments, message):
    result = cli("estimate", "--config", "/dev/null", *arguments)
    assert (result.returncode, result.stdout) == (2, "") and message in result.stderr, result.stderr
