"""`fit` and `snapshot` on real kubelets, which then confirm the answers."""
import json
import re
import signal

import pytest
import yaml

from harness import programs
from harness.agent import Agent, cli
from harness.cluster import RBAC
from harness.machine import Machine
from harness.pods import container, init, pod
from harness.wait import until, until_equal

BUDGETS = "/apis/policy/v1/namespaces/default/poddisruptionbudgets"
SECRETS = "/api/v1/namespaces/default/secrets"


def ask_fit(agent, manifest, query=""):
    status, answer = agent.ask("POST", "/v1/fit" + query, json.dumps(manifest))
    assert status == 200, answer
    return answer


def command(*arguments, **options):
    return cli(*arguments, "--config", "/dev/null", **options)


def cli_fit(manifest, *arguments, **options):
    """The exit status and the answer."""
    result = command("fit", "-f", "-", "-o", "json", *arguments, stdin=json.dumps(manifest), **options)
    assert result.stderr == ""
    return result.returncode, json.loads(result.stdout)


def without(mapping, *keys):
    return {key: value for key, value in mapping.items() if key not in keys}


def wait_until_it_knows(agent, *names):
    """That just these pods run, and what they hold."""
    def known():
        snapshot = agent.get("/v1/snapshot")
        started = {item["metadata"]["uid"]: item["metadata"]["name"] for item in snapshot["pods"]
                   if "startTime" in item["status"]}
        return sorted(started.get(holder["uid"], "another") for holder in snapshot["kubelet"]["holders"])

    until_equal(known, sorted(names))


def expect_failure(result, message):
    assert (result.returncode, result.stdout) == (2, "") and message in result.stderr


@pytest.fixture(scope="module")
def small(make_module_node):
    """Of its eight CPUs only 3 and 7 are free, since a finished init container keeps 4. No test changes that."""
    node = make_module_node(Machine(sockets=1))
    node.run(pod("first", container(2), inits=[init(3)]))
    node.run(pod("second", container(2)))
    return node


@pytest.fixture(scope="module")
def small_agent(small):
    with Agent.on(small, "--no-publish") as agent:
        wait_until_it_knows(agent, "first", "second")
        yield agent


@pytest.fixture(scope="module")
def node(make_module_node):
    """7 CPUs to give on NUMA node 0, and 8 on node 1."""
    return make_module_node()


@pytest.fixture
def agent(emptied, start_agent):
    agent = start_agent(emptied).wait_until_synced()
    wait_until_it_knows(agent)
    return agent


def test_what_a_finished_init_container_holds_is_not_offered(small, small_agent):
    two = ask_fit(small_agent, pod("two", container(2)))
    assert (two["fits"], two["kubeletReason"], two["replicas"], two["caveats"]) == (True, "", 1, [])
    assert [(item["name"], item["cpus"], item["memoryNodes"]) for item in two["containers"]] == [("app0", "3,7", [0])]

    three = ask_fit(small_agent, pod("three", container(3)))
    assert (three["fits"], three["containers"], three["replicas"]) == (False, [], 0)
    (workload,) = three["workloads"]
    shortage = next(item for item in workload["explanation"]["shortages"] if item["numaNode"] == 0)
    assert (shortage["resource"], shortage["free"], shortage["short"]) == ("cpu", "2", "1")
    assert shortage["heldBy"] == [{"pod": "default/first", "amount": "3"}, {"pod": "default/second", "amount": "2"}]
    assert workload["nearestFit"]["requests"]["cpu"] == "2"

    small.bind(pod("three", container(3)))
    assert small.verdict("three") == three["kubeletReason"] == "TopologyAffinityError"
    small.delete("three")


@pytest.mark.parametrize("cpus, status", [(2, 0), (3, 1)])
@pytest.mark.parametrize("source", ["agent", "kubelet", "json", "yaml"])
def test_the_command_prints_the_sockets_answer_whatever_its_source(small, small_agent, folder, source, cpus, status):
    arguments = ["--kubeconfig", small.cluster.kubeconfig()] if source == "kubelet" else [
        "--socket", small_agent.socket]
    if source in ("json", "yaml"):
        (folder / "saved").write_text(command("snapshot", "-o", source, *arguments).stdout)
        arguments = ["--template", folder / "saved"]
    manifest = pod("query", container(cpus))
    returned, answer = cli_fit(manifest, *arguments, node=small if source == "kubelet" else None)
    assert returned == status
    assert without(answer, "ageSeconds") == without(ask_fit(small_agent, manifest), "ageSeconds")
    assert answer["node"] == small.name and answer["ageSeconds"] >= 0


def test_the_command_finds_the_agent_at_the_systems_socket(small, start_agent):
    start_agent(small, "--no-publish", socket=small.root / "run/cnr-agent/agent.sock").get("/readyz")
    try:
        status, answer = cli_fit(pod("query", container(2)), node=small)
    finally:
        (small.root / "run/cnr-agent/agent.sock").unlink()
    assert (status, answer["caveats"]) == (0, [])  # The command itself has no credentials, and would have said so.


def test_without_agent_or_credentials_the_kubelet_is_read_and_the_gaps_are_named(small):
    status, answer = cli_fit(pod("query", container(2), nodeSelector={"disk": "ssd"}), node=small)
    assert (status, answer["containers"][0]["cpus"]) == (0, "3,7")
    assert any("without cluster credentials" in caveat for caveat in answer["caveats"])
    assert answer["workloads"][0]["notEvaluated"] == ["node selector and affinity: the node's labels are unknown"]
    assert cli_fit(pod("query", container(3)), node=small)[0] == 1


def test_a_quick_question_needs_no_file(small, small_agent):
    def ask(*arguments):
        return command("fit", "--socket", small_agent.socket, *arguments)

    yes = ask("--cpu", "2", "--memory", "1Gi")
    assert yes.returncode == 0 and re.match(rf"Fits on {small.name} \(live\)\n", yes.stdout)
    assert "(Guaranteed)" in yes.stdout and "app: CPUs 3,7, memory on NUMA 0" in yes.stdout
    no = ask("--cpu", "3", "--memory", "1Gi")
    assert no.returncode == 1 and no.stdout.startswith(f"Does not fit on {small.name}")
    assert re.search(r"wanted by app +3 +1Gi\n +free on NUMA 0 +2 ", no.stdout)
    assert "cpu by 1 on NUMA 0, held by default/first (3), default/second (2)" in no.stdout
    assert ask("--cpu", "1", "--memory", "16Gi").returncode == 1
    assert [ask("--cpu", "1", "--replicas", count).returncode for count in (2, 3)] == [0, 1]


def test_the_workloads_of_a_file_are_placed_one_after_another(small_agent, folder):
    def deployment(name, replicas):
        return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name},
                "spec": {"replicas": replicas, "template": {"spec": pod(name, container(1))["spec"]}}}

    (folder / "chart.yaml").write_text(yaml.safe_dump_all([
        {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}},
        deployment("web", 1), deployment("worker", 2)]))
    result = command("fit", "-f", folder / "chart.yaml", "-o", "json", "--socket", small_agent.socket)
    answer = json.loads(result.stdout)
    assert result.returncode == 1
    assert [(item["name"], item["wanted"], item["placed"]) for item in answer["workloads"]] == [
        ("web", 1, 1), ("worker", 2, 1)]
    assert [(item["kind"], item["name"]) for item in answer["passedOver"]] == [("Service", "web")]


def test_snapshot_prints_the_sockets_body_with_or_without_an_agent(small, small_agent):
    until(lambda: "cnr" in small_agent.get("/v1/snapshot"), "the agent to read the CNR")
    expected = without(small_agent.get("/v1/snapshot"), "taken", "sources")
    for result in (command("snapshot", "--socket", small_agent.socket),
                   command("snapshot", "--kubeconfig", small.cluster.kubeconfig(), node=small)):
        assert without(json.loads(result.stdout), "taken", "sources") == expected


def test_an_old_snapshot_shows_its_age(small_agent, folder):
    (folder / "old.json").write_text(json.dumps(small_agent.get("/v1/snapshot") | {"taken": "2020-01-01T00:00:00Z"}))
    assert cli_fit(pod("query", container(2)), "--template", folder / "old.json")[1]["ageSeconds"] > 365 * 86400
    assert re.search(r"\(as of \d+ days ago\)", command("fit", "--cpu", "2", "--template", folder / "old.json").stdout)


def test_a_folder_of_snapshots_gets_an_answer_for_each(small, small_agent, node, agent, folder):
    saved = folder / "saved"
    saved.mkdir()
    expect_failure(command("fit", "--cpu", "4", "--template", saved), f"{saved} holds no")
    (saved / "a.json").write_text(json.dumps(small_agent.get("/v1/snapshot")))
    (saved / "b.yaml").write_text(command("snapshot", "-o", "yaml", "--socket", agent.socket).stdout)
    (saved / "notes.txt").write_text("not a snapshot")

    status, body = cli_fit(pod("query", container(4)), "--template", saved)
    assert (status, body["fits"]) == (0, True)
    assert [(item["node"], item["fits"], item["replicas"]) for item in body["answers"]] == [
        (small.name, False, 0), (node.name, True, 3)]
    table = command("fit", "--cpu", "4", "--template", saved).stdout
    assert [line.split()[:3] for line in table.splitlines()] == [
        ["NODE", "FITS", "ROOM"], [small.name, "no", "0"], [node.name, "yes", "3"]]
    assert cli_fit(pod("query", container(9)), "--template", saved)[0] == 1

    (saved / "c.json").write_text(json.dumps(pod("stray", container(1))))
    expect_failure(command("fit", "--cpu", "4", "--template", saved), f"{saved}/c.json: kind: must be NodeTemplate")


def test_the_query_after_an_admission_knows_of_it(node, agent):
    node.run(pod("eight", container(8)))
    node.run(pod("three", container(3)))
    wait_until_it_knows(agent, "eight", "three")
    before = ask_fit(agent, pod("four", container(4)))
    assert (before["fits"], before["replicas"]) == (True, 1)

    uid = node.run(pod("four", container(4))).rpartition("/")[2]
    after = ask_fit(agent, pod("next", container(4)))
    assert (after["fits"], after["kubeletReason"]) == (False, "TopologyAffinityError") and after["ageSeconds"] >= 0
    assert node.state("cpu")["entries"][uid] == {"app0": before["containers"][0]["cpus"]}


def test_a_snapshot_holds_no_environment_command_image_or_secret(node, agent):
    node.api.create(SECRETS, {"metadata": {"name": "private-secret"}, "stringData": {"private-key": "private-data"}})
    app = container(2, image="private-image", command=["private-command"], args=["private-argument"], env=[
        {"name": "PRIVATE_NAME", "value": "private-value"},
        {"name": "PRIVATE_TOKEN", "valueFrom": {"secretKeyRef": {"name": "private-secret", "key": "private-key"}}}])
    manifest = pod("discreet", app, imagePullSecrets=[{"name": "private-secret"}],
                   volumes=[{"name": "private-volume", "hostPath": {"path": "/private-path"}}])
    manifest["metadata"]["annotations"] = {"kubectl.kubernetes.io/last-applied-configuration": json.dumps(manifest)}
    node.run(manifest)
    wait_until_it_knows(agent, "discreet")
    for text in (json.dumps(agent.get("/v1/snapshot")),
                 command("snapshot", "--kubeconfig", node.cluster.kubeconfig(), node=node).stdout):
        assert "discreet" in text
        assert not re.findall(r"private[-_]\w+", text, re.IGNORECASE)
        assert node.cluster.tokens["agent"] not in text and str(node.cluster.serving[1]) not in text
    node.api.delete(f"{SECRETS}/private-secret")


@pytest.mark.parametrize("paused", [False, True], ids=["at_once", "with_the_binding"])
def test_a_rejection_is_explained_in_the_log_and_counted_when_it_is_heard_of(node, agent, paused):
    node.run(pod("left", container(2)))
    node.run(pod("right", container(6)))
    wait_until_it_knows(agent, "left", "right")
    if paused:  # As on a busy node, where both events are waiting by the time that the agent runs.
        agent.pause()
    node.bind(pod("late", container(6)))
    assert node.verdict("late") == "TopologyAffinityError"
    agent.child.send_signal(signal.SIGCONT)

    line = until(lambda: re.search("default/late was rejected with TopologyAffinityError: .*", agent.log),
                 "the rejection to be logged")[0]
    assert "short of cpu by 1 on NUMA 0, held by default/left (2)" in line
    assert "short of cpu by 4 on NUMA 1, held by default/right (6)" in line
    assert "it would fit as app0: cpu 5" in line
    until_equal(lambda: agent.status["admissions"], {"checked": 3, "disagreements": 0, "inconclusive": 0})
    assert "3 kubelet decisions with its own prediction, and 0 differed" in " ".join(
        command("status", "--socket", agent.socket).stdout.split())
    assert agent.warnings == []


def test_a_decision_that_the_model_would_not_have_made_is_counted(emptied, start_agent):
    agent = start_agent(emptied, config="kubelet: {overrides: {topologyManagerPolicy: best-effort}}")
    wait_until_it_knows(agent.wait_until_synced())
    emptied.bind(pod("wide", container(10)))
    assert emptied.verdict("wide") == "TopologyAffinityError"
    until_equal(lambda: agent.status["admissions"], {"checked": 1, "disagreements": 1, "inconclusive": 0})
    assert agent.warnings == [
        "default/wide was rejected with TopologyAffinityError, but the agent predicted that it would be admitted"]


@pytest.fixture
def budget(api):
    api.create(BUDGETS, {"metadata": {"name": "web"},
                         "spec": {"maxUnavailable": 1, "selector": {"matchLabels": {"app": "web"}}}})
    api.patch(f"{BUDGETS}/web/status", {"status": {"disruptionsAllowed": 1}})  # Its controller does not run here.
    yield
    api.delete(f"{BUDGETS}/web")


def web_pod(name, cpus, **spec):
    manifest = pod(name, container(cpus), **spec)
    manifest["metadata"]["labels"] = {"app": "web"}
    return manifest


def test_evicting_just_the_advised_pods_lets_the_pod_in(node, agent, budget):
    daemon = pod("daemon", container(6))  # It alone would make room.
    daemon["metadata"]["ownerReferences"] = [{"apiVersion": "apps/v1", "kind": "DaemonSet", "name": "d", "uid": "d"}]
    for manifest in (daemon, web_pod("web-0", 3), web_pod("web-1", 3, volumes=[{"name": "cache", "emptyDir": {}}]),
                     pod("batch", container(2))):
        node.run(manifest)
    wait_until_it_knows(agent, "daemon", "web-0", "web-1", "batch")
    wanted = pod("wanted", container(6))
    assert "eviction" not in ask_fit(agent, wanted)
    assert not ask_fit(agent, wanted, "?evict&priority=0")["eviction"]["possible"]

    advice = ask_fit(agent, wanted, "?evict&priority=1")["eviction"]
    budgets = [{"name": "web", "disruptionsAllowed": 1}]
    assert advice["possible"] and advice["proven"]
    assert [(item["name"], item["localStorage"], item["disruptionBudgets"]) for item in advice["pods"]] == [
        ("web-0", False, budgets), ("web-1", True, budgets)]
    assert advice["notes"] == ["the PodDisruptionBudget default/web allows 1 disruptions now, and this takes 2"]
    for source in (["--socket", agent.socket], ["--kubeconfig", node.cluster.kubeconfig()]):
        status, answer = cli_fit(wanted, "--evict", "--priority", "1", *source, node=node)
        assert (status, answer["eviction"]) == (1, advice)
    assert [item["metadata"].get("deletionTimestamp") for item in node.pods()] == [None] * 4

    for victim in advice["pods"]:
        node.bind(wanted)
        assert node.verdict("wanted") == "TopologyAffinityError"
        node.delete("wanted", victim["name"])
    node.bind(wanted)
    assert node.verdict("wanted") == ""


def test_budgets_are_read_only_for_the_namespaces_of_the_nodes_pods(small_agent, budget):
    assert [item["metadata"]["name"] for item in small_agent.get("/v1/budgets?namespace=default")["items"]] == ["web"]
    for query in ("", "?namespace=kube-system"):
        assert small_agent.ask("GET", "/v1/budgets" + query) == (
            400, {"message": "namespace must be that of a pod on this node"})


@pytest.fixture
def no_right_to_budgets(cluster):
    """A kubeconfig with all the agent's other rights."""
    rules = yaml.safe_load((programs.PROJECT / "packaging/rbac.yaml").read_text())["rules"]
    metadata = {"name": "no-budgets"}
    cluster.api.create(f"{RBAC}/clusterroles", {
        "metadata": metadata, "rules": [rule for rule in rules if rule["resources"] != ["poddisruptionbudgets"]]})
    cluster.api.create(f"{RBAC}/clusterrolebindings", {
        "metadata": metadata, "subjects": [{"kind": "User", "name": "stranger"}],
        "roleRef": {"kind": "ClusterRole"} | metadata})
    yield cluster.kubeconfig("stranger")
    for kind in ("clusterrolebindings", "clusterroles"):
        cluster.api.delete(f"{RBAC}/{kind}/no-budgets")


def test_budgets_that_may_not_be_read_are_unknown_and_not_absent(small, no_right_to_budgets, start_agent):
    agent = start_agent(small, "--no-publish", kubeconfig=no_right_to_budgets)
    wait_until_it_knows(agent, "first", "second")
    wanted = pod("wanted", container(5))
    question = ["--evict", "--priority", "1", "--socket", agent.socket]
    for answer in (ask_fit(agent, wanted, "?evict&priority=1"), cli_fit(wanted, *question)[1]):
        assert [(item["name"], item["disruptionBudgets"]) for item in answer["eviction"]["pods"]] == [("first", None)]
        (note,) = answer["eviction"]["notes"]
        assert note.startswith("the PodDisruptionBudgets of default are unknown") and "RBAC forbids" in note
    assert "default/first (priority 0, disruption budgets unknown)" in command("fit", "--cpu", "5", *question).stdout
    assert agent.ask("GET", "/v1/budgets?namespace=default")[0] == 503


def test_a_dead_agent_is_a_failure_though_the_kubelet_could_be_read(small, start_agent):
    agent = start_agent(small, "--no-publish", socket=small.root / "run/cnr-agent/agent.sock")
    agent.get("/readyz")
    agent.stop()
    try:
        for arguments in (["fit", "--cpu", "1"], ["snapshot"]):
            expect_failure(command(*arguments, node=small), "cannot ask the agent at /run/cnr-agent/agent.sock")
    finally:
        agent.socket.unlink()


def test_a_kubelet_that_is_down_leaves_the_state_stale_or_unknown_and_never_empty(make_node, start_agent, folder):
    node = make_node(Machine(sockets=1))
    node.run(pod("db", container(6)))
    agent = start_agent(node, "--no-publish")
    wait_until_it_knows(agent, "db")
    wanted = pod("wanted", container(2))
    assert ask_fit(agent, wanted)["caveats"] == []

    node.stop_kubelet()
    node.pod_resources_socket.unlink()  # Else the agent would notice only at its next periodic reading.
    until(lambda: ask_fit(agent, wanted)["caveats"], "a caveat")
    (folder / "stale.json").write_text(command("snapshot", "--socket", agent.socket).stdout)
    for answer in (ask_fit(agent, wanted), cli_fit(wanted, "--template", folder / "stale.json")[1]):
        assert answer["caveats"][0].startswith("the state is stale: kubelet was last read at")
        assert (answer["fits"], answer["kubeletReason"]) == (False, "TopologyAffinityError")
    assert "the state is stale" in command("fit", "--cpu", "1", "--socket", agent.socket).stdout

    newcomer = start_agent(node, "--no-publish")
    newcomer.get("/v1/cnr")
    unknown = "the node's state is unknown: kubelet: cannot ask the kubelet"
    for status, body in (newcomer.ask("POST", "/v1/fit", json.dumps(wanted)), newcomer.ask("GET", "/v1/snapshot")):
        assert status == 503 and unknown in body["message"]
    for source in (["--socket", newcomer.socket], ["--kubeconfig", node.cluster.kubeconfig()], []):
        for arguments in (["fit", "--cpu", "1"], ["snapshot"]):
            expect_failure(command(*arguments, *source, node=node), unknown)
