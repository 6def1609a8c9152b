"""Memory, publishing lag and idle load, against a real kubelet and API server."""
import ctypes
import json
import os
import statistics
import threading
import time

from harness import cnr
from harness.api import CNRS, PODS
from harness.pods import container, pod
from harness.programs import AGENT
from harness.wait import until

from .figures import command_rss_mib, cpu_ms, peak_rss_mib, percentile, show
from .large_node import large_node

ROUNDS = 30
IDLE_SECONDS = float(os.environ.get("CNR_BENCH_IDLE_SECONDS", 60))
IN_MOVED_TO = 0x80


class Recorder:
    """Notes when each item of a stream arrives, and leaves the parsing for later."""

    def __init__(self, stream):
        self.items = []
        self.arrived = threading.Condition()
        threading.Thread(target=self._record, args=(stream,), daemon=True).start()

    def _record(self, stream):
        try:
            for item in stream:
                with self.arrived:
                    self.items.append((time.monotonic(), item))
                    self.arrived.notify()
        except Exception:  # The server goes when the benchmark ends.
            return

    def first(self, after, wanted):
        """Waits without polling, which would compete with what is measured."""
        def found():
            return next((when for when, item in self.items if when > after and wanted(item)), None)

        with self.arrived:
            when = self.arrived.wait_for(found, timeout=30)
        assert when, "an event did not come"
        return when


def renames_in(folder):
    libc = ctypes.CDLL(None)
    descriptor = libc.inotify_init1(os.O_CLOEXEC)
    assert libc.inotify_add_watch(descriptor, os.fsencode(folder), IN_MOVED_TO) >= 0
    return iter(lambda: os.read(descriptor, 65536), b"")


def has_ended(line):
    event = json.loads(line)
    return event["type"] == "DELETED" or event["object"]["status"]["phase"] in ("Succeeded", "Failed")


def measure_lag(node):
    files = Recorder(renames_in(node.kubelet_dir))
    pods = Recorder(node.api.watch(PODS, "metadata.name=probe"))
    objects = Recorder(node.api.watch(CNRS, f"metadata.name={node.name}"))

    def is_whole(line):
        return any("/probe/" in consumer and requests == {"cpu": "2", "memory": "1Gi"}
                   for (_, consumer), requests in cnr.allocations(json.loads(line)["object"]).items())

    allocation, release = [], []
    for _ in range(ROUNDS):
        start = time.monotonic()
        node.bind(pod("probe", container(2, "1Gi")))
        visible = objects.first(start, is_whole)
        allocation.append(visible - max(when for when, events in files.items
                                        if when < visible and b"_manager_state" in events))
        pods.first(start, lambda line: b'"phase":"Running"' in line)
        start = time.monotonic()
        node.api.delete(f"{PODS}/probe")
        release.append(objects.first(start, lambda line: b"/probe/" not in line) - pods.first(start, has_ended))
        until(lambda: not node.api.get(f"{PODS}/probe"))
    return [1000 * lag for lag in allocation], [1000 * lag for lag in release]


def measure_bare_patch(node):
    """The same zones, written to an object of its own, until a watch shows them."""
    stored = node.cnr
    node.api.create(CNRS, {"apiVersion": stored["apiVersion"], "kind": stored["kind"], "metadata": {"name": "floor"}})
    objects = Recorder(node.api.watch(CNRS, "metadata.name=floor"))
    lags = []
    for index in range(ROUNDS):
        start = time.monotonic()
        node.api.patch(f"{CNRS}/floor/status", {"status": stored["status"] | {"topologyPolicy": f"turn-{index}"}})
        lags.append(1000 * (objects.first(start, bool) - start))
    return statistics.median(lags)


def run(cluster):
    with large_node(cluster) as (node, agent):
        floor = measure_bare_patch(node)
        for name, lags in zip(("allocation", "release"), measure_lag(node)):
            show(f"{name} to API server, median of {ROUNDS}", statistics.median(lags), "ms", 30,
                 f"one bare PATCH: {floor:.1f} ms; 90th percentile: {percentile(lags, 90):.1f} ms")

        agent.wait_until_synced()
        requests, cpu = len(cluster.agent_requests()), cpu_ms(agent.child.pid)
        time.sleep(IDLE_SECONDS)
        verbs = [verb for verb, _ in cluster.agent_requests()[requests:]]
        show(f"writes and polls in {IDLE_SECONDS:g} idle seconds", len(verbs) - verbs.count("watch"), "", 0,
             f"watches renewed: {verbs.count('watch')}")
        show("CPU time per idle minute", (cpu_ms(agent.child.pid) - cpu) * 60 / IDLE_SECONDS, "ms")
        show("peak RSS", peak_rss_mib(agent.child.pid), "MiB", 20,
             f"`cnr-agent version`: {command_rss_mib(AGENT, 'version'):.1f} MiB")
