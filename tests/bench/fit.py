"""The time that a fit query takes, from the first byte sent to the last received."""
import json
import random
import socket
import statistics
import time

from harness.pods import container, init, pod, sidecar

from .figures import percentile, show
from .large_node import large_node

QUERIES = 5000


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


def over_the_socket(cluster):
    choose = random.Random(1)
    with large_node(cluster) as (_, agent):
        client = Client(agent.socket)
        floor = statistics.median(client.time("GET /healthz")[0] for _ in range(QUERIES))
        times, answers = zip(*(client.time("POST /v1/fit", json.dumps(random_pod(choose, index)))
                               for index in range(QUERIES)))
        client.link.close()
    fitting = sum(json.loads(answer)["fits"] for answer in answers)
    show(f"median of {QUERIES} queries, {fitting} fitting", statistics.median(times), "ms", 0.3,
         f"/healthz: {floor:.3f} ms")
    show("99th percentile", percentile(times, 99), "ms", 1)


def run(cluster):
    over_the_socket(cluster)
