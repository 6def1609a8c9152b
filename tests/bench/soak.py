"""Whether memory, descriptors and threads stay flat through 25,000 pod changes and 2,500,000 queries."""
import contextlib
import itertools
import json
import os
import random
import re
import socket
import statistics
import time
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import cnr
from harness.agent import Agent
from harness.api import PODS
from harness.machine import Machine
from harness.node import FOR_CHURN, Node
from harness.pods import container, pod
from harness.wait import until

from .figures import show
from .fit import random_pod

ROUNDS = int(os.environ.get("CNR_BENCH_SOAK_ROUNDS", 250))
PODS_A_ROUND = 50  # Each comes and goes.
# A kubelet cleans up more slowly than pods can come and go here. Some thousands behind, it stops admitting any.
MOST_POD_FOLDERS = 1000
CONNECTIONS_A_ROUND = 20
QUERIES_A_CONNECTION = 500
QUERIES_AT_A_TIME = 50

# The kernel may drop pages of libraries from the RSS, which would hide a growing heap. The anonymous part shows it.
Sample = namedtuple("Sample", "rss anonymous descriptors threads")
TARGETS = Sample(("RSS", "MiB", 0.5), ("anonymous RSS", "MiB", 0.5), ("descriptors", "", 0), ("threads", "", 0))


def sample(pid):
    status = dict(re.findall(r"(\w+):\s*(\d+)", Path(f"/proc/{pid}/status").read_text()))
    return Sample(int(status["VmRSS"]) / 1024, int(status["RssAnon"]) / 1024, len(os.listdir(f"/proc/{pid}/fd")),
                  int(status["Threads"]))


def show_growth(samples, fields):
    span = max(1, len(samples) // 10)
    for field in fields:
        (name, unit, target), values = getattr(TARGETS, field), [getattr(one, field) for one in samples]
        early, late = statistics.median_low(values[span:2 * span]), statistics.median_low(values[-span:])
        show(f"growth of {name}", late - early, unit, target,
             f"second tenth of the run: {early:.4g}; last tenth: {late:.4g}; most: {max(values):.4g}")


def queries():
    """Endless pairs of a request and its status. Each fit is of a pod with a new name, as a cache would not like."""
    def request(start_line, body=""):
        return f"{start_line} HTTP/1.1\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()

    choose = random.Random(1)
    manifests = [json.dumps(random_pod(choose, "NUMBER")) for _ in range(997)]
    others = [(request(f"GET {path}"), 200) for path in ("/healthz", "/readyz", "/metrics", "/v1/status", "/v1/cnr",
                                                         "/v1/snapshot")]
    others += [(request("POST /v1/estimate", json.dumps(pod("one", container(2)))), 200),
               (request("POST /v1/fit", "{ not a manifest"), 400), (request("GET /nowhere"), 404)]
    for number in itertools.count():
        if number % 20 == 0:
            yield others[number // 20 % len(others)]
        else:
            yield request("POST /v1/fit", manifests[number % len(manifests)].replace("NUMBER", str(number))), 200


def ask(path, stream):
    """Sends several at a time and parses no answer, so that the client takes little of the machine."""
    with socket.socket(socket.AF_UNIX) as link, link.makefile("rb") as replies:
        link.connect(str(path))
        for _ in range(QUERIES_A_CONNECTION // QUERIES_AT_A_TIME):
            batch = list(itertools.islice(stream, QUERIES_AT_A_TIME))
            link.sendall(b"".join(request for request, _ in batch))
            for request, expected in batch:
                head = b"".join(itertools.takewhile(bytes.strip, replies))
                body = replies.read(int(re.search(rb"Content-Length: (\d+)", head)[1]))
                assert int(head[9:12]) == expected, (request, head, body)


def wait_for_holders(node, count):
    def published():
        time.sleep(0.2)
        node.kubelet.require_running()
        return len(cnr.allocations(node.cnr)) == count

    try:
        until(published, f"{count} pods in the CNR", timeout=300)
    except AssertionError as error:
        error.add_note(f"it has {len(cnr.allocations(node.cnr))}, and the kubelet {len(cnr.kubelet_holdings(node))}")
        raise


def wait_for_cleanup(node):
    until(lambda: len(os.listdir(node.kubelet_dir / "pods")) <= MOST_POD_FOLDERS, "the kubelet to clean up", 300)


def come_and_go(node, number):
    wait_for_cleanup(node)
    for index in range(PODS_A_ROUND):
        node.bind(pod(f"soak-{number}-{index}", container(1)))
    wait_for_holders(node, PODS_A_ROUND)
    node.api.delete(f"{PODS}?fieldSelector=spec.nodeName={node.name}&gracePeriodSeconds=0")
    wait_for_holders(node, 0)


def one_round(node, agent, number, stream):
    with ThreadPoolExecutor() as pool:
        pods = pool.submit(come_and_go, node, number)
        for _ in range(CONNECTIONS_A_ROUND):
            ask(agent.socket, stream)
        pods.result()


def run(cluster):
    with contextlib.closing(Node(cluster, Machine(cores_per_numa=16), FOR_CHURN)) as node, Agent.on(node) as agent:
        samples, stream = [], queries()
        for number in range(1, ROUNDS + 1):
            one_round(node, agent, number, stream)
            samples.append(sample(agent.wait_until_synced().child.pid))
            if number % max(1, ROUNDS // 20) == 0:
                answered = CONNECTIONS_A_ROUND * QUERIES_A_CONNECTION * number
                print(f"  {2 * PODS_A_ROUND * number:6} pod changes, {answered:7} queries: "
                      "{:.2f} MiB, {:.2f} anonymous, {} descriptors, {} threads".format(*samples[-1]), flush=True)
    show_growth(samples, Sample._fields)
