"""Advice holds when it is followed on a real kubelet, and a pod that fits but not as meant is said to."""
import json
import re

import pytest

from harness import cnr
from harness.agent import Agent, answer, cli
from harness.node import STATIC_MANAGERS
from harness.pods import GPU, container, deployment, init, pod
from harness.reader import Reader
from harness.wait import until, until_equal


def fit_on(agent, manifest, *arguments):
    return cli("fit", "-f", "-", "--socket", agent.socket, "--config", "/dev/null", *arguments,
               stdin=json.dumps(manifest))


def suggested(agent, manifest):
    (workload,) = json.loads(fit_on(agent, manifest, "-o", "json").stdout)["workloads"]
    (only,) = workload["suggestion"]["containers"]
    return {"image": "pause", "resources": {"limits": only["requests"]}}


@pytest.fixture(scope="module")
def node(make_module_node):
    node = make_module_node(config=STATIC_MANAGERS | {"topologyManagerPolicy": "restricted"})
    node.add_devices(GPU, {f"gpu{index}": [index // 2] for index in range(4)})
    return node


@pytest.fixture
def agent(emptied, start_agent):
    return start_agent(emptied).wait_until_synced()


def test_a_pod_whose_gpus_need_both_numa_nodes_is_told_to_grow(node, agent):
    asked = pod("asked", container(4, "2Gi", {GPU: 4}))
    text = fit_on(agent, asked).stdout
    assert f"{GPU} needs 2, but cpu and memory need 1" in text and "Short of" not in text
    larger = suggested(agent, asked)
    assert larger["resources"]["limits"] == {"cpu": "9", "memory": "17Gi", GPU: "4"}
    node.bind(asked)
    assert node.verdict("asked") == "TopologyAffinityError"
    node.run(pod("larger", larger))


def test_every_replica_of_the_suggested_size_is_admitted(node, agent):
    smaller = suggested(agent, deployment("db", 3, pod("", container(10))))
    assert smaller["resources"]["limits"]["cpu"] == "4"
    for index in range(3):
        node.run(pod(f"db-{index}", smaller))


def test_the_gate_fails_on_a_pod_that_the_kubelet_admits_but_does_not_pin(node, agent):
    good, unpinned = pod("good", container(2)), pod("unpinned", container(2), inits=[{"image": "exit"}])
    assert fit_on(agent, good, "--require", "pinned,aligned", "--strict").returncode == 0
    assert fit_on(agent, unpinned).stdout.startswith(f"Fits on {node.name} (live), but not pinned\n")
    result = fit_on(agent, unpinned, "--require", "pinned")
    assert result.returncode == 1 and "because init container init0 has no cpu limit" in result.stderr
    holder = node.run(good)
    node.run(unpinned)
    assert list(node.state("cpu")["entries"]) == [holder.rpartition("/")[2]]


def test_strict_fails_on_what_was_not_evaluated(agent):
    claiming = pod("db", container(2), volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}])
    lenient, strict = fit_on(agent, claiming), fit_on(agent, claiming, "--strict")
    assert (lenient.returncode, strict.returncode) == (0, 2) and "not evaluated" in strict.stderr
    assert lenient.stdout.splitlines()[0].endswith("not everything could be checked")


def test_an_agent_does_not_answer_for_another_node(node, agent):
    asked = pod("db", container(2))
    assert fit_on(agent, asked, "--node-name", node.name).returncode == 0
    result = fit_on(agent, asked, "--node-name", "other")
    assert (result.returncode, result.stdout) == (2, "") and "add --cluster" in result.stderr


def test_report_shows_what_is_free_and_who_holds_which_cpus(emptied):
    emptied.run(pod("db", container(3, "1Gi")))
    text = cli("report", "--config", "/dev/null", node=emptied).stdout
    assert re.search(r"default/db holds cpu 3, memory 1Gi  \(CPUs 1,8-9\)\n.* free to pin: cpu 4, ", text), text


@pytest.mark.parametrize("policy, scope, expected", [
    ("restricted", "container", {"split"}), ("single-numa-node", "pod", {"split", "pair"})])
def test_the_pods_named_for_a_new_policy_are_those_that_the_kubelet_then_rejects(cluster, make_node, policy, scope,
                                                                                 expected):
    lenient = STATIC_MANAGERS | {"topologyManagerPolicy": "best-effort", "memoryManagerPolicy": "None"}
    node = make_node(config=lenient)
    pods = [pod("whole", container(2), inits=[init(2)]), pod("pair", container(3), container(6)),
            pod("split", container(4))]
    for one in pods:
        node.run(one)
    with Agent.on(node):
        until_equal(lambda: len(cnr.allocations(node.cnr)), 5)  # Two are on both NUMA nodes.
        found = Reader(cluster).json("fit", "--cpu", "100m", "--node-name", node.name, "--policy", policy,
                                     "--scope", scope)
    assert found["notAdmittedAgain"] == [{"node": node.name, "pod": f"default/{name}"} for name in sorted(expected)]

    node.stop_kubelet()
    node.configure(lenient | {"topologyManagerPolicy": policy, "topologyManagerScope": scope})
    node.start_kubelet()
    node.run(pod("later", {"image": "pause"}))

    def pods_with_event(reason):
        events = node.api.get(f"/api/v1/namespaces/default/events?fieldSelector=reason={reason}")["items"]
        return {event["involvedObject"]["name"] for event in events if event["source"].get("host") == node.name}

    until(lambda: "later" in pods_with_event("Started"), "the kubelet's Events, which it writes in order")
    assert pods_with_event("TopologyAffinityError") == expected


def template_file(folder, policy):
    path = folder / "template.json"
    made = answer("template", "--sockets=2", "--cores-per-numa=8", "--threads=2", "--memory=64Gi",
                  f"--policy={policy}")
    path.write_text(json.dumps(made | {"assumptions": []}))
    return path


@pytest.mark.parametrize("gate, cpus", [((), "31"), (("--require", "aligned"), "16")])
def test_the_suggestion_passes_the_gate_that_was_asked_for(folder, gate, cpus):
    question = ("fit", "--memory=4Gi", "--template", template_file(folder, "best-effort"), *gate)
    assert answer(*question, "--cpu=40", status=1)["workloads"][0]["suggestion"]["requests"]["cpu"] == cpus
    assert cli(*question, "--cpu", cpus).returncode == 0


def test_no_size_is_suggested_that_a_limit_range_refuses_and_strict_fails_on_one(folder):
    bounds = {"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "small"},
              "spec": {"limits": [{"type": "Container", "max": {"memory": "20Gi"}}]}}
    question = ("fit", "-f", "-", "--template", template_file(folder, "restricted"))

    def manifests(cpus, memory, *more):
        return json.dumps({"kind": "List", "items": [pod("db", container(cpus, memory)), *more]})

    def suggestion(*more):
        return answer(*question, stdin=manifests(24, "30Gi", *more), status=1)["workloads"][0].get("suggestion")

    assert suggestion()["requests"] == {"cpu": "24", "memory": "33Gi"} and not suggestion(bounds)
    refused = cli(*question, "--strict", stdin=manifests(24, "33Gi", bounds))
    assert refused.returncode == 2 and "breaks a LimitRange" in refused.stderr


def test_an_estimate_says_that_the_resources_disagree(folder):
    text = cli("estimate", "--cpu=20", "--memory=4Gi", "--template", template_file(folder, "restricted")).stdout
    assert "cpu needs 2, but memory needs 1" in " ".join(text.split())
