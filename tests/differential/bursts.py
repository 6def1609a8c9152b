"""Bursts of random pods, and deletions, through the real scheduler to three real kubelets. With the extender, none may
be rejected, and none may be left waiting that a kubelet would admit."""
import contextlib
import json
import random

from harness import programs
from harness.agent import Agent
from harness.api import PODS
from harness.node import Node
from harness.scheduling import Scheduler, opted_in, our_scheduler, stopping
from harness.wait import until

from . import Tally
from .generate import POLICIES, random_pod, random_setup
from .kubelet import kubelets_answer

WARNED = "waiting pods were put to each kubelet by hand"
NODES = 3
BURST = 20
WAITED = "waited, and fitted nowhere"
KEPT_WAITING = 10  # So that the next deletions have pods to wake.


class Member:
    def __init__(self, cluster, number, index, stack):
        self.setup = random_setup(random.Random(NODES * number + index), number, programs.minor_of("kubelet"),
                                  bool(cluster.gates))
        self.setup.config["topologyManagerScope"] = ("container", "pod")[number // len(POLICIES) % 2]
        self.node = stack.enter_context(contextlib.closing(Node(cluster, self.setup.machine, self.setup.config)))
        for resource, devices in self.setup.devices.items():
            self.node.add_devices(resource, devices)
        self.agent = None

    def answer(self, pod):
        status, answer = self.agent.ask("POST", "/v1/fit", json.dumps(pod))
        assert status == 200, answer
        return answer


class Lab:
    """`number` decides the policy, the scope, the nodes and all the pods."""

    def __init__(self, cluster, number, stack):
        self.api = cluster.api
        self.choose = random.Random(number)
        self.tally = Tally()
        self.made = {}  # The pods that exist, by name, the oldest first.
        self.count = 0
        self.members = [Member(cluster, number, index, stack) for index in range(NODES)]
        for member in self.members:
            member.agent = stack.enter_context(Agent.on(member.node)).wait_until_synced()
        stack.callback(self.api.delete, f"{PODS}?fieldSelector=spec.nodeName=")

    def _new_pod(self):
        self.count += 1
        pod = random_pod(self.choose, self.choose.choice(self.members).setup, f"pod-{self.count}")
        # The extender does not judge a pod that no manager touches, and these are about none.
        for field in ("os", "securityContext"):
            pod["spec"].pop(field, None)
        return opted_in(pod)

    def _settled(self):
        """The pods that exist, once each has a verdict or fits nowhere."""
        pods = {pod["metadata"]["name"]: pod for pod in self.api.get(PODS)["items"]}
        for name, pod in pods.items():
            assert "deletionTimestamp" not in pod["metadata"], f"{name} is still terminating"
            assert "nodeName" not in pod["spec"] or pod["status"]["phase"] != "Pending", f"{name} has no verdict"
        for name in self.made:
            for member in self.members if "nodeName" not in pods[name]["spec"] else ():
                assert not member.answer(self.made[name])["fits"], f"{name} waits, and fits on {member.node.name}"
        assert self.api.get(PODS)["items"] == list(pods.values()), "the pods are still changing"
        return pods

    def burst(self, disturb=None):
        """Some of the pods that run are deleted meanwhile. `disturb` is called in the middle."""
        pods = {pod["metadata"]["name"]: pod for pod in self.api.get(PODS)["items"]}
        waiting = [name for name in self.made if "nodeName" not in pods[name]["spec"]]
        for name in waiting[:-KEPT_WAITING]:
            self._remove(name, WAITED)
        # With numbers of their own, so that any scheduler gets the same pods.
        leaving = [name for name in self.made
                   if name not in waiting and random.Random(name + str(self.count)).random() < 0.6]
        for index in range(BURST):
            if index == BURST // 2 and disturb:
                disturb()
            pod = self._new_pod()
            self.api.create(PODS, pod)
            self.made[pod["metadata"]["name"]] = pod
            for name in leaving[index::BURST]:
                self._remove(name, "")
        pods = until(self._settled, "the burst to settle", timeout=120)
        for name in [name for name in self.made if pods[name]["status"]["phase"] == "Failed"]:
            self.tally.add_difference({"rejected": pods[name]}, None)
            self._remove(name, pods[name]["status"]["reason"])

    def _remove(self, name, outcome):
        self.api.delete(f"{PODS}/{name}")
        del self.made[name]
        self.tally.outcomes.append(outcome)

    def ask_the_kubelets(self):
        """Once the scheduler has stopped. So far, only the agents have said that the waiting pods fit nowhere."""
        for name, pod in self.made.items():
            is_waiting = "nodeName" not in self.api.get(f"{PODS}/{name}")["spec"]
            self.tally.outcomes.append(WAITED if is_waiting else "")
            self.tally.warned += is_waiting
            for member in self.members if is_waiting else ():
                answer = member.answer(pod)
                if answer["schedulerReasons"] or answer["caveats"]:
                    continue
                copy = pod | {"metadata": {"name": f"{name}-on-{member.node.name}"}}
                if not kubelets_answer(member.node, copy, member.node.bind(copy)["metadata"]["uid"])["reason"]:
                    self.tally.add_difference({"waited": pod, "admitted by": member.node.cnr}, None)
                member.node.delete(copy["metadata"]["name"])


def run(cluster, number, count, labels=(), scheduler=our_scheduler):
    with contextlib.ExitStack() as stack:
        lab = Lab(cluster, number, stack)
        with scheduler(cluster):
            for _ in range(count // BURST):
                lab.burst()
        lab.ask_the_kubelets()
    return lab.tally


class Stock:
    """The same pods without the extender, as a baseline. Its run is bound to fail."""
    WARNED = WARNED

    @staticmethod
    def run(cluster, number, count, labels=()):
        return run(cluster, number, count, scheduler=lambda cluster: stopping(Scheduler(cluster, None)))
