"""One node's run against the kubelet: the verdict, the reason, the CPUs and the memory nodes must all agree."""
import contextlib
import json
import random

from harness import programs
from harness.agent import Agent
from harness.api import PODS
from harness.machine import parse_cpus
from harness.node import Node
from harness.wait import until

from . import Tally, resizes
from .generate import TAINT, random_pod, random_setup

WARNED = "answers had a caveat"


def settled_snapshot(node, agent, live):
    """Waits until the agent knows just these pods, with what the kubelet's files give them."""
    def settled():
        node.kubelet.require_running()
        snapshot = agent.get("/v1/snapshot")
        started = {pod["metadata"]["uid"] for pod in snapshot["pods"] if "startTime" in pod["status"]}
        assert started == set(live.values())
        assert len(snapshot["pods"]) == len(live)
        holders = {holder["uid"]: holder for holder in snapshot["kubelet"]["holders"]}
        assert set(holders) <= set(live.values()), [one for uid, one in holders.items() if uid not in live.values()]
        cpus, memory = (node.state(manager).get("entries", {}) for manager in ("cpu", "memory"))
        cpu_pools, memory_pools = (node.state(manager).get("podEntries", {}) for manager in ("cpu", "memory"))
        devices = node.state("device").get("Data", {}).get("PodDeviceEntries") or []
        for uid in live.values():
            holder = holders.get(uid, {})
            lists = [*cpus.get(uid, {}).values(), *cpu_pools.get(uid, {}).values()]
            assert parse_cpus(holder.get("cpus", "")) == parse_cpus(",".join(lists))
            blocks = memory_pools[uid].values() if uid in memory_pools else memory.get(uid, {}).values()
            assert len(holder.get("memory", [])) == sum(len(one or []) for one in blocks)
            assert {name for names in holder.get("devices", {}).values() for name in names} == {
                name for entry in devices if entry["PodUID"] == uid
                for names in entry["DeviceIDs"].values() for name in names}
        return snapshot

    return until(settled, timeout=90)


def kubelets_answer(node, pod, uid):
    """Init containers' memory is left out: the kubelet has let go of it by the time that we can look."""
    name = pod["metadata"]["name"]

    def decided():
        node.kubelet.require_running()
        status = node.api.get(f"{PODS}/{name}")["status"]
        # A pod with a pool gets its devices only as its containers start.
        settled_at_admission = not pod["spec"]["initContainers"] and "resources" not in pod["spec"]
        initialised = status["phase"] == "Running" or settled_at_admission
        started = status.get("containerStatuses") and initialised
        return status if status["phase"] == "Failed" or started else None

    if reason := until(decided, f"a verdict on {name}", timeout=180).get("reason"):
        return {"reason": reason}
    cpus, memory = (node.state(manager).get("entries", {}).get(uid, {}) for manager in ("cpu", "memory"))
    lasting = [item["name"] for item in pod["spec"]["initContainers"] + pod["spec"]["containers"]
               if item["image"] != "exit"]
    return {"reason": "", "cpus": cpus,
            "memory": {name: memory[name][0]["numaAffinity"] for name in lasting if memory.get(name)}}


def agents_answer(answer):
    if answer["kubeletReason"]:
        return {"reason": answer["kubeletReason"]}
    containers = answer["containers"]
    return {"reason": "", "cpus": {item["name"]: item["cpus"] for item in containers if item["cpus"]},
            "memory": {item["name"]: item["memoryNodes"] for item in containers
                       if item["memoryNodes"] and item["role"] != "init"}}


def excuse_for(ours, theirs, answer):
    """What the kubelet leaves to chance that explains a difference, if anything."""
    lacking = {"OutOf" + item["message"].removeprefix("Insufficient ") for item in answer["schedulerReasons"]}
    if {ours["reason"], theirs["reason"]} <= lacking - {"OutOfcpu", "OutOfmemory"}:
        return "the kubelet names any one of several lacking hugepage sizes or extended resources"
    if "DevicesGuessed" in answer["caveatCodes"]:
        return "the answer had warned that the kubelet's choice of devices is a guess"
    return None


def add_resizes(node, agent, choose, setup):
    """Returns the UIDs of the pods by name, and the kinds of resize."""
    if setup.minor < 33 or choose.random() < 0.6:
        return {}, []
    pods, kinds = resizes.add_deferred(node, choose.choice(["cpu", "memory"])), ["a deferred resize"]
    if "cpuManagerPolicy" in setup.config and choose.random() < 0.5:
        pods |= resizes.add_infeasible(node)
        kinds.append("an infeasible resize")
    until(lambda: sum("conditions" in pod["status"] for pod in agent.get("/v1/snapshot")["pods"]) == len(kinds),
          "the agent to see the resizes")
    return pods, kinds


def play(node, agent, choose, setup, count):
    tally, live = Tally(), {}
    resizing, covered = add_resizes(node, agent, choose, setup)
    covered += [*setup.config.get("cpuManagerPolicyOptions", {}), *(gate for gate, on in setup.gates.items() if on)]
    tally.covered = covered * count
    recording = {"snapshot": settled_snapshot(node, agent, resizing), "steps": []}
    for index in range(count):
        while live and choose.random() < min(0.06 * len(live), 0.45):
            name = choose.choice(sorted(live))
            node.delete(name)
            del live[name]
            recording["steps"].append({"delete": name})
        snapshot = settled_snapshot(node, agent, live | resizing)
        name = f"{node.name}-{index}"
        pod = random_pod(choose, setup, name)
        status, answer = agent.ask("POST", "/v1/fit", json.dumps(pod))
        assert status == 200, answer
        uid = node.bind(pod)["metadata"]["uid"]
        ours, theirs = agents_answer(answer), kubelets_answer(node, pod, uid)
        recording["steps"].append({"pod": pod, "kubelet": theirs})
        tally.outcomes.append(theirs["reason"])
        tally.warned += bool(answer["caveats"])
        if ours != theirs:
            message = node.api.get(f"{PODS}/{name}")["status"].get("message")
            tally.add_difference({"pod": pod, "agent": ours, "kubelet": theirs, "snapshot": snapshot,
                                  "message": message}, excuse_for(ours, theirs, answer))
        if theirs["reason"]:
            node.api.delete(f"{PODS}/{name}?gracePeriodSeconds=0")
        else:
            live[name] = uid
    tally.recordings.append(recording)
    return tally


def run(cluster, number, count, labels=()):
    """`number` decides the node and all its pods."""
    choose = random.Random(number)
    setup = random_setup(choose, number, programs.minor_of("kubelet"), newer_fields=bool(cluster.gates))
    flags = [f"--node-labels={label}" for label in labels]
    flags += ["--register-with-taints={key}={value}:{effect}".format(**TAINT)] if setup.tainted else []
    with contextlib.closing(Node(cluster, setup.machine, setup.config, flags)) as node:
        for resource, devices in setup.devices.items():
            node.add_devices(resource, devices)
        with Agent.on(node, "--no-publish") as agent:
            tally = play(node, agent, choose, setup, count)
            audit = agent.status["admissions"]
    if audit["disagreements"] > len(tally.differences):
        tally.differences.append({"audit": audit, "log": agent.warnings})
    for difference in tally.differences + tally.excused:
        difference["run"] = number
    return tally
