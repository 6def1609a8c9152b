"""Each verb that the chart grants is needed, and together they are enough."""
import itertools

import pytest

from harness import cnr
from harness.api import CNRS, PODS
from harness.cluster import RBAC
from harness.nrt import NRTS, nrt_crd_installed
from harness.pods import container, pod
from harness.release import blank, one, rendered, rights
from harness.wait import until

_users = (f"limited-{number}" for number in itertools.count())


def source_is_refused(name):
    return lambda node, agent: any(source["name"] == name and "RBAC forbids" in source.get("error", "")
                                   for source in agent.status["sources"])


def upload_is_refused(kind, action):
    return lambda node, agent: f" to {action};" in agent.status.get(kind, {}).get("error", "")


def dra_is_refused(node, agent):
    return "RBAC forbids" in agent.status.get("draProblem", "")


def budgets_are_unknown(node, agent):
    status, body = agent.ask("GET", "/v1/budgets?namespace=default")
    return status == 503 and "RBAC forbids" in body["message"]


def event_is_refused(verb):
    """A second pod of the same name has the first one's Event counted up."""
    def symptom(node, agent):
        for count in (1, 2):
            if sum(agent.status["rejections"]["byReason"].values()) < count:
                agent.get("/readyz")
                node.bind(pod("wide", container(12)))
                until(lambda: agent.log.count("was rejected with") == count, "the rejection")
                node.delete("wide")
        return f" to {verb} events;" in agent.status["rejections"].get("eventProblem", "") and node.cnr

    return symptom


def config_is_unconfirmed(node, agent):
    return "nodes/configz" in cnr.condition(node.cnr, "KubeletConfigConfirmed").get("message", "")


CNR_NAME, NRT_NAME = "customnoderesources.node.katalyst.kubewharf.io", "noderesourcetopologies.topology.node.k8s.io"
# What goes wrong without each right.
SYMPTOMS = {
    **{(verb, resource): symptom for verb in ("list", "watch") for resource, symptom in {
        "nodes": source_is_refused("node"), "pods": source_is_refused("pods"), "resourceslices": dra_is_refused,
        "customnoderesources": upload_is_refused("cnr", f"list and watch {CNR_NAME}"),
        "noderesourcetopologies": upload_is_refused("nrt", f"list and watch {NRT_NAME}")}.items()},
    **{(verb, name.partition(".")[0]): upload_is_refused(kind, f"{verb} {name}")
       for verb in ("create", "patch") for kind, name in (("cnr", CNR_NAME), ("nrt", NRT_NAME))},
    ("patch", "customnoderesources/status"): upload_is_refused("cnr", f"patch the status of {CNR_NAME}"),
    **{(verb, "events"): event_is_refused(verb) for verb in ("create", "patch")},
    ("get", "nodes/configz"): config_is_unconfirmed,
    ("list", "poddisruptionbudgets"): budgets_are_unknown}


@pytest.fixture(scope="module")
def node(make_module_node):
    return make_module_node()


@pytest.fixture(scope="module", autouse=True)
def with_nrt_crd(cluster):
    with nrt_crd_installed(cluster.api):
        yield


@pytest.fixture(scope="module")
def role():
    return one(rendered({"publishNrt": True}), "ClusterRole")


@pytest.fixture(scope="module", autouse=True)
def bystander(node):
    """Budgets are read only for the namespaces of the node's pods."""
    node.run(pod("bystander", {"image": "pause"}))
    yield
    node.api.delete(f"{PODS}/bystander?gracePeriodSeconds=0")


@pytest.fixture
def kubeconfig_without(cluster, api, node, role):
    """For a new user each time, since the kubelet remembers what a user may do."""
    user = next(_users)

    def make(right):
        rules = [{"apiGroups": rule["apiGroups"], "resources": [resource], "verbs": [verb]}
                 for rule in role["rules"] for resource in rule["resources"] for verb in rule["verbs"]
                 if (verb, resource) != right]
        api.create(f"{RBAC}/clusterroles", {"metadata": {"name": user}, "rules": rules})
        api.create(f"{RBAC}/clusterrolebindings", {
            "metadata": {"name": user}, "subjects": [{"kind": "User", "name": user}],
            "roleRef": {"kind": "ClusterRole", "name": user}})
        granted = {"resource": rules[0]["resources"][0], "verb": rules[0]["verbs"][0]}
        until(lambda: api.create("/apis/authorization.k8s.io/v1/subjectaccessreviews", {
            "spec": {"user": user, "resourceAttributes": granted}})["status"]["allowed"], "the role to count")
        certificate, key = cluster.issue(user, f"/CN={user}")
        return cluster.kubeconfig(user, {"client-certificate": str(certificate), "client-key": str(key)})

    yield make
    for path in (f"{RBAC}/clusterrolebindings/{user}", f"{RBAC}/clusterroles/{user}", node.cnr_path, node.nrt_path):
        api.delete(path)


def test_every_granted_verb_has_a_known_use(role):
    assert rights(role) == set(SYMPTOMS)
    assert rights(one(rendered({}), "ClusterRole")) == {
        right for right in SYMPTOMS if right[1] != "noderesourcetopologies"}


def test_with_all_of_them_nothing_goes_wrong(node, api, kubeconfig_without, start_agent):
    agent = start_agent(node, "--publish-nrt", kubeconfig=kubeconfig_without(None)).wait_until_synced()
    until(lambda: agent.status["nrt"]["inSync"], "the NodeResourceTopology")
    api.patch(node.cnr_path, {"spec": None})
    api.patch(node.nrt_path, {"zones": []})
    until(lambda: node.cnr.get("spec") and api.get(node.nrt_path)["zones"], "the repairs")
    assert [right for right, symptom in SYMPTOMS.items() if symptom(node, agent)] == []
    assert agent.warnings == []


@pytest.mark.parametrize("right", SYMPTOMS, ids="-".join)
def test_without_any_one_something_breaks(node, api, kubeconfig_without, start_agent, right):
    if right[0] == "patch" and right[1] != "events":
        for collection in (CNRS, NRTS):
            api.create(collection, blank(collection, node.name))
    agent = start_agent(node, "--publish-nrt", kubeconfig=kubeconfig_without(right))
    agent.get("/healthz")
    assert until(lambda: SYMPTOMS[right](node, agent), f"the lack of {right} to show")
