"""Plans on top of a large cluster, from saved snapshots."""
import json
import random
import shutil

from harness import cnr, programs
from harness.agent import Agent, cli
from harness.node import FOR_CHURN, Node
from harness.pods import container, pod
from harness.wait import until_equal

from .cluster import measure
from .figures import show
from .scheduling import LARGE

NODE_COUNT = 1000
PODS_PER_NODE = 30


def full_node(cluster):
    """Its snapshot. A third of its pods are pinned, and all of them take about five sixths of its CPUs."""
    choose = random.Random(1)
    node = Node(cluster, LARGE, FOR_CHURN)
    try:
        for index in range(PODS_PER_NODE):
            shared = {"image": "pause", "resources": {"requests": {"cpu": f"{choose.randint(100, 2000)}m"}}}
            node.run(pod(f"app-{index}", container(1 + index % 5) if index % 3 == 0 else shared))
        with Agent.on(node) as agent:
            until_equal(lambda: len(cnr.allocations(node.cnr)), PODS_PER_NODE // 3)
            return node.name, cli("snapshot", "--socket", agent.socket).stdout
    finally:
        node.close()


def run(cluster):
    name, snapshot = full_node(cluster)
    folder = cluster.folder / "snapshots"
    folder.mkdir()
    for index in range(NODE_COUNT):
        renamed = snapshot.replace(name, f"saved-{index}").replace('"app-', f'"app-{index}-')
        (folder / f"{index}.json").write_text(renamed)
    question = [programs.AGENT, "estimate", "--existing", folder, "--cpu", 2, "--memory", "1Gi", "--replicas", 100]
    plain, plain_peak = measure(*question)
    for spare in (1, 2):
        seconds, peak = measure(*question, "--spare", spare)
        answer = json.loads(cli(*question[1:], "--spare", spare, "-o", "json").stdout)["spare"]
        show(f"--spare {spare} on {NODE_COUNT} nodes of {PODS_PER_NODE} pods", seconds, "s",
             round(10 * plain, 2) if spare == 1 else None,
             f"{peak:.0f} MiB, {answer['lossesTried']} losses; a plain estimate: {plain:.2f} s, {plain_peak:.0f} MiB")
    shutil.rmtree(folder)
