"""`fit`, `nodes` and `snapshot` on a whole cluster, as a user with only the read-only role."""
import contextlib
import json
import re
import shlex
import signal

import pytest
import yaml

from harness import cnr, programs
from harness.agent import Agent, cli
from harness.api import CNRS, NODES
from harness.machine import Machine, parse_cpus
from harness.node import STATIC_MANAGERS
from harness.pods import GPU, container, deployment, pod
from harness.proxy import Proxy
from harness.reader import Reader
from harness.replicas import add_replica, remove_replica
from harness.wait import until, until_equal


@pytest.fixture(scope="module")
def nodes(make_module_node):
    """The first has 4 and 3 CPUs free on its NUMA nodes. The second has 3, 8, 8 and 8, and a GPU on the third."""
    small = make_module_node(flags=["--node-labels=pool=small"])
    large = make_module_node(Machine(numa_per_socket=2), STATIC_MANAGERS | {"topologyManagerScope": "pod"},
                             ["--node-labels=pool=large"])
    large.add_devices(GPU, {"gpu0": [0], "gpu1": [2]})
    small.run(pod("db", container(3, "2Gi")))
    small.run(pod("cache", container(5, "16Gi")))
    large.run(pod("train", container(4, "4Gi", {GPU: 1})))
    with Agent.on(small), Agent.on(large):
        until_equal(lambda: [len(cnr.allocations(node.cnr)) for node in (small, large)], [2, 1])
        yield small, large


@pytest.fixture
def reader(cluster, nodes):
    return Reader(cluster)


@pytest.fixture
def add_copy(api, nodes):
    """Of the large node. `change` may edit its Node and its CNR first."""
    with contextlib.ExitStack() as stack:
        def add(name, change):
            objects = {"node": nodes[1].object, "cnr": nodes[1].cnr}
            change(objects)
            add_replica(api, name, **objects)
            stack.callback(remove_replica, api, name)

        yield add


def test_the_readmes_commands_run_through_kubectl(reader):
    readme = (programs.PROJECT / "README.md").read_text()
    commands = re.findall(r"^(?:\$ )?(kubectl cnr (?:fit|nodes|estimate)\b[^#\n]*)", readme, re.MULTILINE)
    (reader.home / "db.yaml").write_text(yaml.safe_dump(deployment("db", 3, pod("", container(6, "1Gi")))))
    assert len(commands) >= 2
    for command in commands:
        result = reader.run(*shlex.split(command))
        assert (result.returncode, result.stderr) == (0, ""), command
        expected = {"fit": "1 of 2 nodes fit", "nodes": "LARGEST PINNED POD", "estimate": "No new node is needed"}
        assert expected[command.split()[2]] in result.stdout


def test_fitting_nodes_come_first_and_the_others_say_why(reader, nodes):
    small, large = nodes
    text = reader.text("fit", "--cpu", "6", "--memory", "1Gi", "--replicas", "2")
    assert "Pod default/query: 1 of 2 nodes fit, 2 of 2 pods placed" in text
    assert re.search(rf"{large.name} +2 +3 +4-6,20-22 +NUMA 1\n", text)
    assert f"1 node(s) have no NUMA node with 6 free CPUs\n      {small.name}\n" in text
    assert f"{small.name} is short of cpu by 2 on NUMA 0, held by default/db (3)" in text
    assert [answer["node"] for answer in reader.fit(pod("wide", container(6)))["answers"]] == [large.name, small.name]


def test_replicas_go_across_the_nodes_until_none_has_room(reader, nodes):
    small, large = nodes
    fits = reader.fit(deployment("web", 7, pod("", container(4))))
    assert fits["fits"] and not any(answer["fits"] for answer in fits["answers"])
    assert fits["workloads"][0]["placements"] == [{"node": small.name, "replicas": 1},
                                                  {"node": large.name, "replicas": 6}]
    text = reader.text("fit", "--cpu", "4", "--memory", "1Gi", "--replicas", "8", status=1)
    assert "7 of 8 pods placed" in text and "no node has room for the next:\n  2 node(s): Insufficient cpu" in text


def test_eviction_advice_names_the_node_where_the_least_must_leave(reader, nodes):
    eviction = reader.fit(deployment("web", 4, pod("", container(7), priority=5)), "--evict", "-l", "pool")["eviction"]
    assert (eviction["node"], eviction["proven"]) == (nodes[0].name, True)
    assert [(victim["name"], victim["disruptionBudgets"]) for victim in eviction["pods"]] == [("db", [])]


@pytest.mark.parametrize("flags, expected", [
    (["-l", "pool=small"], [0]), (["-l", "pool in (large, other), !spot"], [1]), (["--selector=pool!=x"], [0, 1])])
def test_a_selector_picks_nodes(reader, nodes, flags, expected):
    names = [nodes[index].name for index in expected]
    assert sorted(reader.answers(pod("any", container(1)), *flags)) == names
    assert [row["node"] for row in reader.json("nodes", *flags)["nodes"]] == names


@pytest.mark.parametrize("arguments, message", [
    (["nodes", "-l", "pool=none"], "no node has the labels pool in (none)"),
    (["nodes", "-l", "pool in small"], '-l: "pool in small" is not a rule about a label'),
    (["nodes", "a,b=c"], 'no node is named "a,b=c"'),
    (["fit", "--cpu", "1", "--node-name", "nobody"], 'no node is named "nobody"'),
    (["fit", "--cpu", "1", "--existing", "nowhere"], "--existing: there is no file or folder nowhere"),
    (["nodes", "--existing", "/dev/null"], "no node could be read: /dev/null: it has no snapshot"),
    (["nodes", "--existing", ".", "--context", "other"], "either --context or --existing")])
def test_a_question_about_no_node_is_an_error(reader, arguments, message):
    result = reader.run("kubectl-cnr", *arguments)
    assert (result.returncode, result.stdout) == (2, "") and message in result.stderr


def socket_attributes(objects):
    return objects["cnr"]["status"]["topologyZone"][0]["attributes"]


def set_condition(conditions, kind, **fields):
    next(item for item in conditions if item["type"] == kind).update(fields)


def edit_state(old, new):
    def change(objects):
        for attribute in socket_attributes(objects):
            attribute["value"] = attribute["value"].replace(old, new)

    return change


def as_of_release_0_1_0(objects):
    socket_attributes(objects)[:] = [item for item in socket_attributes(objects) if item["name"] == "cpu_lists"]


UNKNOWN = {
    "it has no CNR": lambda objects: objects.update(cnr=None),
    "as that of cnr-agent 0.1.0": as_of_release_0_1_0,
    "it is not Ready": lambda objects: set_condition(objects["node"]["status"]["conditions"],
                                                     "Ready", status="Unknown"),
    "its agent is failing: source kubelet": lambda objects: set_condition(
        objects["cnr"]["status"]["conditions"], "SourcesHealthy", status="False", reason="SourceFailing",
        message="source kubelet: gone"),
    "it is of version 2": edit_state("version 1;", "version 2;"),
    'it needs a reader that knows "pools"': edit_state("cpus 1-31", "needs pools;cpus 1-31"),
    "is not a list of ids": edit_state("cpus 1-31", "cpus x")}


def test_an_unknown_node_is_a_row_that_says_why_and_is_never_free(reader, nodes, add_copy):
    for index, change in enumerate(UNKNOWN.values()):
        add_copy(f"unknown-{index}", change)
    answers, table = reader.answers(pod("any", container(1))), reader.json("nodes")
    rows = {row["node"]: row for row in table["nodes"]}
    for index, reason in enumerate(UNKNOWN):
        answer = answers[f"unknown-{index}"]
        assert (answer["fits"], answer["conclusion"], answer["replicas"]) == (False, "Unknown", None)
        assert reason in answer["unknown"]
        assert rows[f"unknown-{index}"] == {"node": f"unknown-{index}", "unknown": answer["unknown"]}
    assert (table["totals"]["unknownNodes"], table["totals"]["free"]["cpu"]) == (len(UNKNOWN), "34")
    assert "2 of 9 nodes fit" in reader.text("fit", "--cpu", "1")
    assert reader.text("fit", "--cpu", "12", status=2).startswith("Unknown whether it fits")
    assert reader.text("fit", "--cpu", "32", status=1).startswith("Does not fit"), "their Nodes rule that out"


def test_what_a_later_agent_adds_is_passed_over(reader, nodes, add_copy):
    add_copy("later", edit_state("cpus 1-31 -;", "cpus 1-31 - more;future record;"))
    answers = reader.answers(pod("any", container(6)))
    assert answers["later"]["containers"] == answers[nodes[1].name]["containers"] != []


def test_a_node_is_unknown_while_its_agent_is_stopped(reader, make_node, start_agent):
    node = make_node()
    agent = start_agent(node).wait_until_synced()
    assert reader.answers(pod("any", container(1)))[node.name]["fits"]
    agent.stop(signal.SIGTERM)
    assert "its agent has stopped" in reader.answers(pod("any", container(1)))[node.name]["unknown"]


def test_with_uploads_held_back_no_cpu_is_offered_twice(cluster, reader, make_node, start_agent):
    node = make_node(Machine(cores_per_numa=6))

    def offered(cpus):
        answer = reader.answers(pod("next", container(cpus)), "--node-name", node.name)[node.name]
        return answer, {cpu for item in answer["containers"] for cpu in parse_cpus(item["cpus"])}

    def really_held():
        live = {item["metadata"]["uid"] for item in node.pods()}
        return {cpu for uid, entry in node.state("cpu")["entries"].items() if uid in live
                for cpus in entry.values() for cpu in parse_cpus(cpus)}

    with contextlib.closing(Proxy(cluster)) as proxy:
        start_agent(node, kubeconfig=proxy.kubeconfig()).wait_until_synced()
        node.run(pod("old", container(8)))
        until_equal(lambda: len(cnr.allocations(node.cnr)), 1)
        published = node.cnr
        with proxy.ruled_by(lambda exchange: exchange.refuse(503) if exchange.is_write else exchange.forward()):
            _, predicted = offered(2)
            before = really_held()
            node.run(pod("first", container(2)))
            assert really_held() - before == predicted
            answer, cpus = offered(1)
            assert cpus and not cpus & really_held() and answer["caveatCodes"] == ["UploadBehind"]

            # The CNR still has the old pod, so by it alone the new one would be on the other NUMA node.
            node.delete("old")
            node.run(pod("second", container(9)))
            for size in range(1, 13):
                assert not offered(size)[1] & really_held(), size
            assert node.cnr == published
        until_equal(lambda: offered(12)[1], {cpu for cpu in range(24) if node.machine.numa_of(cpu) == 1})
        assert offered(12)[0]["caveats"] == []


def test_what_a_half_admitted_pod_has_yet_to_get_is_not_offered(reader, make_node, start_agent):
    node = make_node(Machine(cores_per_numa=6))
    plugin = node.add_devices(GPU, {"gpu0": [1]})
    agent = start_agent(node).wait_until_synced()

    def fits(probe):
        from_cluster = reader.answers(probe, "--node-name", node.name)[node.name]["fits"]
        assert agent.ask("POST", "/v1/fit", json.dumps(probe))[1]["fits"] == from_cluster
        return from_cluster

    probes = [pod("wide", container(10)), pod("gpu", container(1, more={GPU: 1})), pod("narrow", container(8))]
    with plugin.gate:
        node.bind(pod("slow", container(3), container(6, more={GPU: 1})))
        until_equal(lambda: [requests["cpu"] for requests in cnr.allocations(node.cnr).values()], ["3"])
        assert [fits(probe) for probe in probes] == [False, False, True]
    assert node.verdict("slow") == ""
    until_equal(lambda: sorted(requests["cpu"] for requests in cnr.allocations(node.cnr).values()), ["3", "6"])
    assert [fits(probe) for probe in probes] == [False, False, True]


def test_nodes_shows_what_is_free_the_largest_pod_and_what_is_stranded(reader, nodes):
    table = reader.json("nodes")
    small, large = table["nodes"]
    assert [numa["free"]["cpu"] for numa in large["numaNodes"]] == ["3", "8", "8", "8"]
    assert (large["free"][GPU], large["largestPinnedPod"], large["stranded"]) == (
        "1", {"cpu": "8", "memory": "16Gi"}, {})
    # The second NUMA node has CPUs left, and no memory.
    assert (small["largestPinnedPod"], small["stranded"]) == ({"cpu": "4", "memory": "13Gi"}, {"cpu": "3"})
    assert (table["totals"]["free"]["cpu"], table["totals"]["stranded"]) == ("34", {"cpu": "3"})
    text = reader.text("nodes")
    assert re.search(rf"{nodes[0].name} +███░░░░░ 4 +█████░░░ 3 +7/15 +13Gi/31Gi +4 CPUs, 13Gi +cpu 3\n", text)
    assert "\033" not in text


def test_the_largest_pod_is_admitted_by_the_kubelet_and_a_larger_one_is_not(reader, nodes):
    small = nodes[0]
    largest = reader.json("nodes", small.name)["nodes"][0]["largestPinnedPod"]
    try:
        small.bind(pod("larger", container(int(largest["cpu"]) + 1, "100Mi")))
        small.bind(pod("largest", container(largest["cpu"], largest["memory"])))
        assert (small.verdict("larger"), small.verdict("largest")) == ("TopologyAffinityError", "")
    finally:
        small.delete("larger", "largest")
        until_equal(lambda: len(cnr.allocations(small.cnr)), 2)


def test_a_nodes_name_gives_its_cpu_map_and_who_holds_each_core(reader, nodes):
    text = reader.text("nodes", f"node/{nodes[0].name}")
    assert "0  #A AA .. ..\n" in text and "4  BB BB B. ..\n" in text
    assert re.search(r"A +default/db +1,8-9 +0 +memory 2Gi\n +B +default/cache +4-6,12-13 +1 +memory 16Gi\n", text)


def test_kubectl_get_shows_what_is_free(cluster, nodes):
    heading, _, large = (line.split() for line in cluster.kubectl("get", "kcnr", "-o", "wide").splitlines())
    row = dict(zip(heading, large))
    assert (row["FREE-CPUS"], row["FREE-MEMORY"], row["FREE-OTHER"]) == (
        "3,8,8,8", "11Gi,16Gi,16Gi,16Gi", f"{GPU}=0,0,1,0")


def timeless(fit):
    return fit | {"answers": [answer | {"ageSeconds": None} for answer in fit["answers"]]}


@pytest.mark.parametrize("form", ["json", "yaml"])
def test_a_saved_cluster_gives_the_same_answers(reader, add_copy, form):
    add_copy("agentless", UNKNOWN["it has no CNR"])
    saved = reader.home / f"cluster.{form}"
    saved.write_text(reader.text("snapshot", "-o", form))
    assert [item["kind"] for item in yaml.safe_load(saved.read_text())["items"]] == ["NodeSnapshot"] * 2
    manifest = deployment("web", 9, pod("", container(4, more={GPU: 1})))
    assert timeless(reader.fit(manifest, "--existing", saved)) == timeless(reader.fit(manifest))
    assert reader.json("nodes", "--existing", saved) == reader.json("nodes")


def test_the_agents_own_name_needs_cluster_and_never_takes_the_node_from_the_environment(reader, nodes):
    environment = {"HOME": str(reader.home), "NODE_NAME": nodes[0].name}
    result = cli("fit", "--cluster", "--cpu", "6", "-o", "json", **environment)
    assert len(json.loads(result.stdout)["answers"]) == 2
    assert "add --cluster" in cli("fit", "--cpu", "1", "-l", "pool", **environment).stderr


def test_the_daemon_never_reads_the_home_folders_kubeconfig(reader, start_agent, no_kubelet):
    agent = start_agent(None, config=no_kubelet, HOME=str(reader.home))
    assert agent.status["mode"] == "standalone"


def test_outside_reporters_cannot_forge_the_state(reader, make_node, folder, start_agent, api):
    node = make_node()
    (folder / "reports").mkdir()
    forged = [{"name": name, "value": ""} for name in ("admission_state", "node_free_cpus")]
    (folder / "reports/forged.json").write_text(json.dumps({"status": {"topologyZone": [
        {"type": "Socket", "name": name, "attributes": forged} for name in "01"]}}))
    start_agent(node, "--reports-dir", folder / "reports").wait_until_synced()
    sockets = {name: cnr.attributes(zone) for name, zone in cnr.zones(api.get(f"{CNRS}/{node.name}"), "Socket").items()}
    assert (sockets["0"]["node_free_cpus"], set(sockets["1"])) == ("7,8", {"cpu_lists"})
    assert "cpus 1-15" in sockets["0"]["admission_state"]


def test_a_daemon_set_wants_a_pod_on_each_node_that_it_selects(reader, nodes, api):
    daemon_set = deployment("logs", 1, pod("", container(5))) | {"kind": "DaemonSet"}
    del daemon_set["spec"]["replicas"]
    (workload,) = reader.fit(daemon_set)["workloads"]
    assert (workload["wanted"], workload["placed"], workload["conclusion"]) == (2, 1, "DoesNotFit")
    path = f"{NODES}/{nodes[0].name}"
    try:
        api.patch(path, {"spec": {"taints": [{"key": "dedicated", "effect": "NoSchedule"}]}})
        assert until(lambda: reader.fit(daemon_set)["fits"])
    finally:
        api.patch(path, {"spec": {"taints": None}})
