"""One node's run against the kubelet: the verdict, the reason, the CPUs and the memory nodes must all agree."""
import contextlib
import json
import random

from harness.agent import Agent
from harness.api import PODS
from harness.machine import parse_cpus
from harness.node import Node
from harness.wait import until

from . import Tally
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
        devices = node.state("device").get("Data", {}).get("PodDeviceEntries") or []
        for uid in live.values():
            holder = holders.get(uid, {})
            assert parse_cpus(holder.get("cpus", "")) == parse_cpus(",".join(cpus.get(uid, {}).values()))
            assert len(holder.get("memory", [])) == sum(map(len, memory.get(uid, {}).values()))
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
        initialised = status["phase"] == "Running" or not pod["spec"]["initContainers"]
        started = status.get("containerStatuses") and initialised
        return status if status["phase"] == "Failed" or started else None

    if reason := until(decided, f"a verdict on {name}", timeout=180).get("reason"):
        return {"reason": reason}
    cpus, memory = (node.state(manager).get("entries", {}).get(uid, {}) for manager in ("cpu", "memory"))
    lasting = [item["name"] for item in pod["spec"]["initContainers"] + pod["spec"]["containers"]
               if item["image"] != "exit"]
    return {"reason": "", "cpus": cpus,
            "memory": {name: memory[name][0]["numaAffinity"] for name in lasting if name in memory}}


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


def play(node, agent, choose, setup, count):
    tally, live = Tally(), {}
    recording = {"snapshot": settled_snapshot(node, agent, live), "steps": []}
    for index in range(count):
        while live and choose.random() < min(0.06 * len(live), 0.45):
            name = choose.choice(sorted(live))
            node.delete(name)
            del live[name]
            recording["steps"].append({"delete": name})
        snapshot = settled_snapshot(node, agent, live)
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


def run(cluster, number, count):
    """`number` decides the node and all its pods."""
    choose = random.Random(number)
    setup = random_setup(choose, number, int(cluster.api.another().get("/version")["minor"].rstrip("+")))
    flags = ["--register-with-taints={key}:{effect}".format(**TAINT)] if setup.tainted else []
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
