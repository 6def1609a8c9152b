"""Questions about a whole cluster: through the API server, and from saved snapshots."""
import copy
import json
import os
import shutil
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import cnr, programs
from harness.agent import cli
from harness.api import PODS
from harness.replicas import add_replica, remove_all
from harness.wait import until_equal

from .figures import show
from .large_node import large_node

NODE_COUNT = 1000
PODS_PER_NODE = 10
FILE_COUNT = 5000
RUNS = 3
# Release 0.1.0 could ask many files only with --template, which today's program still takes.
PREVIOUS = os.environ.get("CNR_TEST_PREVIOUS")
BASELINE = Path(PREVIOUS, "build/cnr-agent") if PREVIOUS else programs.AGENT
OURS = ("admission_", "node_free_")


def run_once(command):
    start = time.perf_counter()
    result = subprocess.run(["/usr/bin/time", "-f", "%M", *map(str, command)], stdout=subprocess.DEVNULL,
                            stderr=subprocess.PIPE, text=True)
    seconds = time.perf_counter() - start
    assert result.returncode in (0, 1), result.stderr
    return seconds, int(result.stderr.split()[-1]) / 1024


def measure_in_turns(*commands):
    """For each, the median of the seconds and the peak in MiB. They take turns, and so share the machine's noise."""
    rounds = [[run_once(command) for command in commands] for _ in range(RUNS)]
    return [(statistics.median(seconds for seconds, _ in runs), max(peak for _, peak in runs)) for runs in zip(*rounds)]


def measure(*command):
    return measure_in_turns(command)[0]


def size_of(value):
    return len(json.dumps(value, separators=(",", ":")))


def show_growth(name, stored):
    """Without the server's own records, which would flatter it."""
    whole = copy.deepcopy(stored)
    del whole["metadata"]["managedFields"]
    bare = copy.deepcopy(whole)
    for zone in cnr.walk(bare["status"]["topologyZone"]):
        if "attributes" in zone:
            zone["attributes"] = [item for item in zone["attributes"] if not item["name"].startswith(OURS)]
    show(f"growth of the CNR, {name}", 100 * (size_of(whole) / size_of(bare) - 1), "%", 25,
         f"from {size_of(bare)} to {size_of(whole)} bytes")


def run_files(folder, snapshot, name):
    folder.mkdir()
    for index in range(FILE_COUNT):
        (folder / f"{index}.json").write_text(snapshot.replace(name, f"saved-{index}"))
    for title, cpus in (("fits", 2), ("does not fit", 30)):
        for output in ("text", "json"):
            question = ["fit", "--cpu", cpus, "--memory", "1Gi", "-o", output]
            (before, before_peak), (seconds, peak) = measure_in_turns([BASELINE, *question, "--template", folder],
                                                                      [programs.AGENT, *question, "--existing", folder])
            show(f"{FILE_COUNT} files, a pod that {title}, {output}", seconds, "s", round(before / 3, 2),
                 f"with --template: {before:.1f} s")
            show("  its peak RSS", peak, "MiB", 200, f"with --template: {before_peak:.0f} MiB")
    shutil.rmtree(folder)


def add_nodes(cluster, indexes, node, stored, pods):
    api = cluster.api.another()
    for index in indexes:
        name, text = f"copy-{index}", json.dumps(stored)
        for pod in pods:
            made = api.create(PODS, {"metadata": {"name": f"{pod['metadata']['name']}-{index}"},
                                     "spec": pod["spec"] | {"nodeName": name}})
            api.request("PUT", f"{PODS}/{made['metadata']['name']}/status", made | {"status": pod["status"]})
            # The admission state names a pod by the start of its UID.
            old, new = pod["metadata"]["uid"], made["metadata"]["uid"]
            text = text.replace(old, new).replace(f"pod {old[:4]} ", f"pod {new} ")
        add_replica(api, name, node, json.loads(text))


def run_api(cluster, node, stored, pods):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda first: add_nodes(cluster, range(first, NODE_COUNT, 4), node, stored, pods), range(4)))
    try:
        kubeconfig = f"--kubeconfig={cluster.kubeconfig('reader')}"
        rows = json.loads(cli("nodes", kubeconfig, "-o", "json").stdout)["nodes"]
        assert len(rows) == NODE_COUNT and all(row.get("caveats") == [] for row in rows), rows[0]
        kubectl = [programs.kubernetes("kubectl"), kubeconfig, f"--cache-dir={cluster.folder}/kubectl", "get",
                   "nodes,kcnr,pods", "-A"]
        as_table, _ = measure(*kubectl)
        as_json, kubectl_peak = measure(*kubectl, "-o", "json")
        for title, question in (("fit", ["fit", "--cluster", "--cpu", 2, "--memory", "1Gi"]), ("nodes", ["nodes"])):
            seconds, peak = measure(programs.AGENT, *question, kubeconfig)
            show(f"{title} on {NODE_COUNT} nodes of {PODS_PER_NODE} pods", seconds, "s", round(as_json, 2),
                 f"{peak:.0f} MiB; kubectl get -o json: {kubectl_peak:.0f} MiB; as a table: {as_table:.2f} s")
    finally:
        remove_all(cluster.api)


def run(cluster):
    with large_node(cluster) as (node, agent):
        show_growth("110 pinned pods", node.cnr)
        snapshot = cli("snapshot", "--socket", agent.socket).stdout
        node.delete(*(pod["metadata"]["name"] for pod in node.pods()[PODS_PER_NODE:]))
        until_equal(lambda: len(cnr.allocations(node.cnr)), PODS_PER_NODE)
        objects = node.object, node.cnr, node.pods()
        show_growth(f"{PODS_PER_NODE} pinned pods", node.cnr)
    run_files(cluster.folder / "snapshots", snapshot, node.name)
    run_api(cluster, *objects)
