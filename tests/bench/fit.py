"""The time that a fit query takes, from the first byte sent to the last received."""
import contextlib
import json
import random
import socket
import statistics
import time

from harness.agent import Agent
from harness.machine import Machine
from harness.node import STATIC_MANAGERS, Node
from harness.pods import container, init, pod, sidecar

from .figures import percentile, show
from .large_node import large_node


class Client:
    """Spares the measurement the cost of a full HTTP client."""

    def __init__(self, path):
        self.link = socket.socket(socket.AF_UNIX)
        self.link.connect(str(path))

    def time(self, start_line, body=""):
        """Milliseconds, and the answer."""
        request = f"{start_line} HTTP/1.1\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        start = time.perf_counter()
        self.link.sendall(request)
        reply = self.link.recv(1 << 18)
        while not reply.endswith(b"\n"):
            reply += self.link.recv(1 << 18)
        elapsed = 1000 * (time.perf_counter() - start)
        assert reply.startswith(b"HTTP/1.1 200"), reply
        return elapsed, reply.partition(b"\r\n\r\n")[2]


def random_pod(choose, index):
    def amounts():
        return choose.choice([1, 2, 2, 4, 4, 6, 8, 12, 16, 30, "500m"]), f"{choose.randint(100, 8000)}Mi"

    inits = choose.choice([[], [], [], [init(*amounts())], [sidecar(*amounts())]])
    return pod(f"query-{index}", *(container(*amounts()) for _ in range(choose.choice([1, 1, 1, 2]))), inits=inits)


def measure(agent, name, queries, median_target, tail_target):
    choose = random.Random(1)
    client = Client(agent.socket)
    bodies = [json.dumps(random_pod(choose, index)) for index in range(queries)]
    # In turn, so that whatever else the machine does falls on both alike.
    floors, times, replies = zip(*((client.time("GET /healthz")[0], *client.time("POST /v1/fit", body))
                                   for body in bodies))
    client.link.close()
    floor = statistics.median(floors)
    answers = [json.loads(reply) for reply in replies]
    show(f"{name}: median of {queries}", statistics.median(times), "ms", median_target,
         f"/healthz: {floor:.3f} ms; {sum(answer['fits'] for answer in answers)} fit")
    show("  99th percentile", percentile(times, 99), "ms", tail_target,
         f"/healthz: {percentile(floors, 99):.3f} ms; "
         f"{sum(not answer['replicasExact'] for answer in answers)} counts cut short")
    return statistics.median(times) / floor


def many_numa_nodes(cluster, policy):
    """The kubelet starts on such a machine, but would never finish admitting a pinned pod. So it stays empty."""
    config = STATIC_MANAGERS | {"topologyManagerPolicy": policy, "topologyManagerPolicyOptions": {
        "max-allowable-numa-nodes": "34", "prefer-closest-numa-nodes": "true"}}
    machine = Machine(sockets=2, numa_per_socket=17, cores_per_numa=3)
    with contextlib.closing(Node(cluster, machine, config)) as node, Agent.on(node) as agent:
        measure(agent, f"34 NUMA nodes, {policy}", 500, 10, 10)


def run(cluster):
    with large_node(cluster) as (_, agent):
        show("  median over that of /healthz", measure(agent, "8 NUMA nodes, 110 pods", 5000, 0.3, 1), "x", 3)
    for policy in ("single-numa-node", "restricted", "best-effort"):
        many_numa_nodes(cluster, policy)
