"""`prune` withdraws what an agent has published, and nothing else."""
import signal

import pytest
import yaml

from harness import cnr
from harness.agent import cli
from harness.api import CNRS
from harness.nrt import nrt_crd_installed
from harness.wait import until

THEIR_ZONES = [{"type": "Socket", "name": "7"}]


def entries(writer):
    """One of each kind that several writers share."""
    return {"metadata": {"labels": {writer: "x"}, "annotations": {writer: "x"}},
            "spec": {"nodeResourceProperties": [{"propertyName": writer, "propertyValues": ["x"]}],
                     "taints": [{"key": f"node.katalyst.kubewharf.io/{writer}", "effect": "NoSchedule",
                                 "qosLevel": "reclaimed_cores"}]},
            "status": {"conditions": [{"type": writer, "status": "True"}]}}


def content(stored):
    """All that any writer has put there, but for the policy, which the schema requires."""
    sections = {"metadata": {key: stored["metadata"].get(key) for key in ("labels", "annotations")},
                "spec": stored.get("spec", {}), "status": stored.get("status", {}) | {"topologyPolicy": None}}
    sections = {name: {key: value for key, value in fields.items() if value} for name, fields in sections.items()}
    return {name: fields for name, fields in sections.items() if fields}


def add_their_entries(node):
    stored, theirs = node.cnr, entries("Theirs")
    for section in ("spec", "status"):
        theirs[section] = {field: stored[section][field] + items for field, items in theirs[section].items()}
    for part in ("", "/status"):
        node.api.patch(f"{node.cnr_path}{part}?fieldManager=theirs", theirs)


@pytest.fixture(scope="module")
def node(make_module_node):
    return make_module_node()


@pytest.fixture
def publish(emptied, folder, start_agent):
    """Starts an agent that has something of each kind to say, on the node's usual socket."""
    (folder / "reports").mkdir()
    (folder / "reports/ours.yaml").write_text(yaml.safe_dump(entries("Ours")))

    def publish(*arguments):
        agent = start_agent(emptied, "--reports-dir", folder / "reports", *arguments,
                            socket=emptied.root / "run/cnr-agent/agent.sock",
                            config="reporters: {nodeMetrics: true}\nusage: {intervalSeconds: 1}\n"
                                   "nodeMetrics: {intervalSeconds: 1}")
        until(lambda: cnr.zones(emptied.cnr) and cnr.condition(emptied.cnr, "Ours"), "the agent to publish")
        return agent

    return publish


@pytest.fixture
def published(node, publish):
    """The node, with what an agent has left behind."""
    assert publish().stop(signal.SIGTERM) == 0
    return node


def try_prune(node, *arguments, user="admin"):
    return cli("prune", "--config", "/dev/null", "--kubeconfig", node.cluster.kubeconfig(user), *arguments, node=node)


def prune(node, *arguments, **options):
    result = try_prune(node, *arguments, **options)
    assert (result.returncode, result.stderr) == (0, "")
    return [line.replace(node.name, "NODE") for line in result.stdout.splitlines()]


def test_an_object_that_is_all_ours_is_deleted(published):
    assert prune(published) == ["CustomNodeResource NODE is deleted"]
    assert published.cnr is None
    assert prune(published) == ["CustomNodeResource NODE has nothing of the agent's"]


def test_nothing_to_do_is_said_with_or_without_the_crd(published, cluster):
    prune(published)
    assert prune(published, "--all") == ["the cluster has nothing of the agent's"]
    cluster.remove_crd()
    try:
        assert prune(published) == ["the cluster has nothing of the agent's"]
    finally:
        cluster.install_crd()


def test_without_the_right_to_delete_it_is_emptied(node, publish):
    agent = publish()
    until(lambda: "nodeMetricStatus" in node.cnr["status"], "measured use")
    agent.stop(signal.SIGTERM)
    assert prune(node, "--dry-run", user="agent") == [
        "CustomNodeResource NODE would be emptied, since this user may not delete it"]
    assert prune(node, user="agent") == [
        "CustomNodeResource NODE is emptied; to be rid of it, run `kubectl delete customnoderesources NODE` as an "
        "administrator"]
    assert content(node.cnr) == {} and node.cnr["status"]["topologyPolicy"].lower() == "none"


@pytest.mark.parametrize("user", ["admin", "agent"])
def test_other_writers_entries_stay(published, user):
    add_their_entries(published)
    assert prune(published, user=user) == [
        "CustomNodeResource NODE has lost the agent's part, and keeps other writers'"]
    stored = published.cnr
    assert content(stored) == entries("Theirs")
    assert prune(published, user=user) == ["CustomNodeResource NODE has nothing of the agent's"]
    assert published.cnr == stored


def test_zones_that_another_agent_has_written_since_stay(published):
    theirs = {"topologyZone": THEIR_ZONES, "topologyPolicy": "BestEffortPodLevel"}
    published.api.patch(f"{published.cnr_path}/status?fieldManager=theirs", {"status": theirs})
    prune(published)
    stored = published.cnr
    assert {key: stored["status"][key] for key in theirs} == theirs
    assert set(content(stored)) == {"status"} and not stored["status"].get("conditions")


def test_resources_that_another_writer_has_added_since_stay(published):
    theirs = {"allocatable": {"resource.katalyst.kubewharf.io/reclaimed_millicpu": "4k"}}
    published.api.patch(f"{published.cnr_path}/status?fieldManager=theirs", {"status": {"resources": theirs}})
    prune(published)
    assert published.cnr and content(published.cnr) == {"status": {"resources": theirs}}


def test_a_dry_run_says_what_it_would_do_and_does_nothing(published):
    def dry_run():
        before = published.cnr
        lines = prune(published, "--dry-run")
        assert published.cnr == before
        return lines

    assert dry_run() == ["CustomNodeResource NODE would be deleted"]
    add_their_entries(published)
    assert dry_run() == ["CustomNodeResource NODE would lose the agent's part, and keep other writers'"]


def test_it_refuses_while_an_agent_publishes(node, publish):
    agent = publish()
    for arguments in ([], ["--all"], ["--socket", agent.socket]):
        result = try_prune(node, *arguments)
        assert (result.returncode, result.stdout) == (2, "") and "an agent is running here" in result.stderr
    assert prune(node, "--dry-run") == ["CustomNodeResource NODE would be deleted"]
    assert cnr.zones(node.cnr)
    agent.stop()
    assert prune(node) == ["CustomNodeResource NODE is deleted"]


def test_without_credentials_or_rights_it_fails_and_says_why(published):
    before = published.cnr
    for result, cause in [(cli("prune", "--config", "/dev/null", node=published), "give --kubeconfig"),
                          (try_prune(published, user="stranger"), "RBAC forbids")]:
        assert result.returncode == 2 and cause in result.stderr
    assert published.cnr == before


def test_all_takes_every_nodes_object_over_several_pages_but_none_that_is_not_ours(published, api):
    ours = published.cnr
    head = {key: ours[key] for key in ("apiVersion", "kind")}
    names = [f"other-{index:02}" for index in range(45)]
    try:
        for name in names:
            api.create(CNRS, head | {"spec": ours["spec"], "metadata": content(ours)["metadata"] | {"name": name}})
        foreign = api.create(CNRS, head | {"metadata": {"name": "foreign"}})
        assert prune(published, "--node-name", names[0]) == [f"CustomNodeResource {names[0]} is deleted"]
        assert published.cnr == ours
        assert prune(published, "--all") == [f"CustomNodeResource {name} is deleted" for name in ["NODE", *names[1:]]]
        assert api.get(f"{CNRS}/foreign") == foreign
        assert not {item["metadata"]["name"] for item in api.get(CNRS)["items"]} & {published.name, *names}
    finally:
        for name in ("foreign", *names):
            api.delete(f"{CNRS}/{name}")


class TestNodeResourceTopology:
    @pytest.fixture(scope="class")
    def crd(self, cluster):
        with nrt_crd_installed(cluster.api):
            yield

    @pytest.fixture
    def path(self, crd, node, api, publish):
        """Of one that an agent has left behind."""
        path = node.nrt_path
        agent = publish("--publish-nrt")
        until(lambda: api.get(path), "the NodeResourceTopology")
        agent.stop(signal.SIGTERM)
        yield path
        api.delete(path)

    def test_it_is_deleted_with_the_cnr(self, node, api, path):
        assert prune(node, "--all") == ["CustomNodeResource NODE is deleted", "NodeResourceTopology NODE is deleted"]
        assert api.get(path) is None

    def test_without_the_right_to_delete_it_is_emptied(self, node, api, path):
        assert "NodeResourceTopology NODE is emptied" in prune(node, user="agent")[1]
        assert not any(api.get(path).get(field) for field in ("zones", "attributes", "topologyPolicies"))

    def test_other_writers_attributes_stay(self, node, api, path):
        theirs = [{"name": "rack", "value": "r1"}]
        api.patch(f"{path}?fieldManager=theirs", {"attributes": api.get(path)["attributes"] + theirs})
        prune(node)
        assert (api.get(path)["attributes"], api.get(path)["zones"]) == (theirs, [])

    def test_one_that_another_exporter_has_taken_over_is_left_alone(self, node, api, path):
        theirs = api.patch(f"{path}?fieldManager=theirs", {"zones": THEIR_ZONES})
        assert prune(node)[1] == "NodeResourceTopology NODE has nothing of the agent's"
        assert api.get(path) == theirs
