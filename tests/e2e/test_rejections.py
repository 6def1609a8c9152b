"""What is said of a pod that the kubelet rejects or that waits: in an Event, the log, the status, and by `why`."""
import contextlib

import pytest

from harness import cnr
from harness.api import DEPLOYMENTS, EVENTS, PODS
from harness.node import FOR_CHURN
from harness.pods import container, deployment, pod
from harness.reader import Reader
from harness.wait import until, until_equal

SHORTAGE = "short of cpu by 2 on NUMA 0, held by default/db (3)"
STORM = 40


@pytest.fixture(scope="module")
def node(make_module_node):
    """Its NUMA nodes have 4 and 3 CPUs free."""
    node = make_module_node(config=FOR_CHURN)
    node.run(pod("db", container(3)))
    node.run(pod("cache", container(5)))
    return node


@pytest.fixture
def agent(node, api, start_agent):
    yield start_agent(node).wait_until_synced()
    api.delete(DEPLOYMENTS)
    api.delete("/apis/apps/v1/namespaces/default/replicasets")
    api.delete(f"{PODS}?fieldSelector=metadata.name!=db,metadata.name!=cache&gracePeriodSeconds=0")
    api.delete(f"{EVENTS}?fieldSelector=source=cnr-agent")


@pytest.fixture
def reader(cluster):
    return Reader(cluster)


def our_events(api, node):
    return [event for event in api.get(f"{EVENTS}?fieldSelector=source=cnr-agent")["items"]
            if event["source"]["host"] == node.name]


def test_kubectl_describe_shows_what_was_short(cluster, api, node, agent):
    node.bind(pod("wide", container(6)))
    (event,) = until(lambda: our_events(api, node), "the Event")
    assert (event["type"], event["reason"], event["count"]) == ("Warning", "TopologyAffinityError", 1)
    assert SHORTAGE in cluster.kubectl("describe", "pod", "wide")
    (last,) = agent.status["rejections"]["last"]
    assert (last["pod"], last["explanation"]) == ("wide", event["message"])
    assert 'cnr_agent_rejections_total{reason="TopologyAffinityError"} 1\n' in agent.get("/metrics")


def test_an_event_names_no_pod_of_another_namespace(api, node, agent):
    elsewhere = "/api/v1/namespaces/kube-public"
    api.create(f"{elsewhere}/pods", pod("wide", container(6), nodeName=node.name))
    try:
        (event,) = until(lambda: api.get(f"{elsewhere}/events?fieldSelector=source=cnr-agent")["items"], "the Event")
        assert "held by 1 pod of other namespaces" in event["message"] and "default/" not in event["message"]
        assert SHORTAGE in agent.log
    finally:
        api.delete(f"{elsewhere}/pods/wide?gracePeriodSeconds=0")
        api.delete(f"{elsewhere}/events")


def test_a_deployments_storm_is_one_event_that_is_counted_up_and_why_explains_it(cluster, api, node, agent, reader):
    def rejected():
        return sum(item["status"]["phase"] == "Failed" for item in node.pods())

    with cluster.controlling():
        with cluster.scheduling():
            api.create(DEPLOYMENTS, deployment("web", 1, pod("", container(6))))
            until(lambda: rejected() >= STORM, "the storm", timeout=90)

        def settled():
            (event,) = our_events(api, node)
            assert event["count"] == rejected() == agent.status["rejections"]["byReason"]["TopologyAffinityError"]
            return event

        event = until(settled)
        assert 1 < agent.log.count("was rejected with") < STORM / 2
        assert f"({event['count']} pods of ReplicaSet/web-" in agent.log
        assert SHORTAGE in cluster.kubectl("describe", "pod", event["involvedObject"]["name"])

        result = reader.run("kubectl", "cnr", "why", "deployment/web")
        assert f"The kubelet of {node.name} rejected {event['count']} pods with TopologyAffinityError" in result.stdout
        assert SHORTAGE in result.stdout
        assert reader.json("why", "deploy", "web") == reader.json("why", "deployment.apps/web")
        # The Event has moved on from the first pod, and still answers for it.
        first = min(node.pods(), key=lambda item: (item["status"]["phase"] != "Failed",
                                                   int(item["metadata"]["resourceVersion"])))
        (rejection,) = reader.json("why", first["metadata"]["name"])["rejections"]
        assert rejection["count"] == 1 and SHORTAGE in rejection["explanation"]


def test_why_does_not_advise_on_a_revision_that_has_been_mended(cluster, api, node, agent, reader):
    with cluster.controlling(), cluster.scheduling():
        api.create(DEPLOYMENTS, deployment("mended", 1, pod("", container(6))))
        until(lambda: our_events(api, node), "a rejection")
        cluster.kubectl("set", "resources", "deployment/mended", "--requests=cpu=2", "--limits=cpu=2")

        def mended():
            answer = reader.json("why", "deployment/mended")
            assert answer["pods"]["running"] == 1 and answer["pods"]["waiting"] == 0
            return answer

        answer = until(mended)
    assert answer["rejections"] and answer["outlooks"] == []
    assert any("its template has changed since" in note for note in answer["notes"])


def test_why_tells_what_was_short_then_and_what_fits_now(api, node, agent, reader):
    node.run(pod("passing", container(4)))
    node.bind(pod("late", container(4)))
    until(lambda: our_events(api, node), "the Event")
    node.delete("passing")
    until_equal(lambda: len(cnr.allocations(node.cnr)), 2)
    text = reader.text("why", "late")
    assert "held by default/passing (4)" in text and "For a pod like late, 1 of 1 node fits now." in text
    node.delete("late")
    assert "held by default/passing (4)" in reader.text("why", "pod/late"), "the Event outlives the pod"


def test_why_tells_what_stops_a_waiting_pod_and_what_would_let_it_in(cluster, api, node, agent, reader):
    with cluster.scheduling():
        for manifest in (pod("large", container(8)), pod("picky", container(2), nodeSelector={"disk": "ssd"})):
            api.create(PODS, manifest)
            until(lambda: api.get(f"{PODS}/{manifest['metadata']['name']}")["status"].get("conditions"),
                  "the scheduler")
    text = reader.text("why", "large")
    assert "large waits for a node, and 0 of 1 node fits." in text
    assert "Scheduler:     0/1 nodes are available: 1 Insufficient cpu" in text
    assert "it would fit as app0: cpu 4, memory 100Mi" in text
    (outlook,) = reader.json("why", "picky")["outlooks"]
    assert outlook["nodes"] == [{
        "node": node.name, "conclusion": "DoesNotFit", "reason": "node(s) didn't match Pod's node affinity/selector",
        "details": "the node has no label disk",
        "cure": "another node selector or node affinity, or labels that match it"}]


@pytest.mark.parametrize("words, status, message", [
    (["db"], 0, "Pod default/db: 1 pod running.\nNo pod waits for a node, and none was rejected."),
    (["db", "-n", "kube-public"], 2, 'the namespace kube-public has no pod "db"; check the name'),
    (["service/db"], 2, '"service" is not a kind that this command knows'),
    (["a", "b", "c"], 2, "name one pod")])
def test_why_of_something_that_is_well_or_does_not_exist(node, reader, words, status, message):
    result = reader.run("kubectl-cnr", "why", *words)
    assert result.returncode == status and message in result.stdout + result.stderr


def test_a_workload_without_pods_is_judged_by_its_template(api, node, agent, reader):
    with contextlib.ExitStack() as stack:
        api.create(DEPLOYMENTS, deployment("idle", 0, pod("", container(6))))
        stack.callback(api.delete, f"{DEPLOYMENTS}/idle")
        assert "For a pod of its template, 0 of 1 node fits." in reader.text("why", "deployment/idle")


def test_an_agent_that_does_not_publish_writes_no_event(api, node, start_agent):
    agent = start_agent(node, "--no-publish")
    agent.get("/readyz")
    node.bind(pod("wide", container(6)))
    until(lambda: "was rejected with" in agent.log, "the log")
    node.delete("wide")
    assert our_events(api, node) == []
