"""The stock kube-scheduler with our extender, on real kubelets whose NUMA nodes have 7 and 8 CPUs."""
import contextlib
import signal

import pytest

from harness.agent import Agent, cli
from harness.api import DEPLOYMENTS, PODS
from harness.node import FOR_CHURN
from harness.pods import container, deployment, pod
from harness.replicas import add_replica, remove_replica
from harness.scheduling import Extender, opted_in, our_scheduler, stopping, why_waiting
from harness.wait import until, until_equal

BUDGETS = "/apis/policy/v1/namespaces/default/poddisruptionbudgets"
PRIORITIES = "/apis/scheduling.k8s.io/v1/priorityclasses"


@pytest.fixture(scope="module")
def nodes(make_module_node):
    return [make_module_node(config=FOR_CHURN) for _ in range(3)]


@pytest.fixture
def agents(nodes, api):
    with contextlib.ExitStack() as stack:
        yield [stack.enter_context(Agent.on(node)).wait_until_synced() for node in nodes]
    api.delete(f"{PODS}?gracePeriodSeconds=0")
    for node in nodes:
        until(lambda: not node.state("cpu").get("entries"), "the kubelet to let go")


@pytest.fixture
def extender(cluster, agents):
    with our_scheduler(cluster) as extender:
        yield extender


@pytest.fixture
def urgent(api):
    api.create(PRIORITIES, {"metadata": {"name": "urgent"}, "value": 1000})
    yield "urgent"
    api.delete(f"{PRIORITIES}/urgent")


def only_on(node):
    return {"nodeSelector": {"kubernetes.io/hostname": node.name}}


def phases(api):
    return sorted(item["status"]["phase"] for item in api.get(PODS)["items"])


def node_of(api, name):
    return api.get(f"{PODS}/{name}")["spec"].get("nodeName")


def staying(node):
    """A victim makes room as soon as it has stopped, which is before it is gone from the API server."""
    return {item["metadata"]["name"] for item in node.pods() if "deletionTimestamp" not in item["metadata"]}


def run_in_order(node, cpus_by_name, **spec):
    for name, cpus in cpus_by_name.items():
        node.run(pod(name, container(cpus), **spec))


def test_the_deployment_that_made_a_storm_makes_no_failed_pod(cluster, api, nodes, extender):
    for node, resident in zip(nodes, ((3, 5), (3,), (3,))):
        run_in_order(node, {f"{node.name}-{cpus}": cpus for cpus in resident})
    # The third replica finds 7 free CPUs on the first node, and at most 4 on one NUMA node.
    with cluster.controlling():
        api.create(DEPLOYMENTS, deployment("web", 3, opted_in(pod("", container(6)))))
        until_equal(lambda: phases(api), ["Pending"] + ["Running"] * 6)
        (third,) = api.get(f"{PODS}?fieldSelector=spec.nodeName=")["items"]
        until(lambda: "node(s) have no NUMA node with 6 free CPUs" in why_waiting(api, third["metadata"]["name"]))
        assert phases(api) == ["Pending"] + ["Running"] * 6
    assert extender.metric('binds_total{result="bound"}') == 2


def test_a_waiting_pod_is_woken_by_a_change_that_only_the_cnr_shows(api, nodes, agents, extender):
    node = nodes[0]
    run_in_order(node, {"db": 3, "cache": 5})
    until(lambda: agents[0].status["cnr"]["inSync"] and "cache" in str(node.cnr), "the upload")
    agents[0].pause()
    node.delete("db")
    api.create(PODS, opted_in(pod("wide", container(6), **only_on(node))))
    until(lambda: "no NUMA node with 6 free CPUs" in why_waiting(api, "wide"), "the refusal")
    agents[0].child.send_signal(signal.SIGCONT)
    assert node.verdict("wide") == ""  # Left alone, the scheduler would wait five minutes.
    assert extender.metric("wakes_total") >= 1


def test_preemption_takes_the_fewest_victims_that_let_the_pod_in(api, nodes, extender, urgent):
    node = nodes[0]
    # By totals, the newest pods would go, of which each NUMA node has some.
    run_in_order(node, {"a": 3, "b": 5, "c": 4, "d": 3})
    api.create(PODS, opted_in(pod("wide", container(5), priorityClassName=urgent, **only_on(node))))
    assert node.verdict("wide") == ""
    assert staying(node) == {"a", "c", "d", "wide"}


def test_nobody_is_evicted_for_a_pod_that_would_still_be_rejected(api, nodes, extender, urgent):
    node = nodes[0]
    run_in_order(node, {"a": 4, "b": 4})
    api.create(PODS, opted_in(pod("wide", container(9), priorityClassName=urgent, **only_on(node))))
    until(lambda: "preemption" in why_waiting(api, "wide"), "the scheduler's last word")
    assert [item["metadata"].get("deletionTimestamp") for item in node.pods()] == [None, None]
    assert "nominatedNodeName" not in api.get(f"{PODS}/wide")["status"]


def test_preemption_keeps_a_budget_at_the_cost_of_more_victims(cluster, api, nodes, agents, urgent):
    node = nodes[0]
    run_in_order(node, {"db": 7, "a": 2, "b": 2, "c": 2, "d": 2})
    api.patch(f"{PODS}/db", {"metadata": {"labels": {"app": "db"}}})
    api.create(BUDGETS, {"metadata": {"name": "db"},
                         "spec": {"minAvailable": 1, "selector": {"matchLabels": {"app": "db"}}}})
    try:
        with our_scheduler(cluster):
            api.create(PODS, opted_in(pod("wide", container(4), priorityClassName=urgent, **only_on(node))))
            assert node.verdict("wide") == ""
    finally:
        api.delete(f"{BUDGETS}/db")
    left = staying(node)
    assert "db" in left and len(left) == 4


def test_nobody_is_evicted_from_a_stale_node(api, nodes, agents, extender, urgent):
    node = nodes[0]
    run_in_order(node, {"a": 7, "b": 8})
    agents[0].stop(signal.SIGTERM)
    until_equal(lambda: extender.metric('nodes{state="stale"}'), 1)
    api.create(PODS, opted_in(pod("wide", container(8), priorityClassName=urgent, **only_on(node))))
    until(lambda: "preemption" in why_waiting(api, "wide"), "the scheduler's last word")
    assert [item["metadata"].get("deletionTimestamp") for item in node.pods()] == [None, None]


def test_a_pod_that_waited_before_the_extender_restarted_is_woken(api, nodes, agents, extender):
    node = nodes[0]
    agents[0].stop(signal.SIGTERM)
    until_equal(lambda: extender.metric('nodes{state="stale"}'), 1)
    api.create(PODS, opted_in(pod("early", container(2), **only_on(node))))
    until(lambda: "stale admission state" in why_waiting(api, "early"), "the refusal")
    extender.scheduler.stop()  # Any event in the cluster could make it try again by itself.
    extender.stop()
    extender.start()
    annotations = until(lambda: api.get(f"{PODS}/early")["metadata"].get("annotations"), "the wake")
    assert list(annotations) == ["node.katalyst.kubewharf.io/room-seen"]


def test_a_node_without_state_passes_and_comes_last_unless_it_is_refused(cluster, api, nodes, agents):
    add_replica(api, "bare", nodes[0].object, None)
    try:
        with our_scheduler(cluster):
            api.create(PODS, opted_in(pod("narrow", container(2))))
            api.create(PODS, opted_in(pod("wide", container(12))))
            until_equal(lambda: node_of(api, "wide"), "bare")
            assert until(lambda: node_of(api, "narrow")) != "bare"
        api.delete(f"{PODS}/wide?gracePeriodSeconds=0")
        with our_scheduler(cluster, "--unknown-nodes=refuse"):
            api.create(PODS, opted_in(pod("wide", container(12))))
            until(lambda: "1 node(s) have no admission state" in why_waiting(api, "wide"), "the refusal")
    finally:
        remove_replica(api, "bare")


def test_a_stale_node_gets_only_pods_that_hold_nothing(cluster, api, nodes, agents):
    node = nodes[0]
    agents[0].stop(signal.SIGTERM)
    with our_scheduler(cluster) as extender:
        for name, cpus in (("pinned", 2), ("also-pinned", 1)):
            api.create(PODS, opted_in(pod(name, container(cpus), **only_on(node))))
        api.create(PODS, opted_in(pod("shared", {"image": "pause"}, **only_on(node))))
        assert node.verdict("shared") == ""
        until(lambda: "1 node(s) have a stale admission state" in why_waiting(api, "pinned"), "the refusal")
        assert extender.metric('nodes{state="stale"}') == 1
        agents[0].start()
        assert node.verdict("pinned") == node.verdict("also-pinned") == ""
    agents[0].stop(signal.SIGTERM)
    with our_scheduler(cluster, "--stale-nodes=pass"):
        api.create(PODS, opted_in(pod("risky", container(2), **only_on(node))))
        assert node.verdict("risky") == ""


def test_it_is_not_ready_and_binds_nothing_until_it_has_read_the_cluster(cluster, api, nodes, agents):
    made = api.create(PODS, opted_in(pod("early", container(2))))
    with stopping(Extender(cluster, kubeconfig=cluster.kubeconfig("stranger"))) as extender:
        extender.wait_for("/healthz")
        until(lambda: "RBAC forbids" in extender.ask("GET", "/readyz")[1]["message"], "the cause")
        assert extender.ask("GET", "/readyz")[0] == 503
        _, answer = extender.ask("POST", "/filter", {"Pod": made, "NodeNames": [nodes[0].name]})
        assert "has not read the cluster yet" in answer["Error"]


@pytest.mark.parametrize("method, target, body, status, message", [
    ("POST", "/filter", "{", 400, "not valid JSON"),
    ("POST", "/filter", "[" * 100000, 400, ""),
    ("POST", "/filter", {"NodeNames": []}, 400, "Pod"),
    ("POST", "/filter", {"Pod": {}, "Nodes": {"items": []}}, 400, "set nodeCacheCapable: true"),
    ("POST", "/bind", {"PodName": "a", "PodNamespace": "default", "PodUID": "1"}, 400, "Node"),
    ("POST", "/preempt", [], 400, ""),
    ("GET", "/bind", None, 405, "takes POST"),
    ("POST", "/other", "", 404, "no route")], ids=lambda value: str(value)[:20])
def test_a_bad_request_gets_a_clear_error(cluster, method, target, body, status, message):
    with stopping(Extender(cluster)) as extender:
        answered, answer = extender.wait_for("/readyz").ask(method, target, body)
        assert answered == status and answer["message"] and message in answer["message"]
        extender.wait_for("/healthz")


def test_an_oversized_request_is_refused_by_its_length(cluster):
    with stopping(Extender(cluster)) as extender, contextlib.closing(extender.wait_for("/readyz").connect()) as link:
        link.request("POST", "/filter", headers={"Content-Length": str(9 << 20)})
        assert link.getresponse().status == 413


def test_a_pod_that_cannot_be_read_is_passed_and_counted(cluster):
    odd = {"metadata": {"name": "odd", "uid": "1"}, "spec": {"containers": "of a later release"}}
    with stopping(Extender(cluster)) as extender:
        _, answer = extender.wait_for("/readyz").ask("POST", "/filter", {"Pod": odd, "NodeNames": ["a", "b"]})
        assert (answer["NodeNames"], answer["Error"]) == (["a", "b"], "")
        assert extender.metric('unjudged_total{cause="unreadable"}') == 1
        until(lambda: "default/odd passes unjudged" in extender.log, "the warning")


@pytest.mark.parametrize("address", [":8888", "0.0.0.0:8888", "[::]:8888", "192.0.2.1:8888", "api.test:8888"])
def test_it_listens_on_loopback_only(cluster, address):
    result = cli("extender", "--kubeconfig", cluster.kubeconfig("admin"), "--listen", address)
    assert result.returncode == 2 and "is not a loopback address" in result.stderr


def test_the_port_for_metrics_has_none_of_the_verbs(cluster):
    port = next(cluster.ports)
    with stopping(Extender(cluster, f"--metrics-address=:{port}")) as extender:
        extender.wait_for("/readyz")
        assert "cnr_extender_ready 1" in extender.ask("GET", "/metrics", port=port)[1]
        assert extender.ask("POST", "/bind", {}, port=port)[0] == 404
        assert extender.stop(signal.SIGTERM) == 0
