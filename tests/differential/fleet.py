"""Three different real kubelets with pods coming and going: what the API server alone says of each must be what its own
agent says."""
import contextlib
import json
import random
from concurrent.futures import ThreadPoolExecutor

from harness import programs
from harness.agent import Agent
from harness.api import PODS
from harness.node import Node
from harness.reader import Reader
from harness.wait import until

from . import Tally
from .generate import random_pod, random_setup
from .kubelet import kubelets_answer, settled_snapshot

WARNED = "answers had a caveat"
NODES = 3


class Member:
    def __init__(self, cluster, number, stack):
        self.setup = random_setup(random.Random(number), number, programs.minor_of("kubelet"), bool(cluster.gates))
        self.node = stack.enter_context(contextlib.closing(Node(cluster, self.setup.machine, self.setup.config)))
        for resource, devices in self.setup.devices.items():
            self.node.add_devices(resource, devices)
        self.live = {}
        self.agent = None

    def change(self, choose, name):
        if self.live and choose.random() < min(0.1 * len(self.live), 0.5):
            gone = choose.choice(sorted(self.live))
            self.node.delete(gone)
            del self.live[gone]
        pod = random_pod(choose, self.setup, name)
        uid = self.node.bind(pod)["metadata"]["uid"]
        if kubelets_answer(self.node, pod, uid)["reason"]:
            self.node.api.delete(f"{PODS}/{name}?gracePeriodSeconds=0")
        else:
            self.live[name] = uid

    def settle(self):
        settled_snapshot(self.node, self.agent, self.live)
        until(lambda: self.agent.status["cnr"]["inSync"], "the upload")

    def own_answer(self, pod):
        status, answer = self.agent.ask("POST", "/v1/fit", json.dumps(pod))
        assert status == 200, answer
        return answer


def timeless(answer):
    return {name: value for name, value in answer.items() if name != "ageSeconds"}


def compare(members, reader, pod, tally):
    answers = reader.answers(pod)
    for member in members:
        ours, theirs = timeless(answers[member.node.name]), timeless(member.own_answer(pod))
        tally.outcomes.append(theirs["kubeletReason"])
        tally.warned += bool(ours["caveats"])
        if ours != theirs:
            differing = {name: [ours.get(name), theirs[name]] for name in theirs if ours.get(name) != theirs[name]}
            tally.add_difference({"pod": pod, "cluster and node": differing, "snapshot": member.node.cnr}, None)


def run(cluster, number, count, labels=()):
    """`number` decides the nodes and all their pods. Each of `count` pods is put to all three."""
    choose, tally, reader = random.Random(number), Tally(), Reader(cluster)
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(NODES) as pool:
        members = [Member(cluster, NODES * number + index, stack) for index in range(NODES)]
        for member in members:
            member.agent = stack.enter_context(Agent.on(member.node))
        for index in range(count):
            seeds = [choose.random() for _ in members]
            list(pool.map(lambda member, seed: member.change(random.Random(seed), f"{member.node.name}-{index}"),
                          members, seeds))
            for member in members:
                member.settle()
            compare(members, reader, random_pod(choose, choose.choice(members).setup, "asked"), tally)
    return tally
