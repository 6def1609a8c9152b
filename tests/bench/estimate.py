"""The whole `estimate` command: starting, reading the manifests, packing, and writing the answer."""
import json
import random
import statistics
import subprocess
import time

from harness.pods import container, pod
from harness.programs import AGENT

from .figures import command_rss_mib, show

RUNS = 9


def random_container(choose):
    if choose.random() < 0.6:
        return container(choose.choice([1, 2, 2, 3, 4, 4, 6, 8, 12]), f"{choose.randint(256, 16000)}Mi")
    requests = {"cpu": f"{choose.randint(50, 4000)}m", "memory": f"{choose.randint(64, 8000)}Mi"}
    return {"resources": {"requests": requests}}


def deployments(shapes, replicas):
    return [{"kind": "Deployment", "metadata": {"name": f"app-{index}"},
             "spec": {"replicas": replicas, "template": pod("", shape)}} for index, shape in enumerate(shapes)]


def pods(shapes, replicas):
    return [pod(f"app-{index}-{number}", shape) for index, shape in enumerate(shapes) for number in range(replicas)]


def pairs(shapes, is_required):
    """Each second workload follows the one before it."""
    objects = deployments(shapes, 3)
    for index, item in enumerate(objects):
        template = item["spec"]["template"]
        template["metadata"] = {"labels": {"app": f"app-{index}"}}
        if index % 2:
            term = {"topologyKey": "kubernetes.io/hostname",
                    "labelSelector": {"matchLabels": {"app": f"app-{index - 1}"}}}
            template["spec"]["affinity"] = {"podAffinity": (
                {"requiredDuringSchedulingIgnoredDuringExecution": [term]} if is_required else
                {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 1, "podAffinityTerm": term}]})}
    return objects


def measure(folder, objects):
    """Milliseconds, MiB, and the answer."""
    (folder / "input.json").write_text(json.dumps({"kind": "List", "items": objects}))
    command = [AGENT, "estimate", "-f", folder / "input.json", "--template", folder / "node.yaml", "-o", "json"]
    times = []
    for _ in range(RUNS):
        with open(folder / "answer.json", "w") as answer:
            start = time.perf_counter()
            subprocess.run(command, stdout=answer, check=True)
            times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times), command_rss_mib(*command), json.loads((folder / "answer.json").read_text())


def run(cluster):
    shape = ["--sockets=2", "--numa-per-socket=4", "--cores-per-numa=12", "--threads=2", "--memory=768Gi"]
    (cluster.folder / "node.yaml").write_bytes(subprocess.check_output([AGENT, "template", *shape]))
    choose = random.Random(1)
    shapes = [random_container(choose) for _ in range(10_000)]
    floor, floor_rss, _ = measure(cluster.folder, pods(shapes[:1], 1))

    def report(name, objects, target=None):
        elapsed, rss, answer = measure(cluster.folder, objects)
        show(name, elapsed, "ms", target, f"{rss:.1f} MiB; {answer['nodes']} nodes, bound {answer['lowerBound']}; "
             f"one pod: {floor:.1f} ms, {floor_rss:.1f} MiB")
        return elapsed, rss

    for form in (deployments, pods):
        small = report(f"10,000 pods of 100 shapes, as {form.__name__}", form(shapes[:100], 100), 100)
        large = report(f"100,000 pods of 100 shapes, as {form.__name__}", form(shapes[:100], 1000))
        show("  its time, as a multiple", large[0] / small[0], "x", 12)
        show("  its memory, as a multiple", large[1] / small[1], "x", 12)
    report("10,000 pods that all differ", pods(shapes, 1))
    for title, is_required in (("required", True), ("preferred", False)):
        times = [report(f"{count:,} workloads with {title} affinity", pairs(shapes[:count], is_required))[0]
                 for count in (100, 1000, 10_000)]
        for smaller, larger in zip(times, times[1:]):
            show("  ten times the workloads, as a multiple of the time", larger / smaller, "x", 12)
