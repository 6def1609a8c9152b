"""The memory that the largest permitted queries take, which the chart's and the unit's limits must hold."""
import json
from concurrent.futures import ThreadPoolExecutor

from .figures import peak_rss_mib, show
from .large_node import large_node

BODY_BYTES = 1 << 20
CLIENTS = 8


def filled(item):
    """A list of as many items as a body may hold, and of no more pods than a question may have."""
    items, size = [], 64
    while len(items) < 10_000:
        text = json.dumps(item(len(items)), separators=(",", ":"))
        if (size := size + len(text) + 1) > BODY_BYTES:
            break
        items.append(text)
    return '{"kind":"PodList","items":[' + ",".join(items) + "]}"


def small_pod(index):
    return {"spec": {"containers": [{"name": "a", "ports": [{"hostPort": 80}],
                                     "resources": {"limits": {"cpu": 1, "memory": 1 + index}}}]}}


BODIES = {
    "10,000 bare pods": filled(lambda _: {"spec": {"containers": [{"name": "a"}]}}),
    "pods that all differ and need a node each": filled(small_pod),
    "pods of 256 containers": filled(lambda _: {"spec": {"containers": [{"name": f"{n:x}"} for n in range(256)]}}),
    "empty lists": '{"kind":"List","items":[' + "[]," * (BODY_BYTES // 3 - 20) + "[]]}",
}


def run(cluster):
    with large_node(cluster) as (_, agent), ThreadPoolExecutor(CLIENTS) as pool:
        before = peak_rss_mib(agent.child.pid)
        for name, body in BODIES.items():
            for route in ("fit", "estimate"):
                statuses = set(pool.map(lambda _: agent.ask("POST", f"/v1/{route}", body)[0], range(CLIENTS)))
                assert statuses <= {200, 400}, statuses
            show(f"peak RSS after {name}", peak_rss_mib(agent.child.pid), "MiB", 256, f"before: {before:.1f} MiB")
