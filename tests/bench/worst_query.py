"""The time that the largest permitted queries take, and the memory, which the chart's and unit's limits must hold."""
import contextlib
import json
import time
from concurrent.futures import ThreadPoolExecutor

from harness.agent import UnixConnection

from .figures import cpu_ms, peak_rss_mib, show
from .large_node import large_node

BODY_BYTES = 1 << 20
CLIENTS = 8
LIMIT_MIB = 256


def filled(item):
    """A list of as many items as a body may hold, and of no more pods than a question may have."""
    items, size = [], 64
    while len(items) < 10_000:
        text = json.dumps(item(len(items)), separators=(",", ":"))
        if (size := size + len(text) + 1) > BODY_BYTES:
            break
        items.append(text)
    return '{"kind":"PodList","items":[' + ",".join(items) + "]}"


def unique_container(index):
    return {"name": "a", "resources": {"limits": {"cpu": 1, "memory": 1 + index}}}


def with_host_port(index):
    return {"spec": {"containers": [unique_container(index) | {"ports": [{"hostPort": 80}]}]}}


def with_anti_affinity(index):
    term = {"labelSelector": {}, "topologyKey": "kubernetes.io/hostname"}
    return {"spec": {"containers": [unique_container(index)],
                     "affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}}}


def with_wish_for_company(index):
    term = {"labelSelector": {"matchLabels": {"a": str(index + 1)}}, "topologyKey": "kubernetes.io/hostname"}
    wish = {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 1, "podAffinityTerm": term}]}
    return {"metadata": {"labels": {"a": str(index)}},
            "spec": {"containers": [unique_container(index)], "affinity": {"podAffinity": wish}}}


BODIES = {
    "10,000 bare pods": filled(lambda _: {"spec": {"containers": [{"name": "a"}]}}),
    "10,000 pods with one host port": filled(
        lambda _: {"spec": {"containers": [{"name": "a", "ports": [{"hostPort": 80}]}]}}),
    "unlike pods with one host port": filled(with_host_port),
    "unlike pods that repel each other": filled(with_anti_affinity),
    "pods of 256 containers": filled(lambda _: {"spec": {"containers": [{"name": f"{n:x}"} for n in range(256)]}}),
    "pods that each prefer the next": filled(with_wish_for_company),
}
NO_PODS = '{"kind":"List","items":[' + "[]," * (BODY_BYTES // 3 - 20) + "[]]}"


def measure(agent, name, body, status=200):
    """Each route is timed alone, and then asked by many clients at once."""
    def ask(route):
        # Parsing a large answer would stall the other threads, and the agent drops a client that stalls in its turn.
        with contextlib.closing(UnixConnection(agent.socket)) as connection:
            connection.request("POST", f"/v1/{route}", body)
            connection.sock.settimeout(None)  # The last in the queue waits for all the others.
            response = connection.getresponse()
            answer = response.read()
        assert response.status == status, (name, route, response.status, answer[:200])

    for route in ("fit", "estimate"):
        began, used = time.monotonic(), cpu_ms(agent.child.pid)
        ask(route)
        show(f"{route}: {name}", time.monotonic() - began, "s",
             baseline=f"the agent's CPU time: {(cpu_ms(agent.child.pid) - used) / 1000:.2f} s")
        with ThreadPoolExecutor(CLIENTS) as pool:
            list(pool.map(ask, [route] * CLIENTS))
    show("  peak RSS so far", peak_rss_mib(agent.child.pid), "MiB", LIMIT_MIB)


def run(cluster):
    with large_node(cluster) as (_, agent):
        show("peak RSS before any query", peak_rss_mib(agent.child.pid), "MiB")
        for name, body in BODIES.items():
            measure(agent, name, body)
        measure(agent, "empty lists, which are refused", NO_PODS, 400)
