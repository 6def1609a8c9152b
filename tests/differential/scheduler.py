"""One node's run against kube-scheduler: whether it binds each pod, and its reasons if not, must agree."""
import contextlib
import json
import random
import re

from harness import programs
from harness.agent import Agent
from harness.api import PODS
from harness.machine import Machine
from harness.node import Node
from harness.pods import GPU, pod
from harness.wait import until

from . import Tally, resizes
from .generate import COMPARISONS, RESTART_ALL, RESTARTS_ALL, WITHOUT_CGROUPS

HOSTNAME = "kubernetes.io/hostname"
LABELS = {"disk": ["ssd", "hdd"], "generation": ["4", "7", "new"], "zone": ["a", "b"]}
EFFECTS = ["NoSchedule", "NoExecute", "PreferNoSchedule"]
APPS = ["db", "web", "cache"]
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
NO_AFFINITY = "node(s) didn't match pod affinity rules"
WARNED = "answers listed pod affinity as not evaluated"


def sometimes(choose, chance, make):
    return make() if choose.random() < chance else {}


def node_requirement(choose):
    key = choose.choice(sorted(LABELS))
    operator = choose.choice(["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"])
    values = {"In": [choose.choice(LABELS[key])], "NotIn": [choose.choice(LABELS[key])], "Gt": ["5"], "Lt": ["5"]}
    return {"key": key, "operator": operator, "values": values.get(operator, [])}


def pod_term(choose):
    selector = choose.choice([{"matchLabels": {"app": choose.choice(APPS)}}] * 6 + [
        {"matchExpressions": [{"key": "app", "operator": "NotIn", "values": APPS[:2]}]}, None])
    scope = choose.choice([{}] * 4 + [{"namespaces": ["other"]}, {"namespaceSelector": {}}, {"namespaceSelector": {
        "matchLabels": {"kubernetes.io/metadata.name": choose.choice(["default", "other"])}}}])
    keys = sometimes(choose, 0.2 if selector else 0,
                     lambda: {choose.choice(["matchLabelKeys", "mismatchLabelKeys"]): ["tier"]})
    return {"labelSelector": selector, "topologyKey": choose.choice([HOSTNAME] * 3 + ["zone"])} | scope | keys


def random_container(choose):
    requests = sometimes(choose, 0.7, lambda: {"cpu": choose.choice(["0", "100m", "0.5", "1", "3", "9"])})
    requests |= sometimes(choose, 0.6, lambda: {"memory": choose.choice(["64Mi", "1e9", "4Gi", "15Gi"])})
    requests |= sometimes(choose, 0.03, lambda: {"ephemeral-storage": "1Gi"})
    limits = sometimes(choose, 0.1, lambda: {choose.choice([GPU, GPU, "example.com/none"]): choose.choice([0, 1, 2])})
    return {"image": "pause", "resources": {"requests": requests, "limits": limits}}


def add_newer_fields(choose, spec):
    """Those of `control_plane_gates`, and of the releases that have them."""
    if choose.random() < 0.3:
        spec["tolerations"] = [{"key": key, "operator": choose.choice(["Gt", "Lt"]), "value": choose.choice("012")}
                               for key in "ab"]
    if choose.random() < 0.15:
        spec["containers"][0] |= RESTARTS_ALL
    if choose.random() < 0.05 and not any("ports" in item for item in spec["containers"] + spec["initContainers"]):
        spec |= {"hostNetwork": True, "hostUsers": False}


def random_pod(choose, name, newer_fields):
    apps = [random_container(choose) for _ in range(choose.choice([1, 1, 2]))]
    inits = [random_container(choose) | choose.choice([{"image": "exit"}, {"restartPolicy": "Always"}])
             for _ in range(choose.choice([0, 0, 1, 2]))]
    choose.choice(apps + inits).update(sometimes(choose, 0.25, lambda: {"ports": [{
        "containerPort": 80, "hostPort": choose.choice([80, 81]), "protocol": choose.choice(["TCP", "TCP", "UDP"]),
        "hostIP": choose.choice(["", "127.0.0.1", "127.0.0.2"])}]}))
    affinity = sometimes(choose, 0.2, lambda: {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [
        {"matchExpressions": [node_requirement(choose) for _ in range(choose.choice([0, 1, 1, 1, 2]))]}
        for _ in range(choose.choice([1, 2, 3]))]}}})
    for kind in ("podAffinity", "podAntiAffinity"):
        affinity |= sometimes(choose, 0.2, lambda: {kind: {REQUIRED: [
            pod_term(choose) for _ in range(choose.choice([1, 1, 2]))]}})
    tolerations = choose.choice([[{"operator": "Exists"}]] * 3 + [[], [
        {"key": choose.choice(["a", "b", "node.kubernetes.io/unschedulable"]), "effect": choose.choice(EFFECTS + [""]),
         **choose.choice([{"operator": "Exists"}, {"value": "1"}, {"value": "2"}])} for _ in range(3)]])
    spec = sometimes(choose, 0.1, lambda: {"nodeSelector": {"disk": choose.choice(LABELS["disk"])}})
    spec |= sometimes(choose, 0.05, lambda: {"topologySpreadConstraints": [
        {"maxSkew": 1, "topologyKey": "zone", "whenUnsatisfiable": "DoNotSchedule"}]})
    if programs.minor_of("kubelet") >= 34 and choose.random() < 0.1:
        for item in apps + inits:
            item["resources"]["requests"] = {}
        spec["resources"] = {choose.choice(["requests", "limits"]): {"cpu": choose.choice(["1", "9"]), "memory": "1Gi"}}
    made = pod(name, *apps, inits=inits, affinity=affinity, tolerations=tolerations, **spec)
    made["metadata"]["labels"] = {"app": choose.choice(APPS), "tier": choose.choice(["1", "2"])}
    if newer_fields:
        add_newer_fields(choose, made["spec"])
    return made


def schedulers_reasons(node, name):
    """Empty if it binds the pod."""
    def decided():
        stored = node.api.get(f"{PODS}/{name}")
        return next((item for item in stored["status"].get("conditions", []) if item["type"] == "PodScheduled"), None)

    condition = until(decided, f"the scheduler's verdict on {name}", timeout=60)
    if condition["status"] == "True":
        return set()
    listed = re.match(r"0/1 nodes are available: (.*?)\.(?: |$)", condition["message"])[1]
    return {re.sub(r"taint \{.*", "taint(s)", reason.removeprefix("1 ")) for reason in listed.split(", ")}


def agents_reasons(answer):
    """The scheduler stops at the first filter that fails, and within pod affinity at the first rule."""
    reasons = answer["schedulerReasons"]
    first = [item["message"] for item in reasons if item["filter"] == reasons[0]["filter"]]
    return set(first[:1] if reasons and reasons[0]["filter"] == "InterPodAffinity" else first)


def leaves_affinity_open(answer):
    """One node cannot tell whether a pod that the terms select runs elsewhere in its zone."""
    return any(text.startswith("pod affinity:") for text in answer["workloads"][0]["notEvaluated"])


def excuse_for(answer, theirs):
    """To get as far as pod affinity, the scheduler has passed the filters before it, so the agent must have too."""
    not_passed = {"InterPodAffinity", "NodeDeclaredFeatures"}
    if (leaves_affinity_open(answer) and theirs == {NO_AFFINITY}
            and all(item["filter"] in not_passed for item in answer["schedulerReasons"])):
        return "the scheduler refused for pod affinity, which the answer had listed as not evaluated"
    return None


def change_node(node, choose, epoch):
    """Returns the names of the pods that it then has: none, or those of a deferred resize."""
    node.delete(f"{node.name}-growing")  # First, or its resize would be granted.
    node.delete(*(item["metadata"]["name"] for item in node.pods()))
    defers = programs.minor_of("kubelet") >= 33 and choose.random() < 0.3
    resizing = resizes.add_deferred(node, choose.choice(["cpu", "memory"])) if defers else {}
    labels = {key: choose.choice(values + [None]) for key, values in LABELS.items()} | {"epoch": epoch}
    taints = [{"key": key, "value": "1", "effect": choose.choice(EFFECTS)} for key in "ab" if choose.random() < 0.4]
    node.api.patch(f"/api/v1/nodes/{node.name}", {
        "metadata": {"labels": labels}, "spec": {"taints": taints, "unschedulable": choose.random() < 0.2}})
    # Once it has bound a pod that needs the new label, the scheduler has seen the change.
    node.api.create(PODS, pod(epoch, {"image": "pause"}, nodeSelector={"epoch": epoch},
                              tolerations=[{"operator": "Exists"}]))
    until(lambda: node.api.get(f"{PODS}/{epoch}")["spec"].get("nodeName"), "the scheduler", timeout=60)
    node.delete(epoch)
    return set(resizing)


def play(node, agent, choose, count):
    tally, live, epoch = Tally(), set(), None

    def settled():
        node.kubelet.require_running()
        snapshot = agent.get("/v1/snapshot")
        started = {item["metadata"]["name"] for item in snapshot["pods"] if "startTime" in item["status"]}
        return (snapshot["node"]["metadata"]["labels"].get("epoch") == epoch and len(snapshot["pods"]) == len(live)
                and started == live and snapshot)

    for index in range(count):
        if index % 20 == 0:
            epoch = f"epoch-{index}"
            live = change_node(node, choose, epoch)
            covered = ["a deferred resize"] if live else []
        snapshot = until(settled, "the agent to catch up", timeout=60)
        name = f"pod-{index}"
        manifest = random_pod(choose, name, newer_fields=bool(node.cluster.gates))
        tally.covered += covered
        status, answer = agent.ask("POST", "/v1/fit", json.dumps(manifest))
        assert status == 200, answer
        node.api.create(PODS, manifest)
        ours, theirs = agents_reasons(answer), schedulers_reasons(node, name)
        tally.outcomes.append(min(theirs, default=""))
        tally.warned += leaves_affinity_open(answer)
        if ours != theirs:
            tally.add_difference({"pod": manifest, "agent": sorted(ours), "scheduler": sorted(theirs),
                                  "snapshot": snapshot}, excuse_for(answer, theirs))
        if theirs:
            node.api.delete(f"{PODS}/{name}?gracePeriodSeconds=0")
        else:
            live.add(name)
    return tally


def run(cluster, number, count, labels=()):
    """`number` decides all the pods, and the node's labels and taints."""
    others = [node["metadata"]["name"] for node in cluster.api.another().get("/api/v1/nodes")["items"]]
    assert not others, f"the scheduler must have one node to choose from, but there are also {others}"
    # The agent takes the scheduler to have the kubelet's gates. What the node declares is the kubelet's own business.
    gates = {COMPARISONS: True, RESTART_ALL: number % 2 == 0} | WITHOUT_CGROUPS if cluster.gates else {}
    config, flags = {"maxPods": 8, "featureGates": gates}, [f"--node-labels={label}" for label in labels]
    with cluster.scheduling(), contextlib.closing(Node(cluster, Machine(sockets=1), config, flags)) as node:
        node.add_devices(GPU, {"gpu0": [0], "gpu1": [0]})
        with Agent.on(node, "--no-publish") as agent:
            return play(node, agent, random.Random(number), count)
