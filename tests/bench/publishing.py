"""Memory, publishing lag, the start and idle load, against a real kubelet and API server."""
import json
import os
import signal
import statistics
import subprocess
import time
from collections import Counter, defaultdict
from datetime import datetime

from harness import cnr
from harness.api import CNRS, PODS
from harness.pods import container, pod
from harness.programs import AGENT
from harness.wait import until

from .events import Recorder, renames_in
from .figures import command_rss_mib, cpu_ms, heap_mib, peak_rss_mib, percentile, show, status_mib
from .large_node import large_node

ROUNDS = 30
STARTS = 9
# Long enough for all that an idle agent does, of which the rarest is to renew a watch after five to ten minutes.
IDLE_SECONDS = float(os.environ.get("CNR_BENCH_IDLE_SECONDS", 600))


def has_ended(line):
    event = json.loads(line)
    return event["type"] == "DELETED" or event["object"]["status"]["phase"] in ("Succeeded", "Failed")


def shows_the_probe(line):
    return b"/probe/" in line and any("/probe/" in consumer and requests == {"cpu": "2", "memory": "1Gi"} for
                                      (_, consumer), requests in cnr.allocations(json.loads(line)["object"]).items())


def last_patch(cluster, before):
    """When the server received it."""
    events = map(json.loads, reversed((cluster.folder / "audit.log").read_text().splitlines()))
    times = (datetime.fromisoformat(event["requestReceivedTimestamp"]).timestamp()
             for event in events if event["verb"] == "patch")
    return next(when for when in times if when < before)


def server_ms(node):
    return cpu_ms(node.cluster.apiserver.child.pid)


class BarePatch:
    """The node's zones, written to an object of their own."""

    def __init__(self, node):
        self.api, stored = node.api, node.cnr
        self.status = stored["status"]
        self.api.create(CNRS, {key: stored[key] for key in ("apiVersion", "kind", "spec")} |
                        {"metadata": {"name": "floor"}})
        self.objects = Recorder(self.api.watch(CNRS, "metadata.name=floor"))

    def span(self, turn):
        """From the request until a watch shows it."""
        start = time.time()
        self.api.patch(f"{CNRS}/floor/status", {"status": self.status | {"topologyPolicy": f"turn-{turn}"}})
        return start, self.objects.first(start, bool)


def measure_spans(node, bare):
    """When each change happened, reached the server and showed in a watch. The kinds take turns, and share noise."""
    files = Recorder(renames_in(node.kubelet_dir))
    pods = Recorder(node.api.watch(PODS, "metadata.name=probe"))
    objects = Recorder(node.api.watch(CNRS, f"metadata.name={node.name}"))
    spans = defaultdict(list)
    for turn in range(ROUNDS):
        start = time.time()
        node.bind(pod("probe", container(2, "1Gi")))
        visible = objects.first(start, shows_the_probe)
        # The kubelet writes again as the container starts, and that is not what was published.
        sent = last_patch(node.cluster, before=visible)
        written = max(when for when, events in files.items if when < sent and b"_manager_state" in events)
        spans["allocation"].append((written, sent, visible))
        pods.first(start, lambda line: b'"phase":"Running"' in line)
        start = time.time()
        node.api.delete(f"{PODS}/probe")
        visible = objects.first(start, lambda line: b"/probe/" not in line)
        spans["release"].append((pods.first(start, has_ended), last_patch(node.cluster, before=visible), visible))
        until(lambda: not node.api.get(f"{PODS}/probe"))
        spans["bare"].append(bare.span(turn))
    return spans


def show_lag(node):
    before, bare = len(node.cluster.agent_requests()), BarePatch(node)
    spans = measure_spans(node, bare)
    floor = 1000 * statistics.median(end - start for start, end in spans.pop("bare"))
    for name, times in spans.items():
        lags = [1000 * (visible - start) for start, _, visible in times]
        ours = [1000 * (sent - start) for start, sent, _ in times]
        show(f"{name} to API server, median of {ROUNDS}", statistics.median(lags), "ms", 30,
             f"one bare PATCH: {floor:.1f} ms; 90th percentile: {percentile(lags, 90):.1f} ms")
        show("  over one bare PATCH", statistics.median(lags) / floor, "x", 2)
        show("  until the server has our request", statistics.median(ours), "ms")
    show("requests for a pod's whole life", (len(node.cluster.agent_requests()) - before) / ROUNDS, "",
         baseline=f"the object is {len(json.dumps(node.cnr, separators=(',', ':'))) / 1024:.1f} KiB")
    used = server_ms(node)
    for turn in range(ROUNDS, 2 * ROUNDS):
        bare.span(turn)
    show("the API server's CPU time for one PATCH", (server_ms(node) - used) / ROUNDS, "ms")
    node.api.delete(f"{CNRS}/floor")


def show_idle(cluster, agent):
    agent.wait_until_synced()
    requests, cpu = len(cluster.agent_requests()), cpu_ms(agent.child.pid)
    time.sleep(IDLE_SECONDS)
    verbs = [verb for verb, _ in cluster.agent_requests()[requests:]]
    show(f"writes and polls in {IDLE_SECONDS:g} idle seconds", len(verbs) - verbs.count("watch"), "", 0,
         f"watches renewed: {verbs.count('watch')}")
    show("CPU time per idle minute", (cpu_ms(agent.child.pid) - cpu) * 60 / IDLE_SECONDS, "ms", 3)


def show_restarts(node, agent):
    """The harness's way into the node's namespaces is timed on its own, and taken off."""
    objects = Recorder(node.api.watch(CNRS, f"metadata.name={node.name}"))
    before, starts, entries = len(node.cluster.agent_requests()), [], []
    used = server_ms(node)
    for _ in range(STARTS):
        agent.stop(signal.SIGTERM)
        start = time.time()
        subprocess.run(node.inside(["setpriv", "true"]), check=True)
        entries.append(time.time() - start)
        start = time.time()
        agent.start()
        starts.append(objects.first(start, lambda line: b'"reason":"Running"' in line) - start)
        agent.wait_until_synced()
    entry = 1000 * statistics.median(entries)
    show(f"start to first report, median of {STARTS}", 1000 * statistics.median(starts) - entry, "ms", 100,
         f"after {entry:.0f} ms for entering the node")
    verbs = Counter(verb for verb, _ in node.cluster.agent_requests()[before:])
    show("requests for a restart", verbs.total() / STARTS, "",
         baseline=", ".join(f"{count / STARTS:g} {verb}" for verb, count in sorted(verbs.items())))
    show("the API server's CPU time for a restart", (server_ms(node) - used) / STARTS, "ms")


def run(cluster):
    with large_node(cluster) as (node, agent):
        show_lag(node)
        show_idle(cluster, agent)
        show("peak RSS", peak_rss_mib(agent.child.pid), "MiB", 20,
             f"`cnr-agent version`: {command_rss_mib(AGENT, 'version'):.1f} MiB")
        show("RSS after those pods and the idle time", status_mib(agent.child.pid, "VmRSS"), "MiB", 15)
        show("heap", heap_mib(agent.child.pid), "MiB", 4)
        show_restarts(node, agent)
