"""The extender beside the real kube-scheduler, and the same profile without it."""
import contextlib
import json
import random
import statistics
import subprocess
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

from harness import cnr, programs
from harness.agent import Agent
from harness.api import PODS
from harness.machine import Machine
from harness.node import FOR_CHURN, Node
from harness.pods import container, init, pod
from harness.replicas import add_replica, remove_all
from harness.scheduling import Scheduler, opted_in, our_scheduler, stopping, why_waiting
from harness.wait import until, until_equal

from .figures import show

LARGE = Machine(sockets=2, numa_per_socket=2, cores_per_numa=8)
PODS_PER_NODE = 30
RATE_PODS = 1500
BURST = 160
# As shipped, the scheduler sends 50 requests a second, and without the extender that limit is all that is measured.
UNTHROTTLED = {"clientConnection": {"qps": 5000, "burst": 5000}}


@contextlib.contextmanager
def real_node(cluster, machine=None):
    with contextlib.closing(Node(cluster, machine, FOR_CHURN)) as node, Agent.on(node) as agent:
        agent.wait_until_synced()
        yield node


def in_parallel(cluster, count, act):
    def share(first):
        api = cluster.api.another()
        for index in range(first, count, 4):
            act(api, index)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(share, range(4)))


@contextlib.contextmanager
def copies(cluster, count, node, stored):
    try:
        in_parallel(cluster, count, lambda api, index: add_replica(api, f"copy-{index}", node, stored))
        yield
    finally:
        remove_all(cluster.api)


@contextlib.contextmanager
def scheduler_of(cluster, with_extender, changes=UNTHROTTLED, **options):
    if with_extender:
        with our_scheduler(cluster, changes=changes, **options) as extender:
            yield extender.scheduler
    else:
        with stopping(Scheduler(cluster, None, changes=changes)) as scheduler:
            yield scheduler


def shaped(index):
    return opted_in(pod(f"pod-{index}", container(1 + index % 6, f"{256 + 256 * (index % 4)}Mi")))


def pods_a_second(cluster, with_extender, changes):
    """From the first tenth of the binds to the last, as a watch shows them."""
    in_parallel(cluster, RATE_PODS, lambda api, index: api.create(PODS, shaped(index)))
    with cluster.api.watch(PODS, "spec.nodeName!=") as events, scheduler_of(cluster, with_extender, changes):
        times = [time.perf_counter() for _ in zip(range(RATE_PODS), events)]
    remove_all(cluster.api, [PODS])
    return 0.9 * RATE_PODS / (times[-1] - times[RATE_PODS // 10])


def run_rate(cluster):
    with real_node(cluster, LARGE) as node:
        objects = node.object, node.cnr
    with copies(cluster, 1000, *objects):
        for title, changes in (("as shipped", {}), ("with the limit on requests lifted", UNTHROTTLED)):
            runs = [[pods_a_second(cluster, with_extender, changes) for with_extender in (False, True)]
                    for _ in range(2)]
            alone, ours = (statistics.mean(rates) for rates in zip(*runs))
            show(f"time for each pod on 1,000 nodes, {title}, as a factor", alone / ours, "", round(1 / 0.9, 2),
                 f"{ours:.0f} pods a second, and {alone:.0f} without the extender")


def schedulers_filters_ms(cluster, node, count):
    """On nodes without pods, which can only favour it."""
    with copies(cluster, count, node, None), scheduler_of(cluster, False) as scheduler:
        for index in range(100):
            cluster.api.create(PODS, shaped(index))
        until(lambda: not cluster.api.get(f"{PODS}?fieldSelector=spec.nodeName=")["items"], "the binds", timeout=120)
        seconds, passes = (scheduler.metric(f"framework_extension_point_duration_seconds_{part}", '"Filter"')
                           for part in ("sum", "count"))
    return 1000 * seconds / passes


def lines_of_copies(count, node, stored, pods):
    node_text, cnr_text = json.dumps({"node": node}), json.dumps({"cnr": stored})
    pod_texts = {item["metadata"]["uid"]: json.dumps({"pod": item}) for item in pods}
    for index in range(count):
        lines, own_cnr = [node_text], cnr_text
        for old, text in pod_texts.items():
            new = str(uuid.uuid4())
            lines.append(text.replace(old, new))
            own_cnr = own_cnr.replace(old, new).replace(f"pod {old[:4]} ", f"pod {new} ")
        yield "\n".join([*lines, own_cnr, ""]).replace(node["metadata"]["name"], f"copy-{index}")


def new_shapes(memory, cpus):
    return {"fits everywhere": pod("asked", container(cpus, memory)),
            "fits nowhere": pod("asked", container(20, memory)),
            "has an init container": pod("asked", container(cpus, memory), inits=[init(cpus, memory)])}


def run_size(cluster, count=5000):
    with real_node(cluster, LARGE) as node:
        for index in range(PODS_PER_NODE):
            node.bind(pod(f"resident-{index}", container(1, "256Mi")))
        for index in range(PODS_PER_NODE):
            assert node.verdict(f"resident-{index}") == ""
        until_equal(lambda: len(cnr.allocations(node.cnr)), PODS_PER_NODE)
        objects = node.object, node.cnr, node.pods()
    names = [f"copy-{index}" for index in range(count)]
    with subprocess.Popen(["/usr/bin/time", "-f", "%M", programs.AGENT.with_name("extender-bench")], text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as bench:
        bench.stdin.writelines(lines_of_copies(count, *objects))
        for index in range(20):
            for asked in new_shapes(f"{300 + index}Mi", 1 + index % 7).values():
                asked = cluster.api.create(f"{PODS}?dryRun=All", asked)  # For its defaults and its UID.
                print(json.dumps({"filter": {"Pod": asked, "NodeNames": names}}), file=bench.stdin)
        output, errors = bench.communicate()
    rows = [line.split() for line in output.splitlines()]
    assert [int(row[1]) for row in rows] == [count, 0, count] * 20, (rows[:2], errors)
    show(f"peak RSS with {count} nodes of {PODS_PER_NODE} pods", int(errors) / 1024, "MiB", 500)
    theirs = round(schedulers_filters_ms(cluster, objects[0], count), 1)
    for first, title in enumerate(new_shapes("1Gi", 1)):
        show(f"filter for a new shape that {title}",
             statistics.median(float(row[0]) for row in rows[first::3]), "ms", theirs,
             "the target is the scheduler's own filters")


def mixed_pods(number, count, sizes):
    choose = random.Random(number)
    return [opted_in(pod(f"pod-{index}", container(choose.choice(sizes)))) for index in range(count)]


def placed(cluster, pods, verbs):
    """One at a time, so that each run sees them in the same order."""
    with scheduler_of(cluster, True, verbs=verbs):
        for item in pods:
            name = cluster.api.create(PODS, item)["metadata"]["name"]
            until(lambda: "nodeName" in cluster.api.get(f"{PODS}/{name}")["spec"] or why_waiting(cluster.api, name))
        bound = cluster.api.get(f"{PODS}?fieldSelector=spec.nodeName!=")["items"]
    remove_all(cluster.api, [PODS])
    return len(bound), sum(int(item["spec"]["containers"][0]["resources"]["limits"]["cpu"]) for item in bound)


def run_packing(cluster):
    """The pods ask for about as many CPUs as the nodes have."""
    with real_node(cluster) as node:
        objects = node.object, node.cnr
    with copies(cluster, 20, *objects):
        totals = [[sum(figures) for figures in zip(*(
            placed(cluster, mixed_pods(number, 72, [1, 2, 2, 3, 4, 6, 7, 8]), verbs) for number in range(3)))]
            for verbs in ({}, {"prioritizeVerb": ""})]
    for title, ours, without in zip(("pods placed, of 216", "CPUs placed, of 900"), *totals):
        show(title, ours, "", baseline=f"without prioritize: {without}")


def run_waking(cluster):
    """From the request to delete the pod that is in the way, so the kubelet's time to stop it counts too."""
    api, delays = cluster.api, []
    with real_node(cluster) as node, our_scheduler(cluster):
        node.run(pod("small", container(3)))
        node.run(pod("wide-0", container(6)))
        for index in range(1, 11):
            name = api.create(PODS, opted_in(pod(f"wide-{index}", container(5 + index % 2))))["metadata"]["name"]
            until(lambda: why_waiting(api, name), "the refusal")
            start = time.perf_counter()
            api.delete(f"{PODS}/wide-{index - 1}")
            until(lambda: "nodeName" in api.get(f"{PODS}/{name}")["spec"], "the bind", timeout=330)
            delays.append(time.perf_counter() - start)
            assert node.verdict(name) == ""
    show("from deletion to bind, the longest of 10", max(delays), "s", 2,
         f"the median is {statistics.median(delays):.2f} s")


def rejected_beside_default_scheduler(cluster, with_extender):
    """Both schedulers fill three nodes at once. Every other pod is unpinned, and asks for a CPU."""
    api, rejected = cluster.api, []
    with contextlib.ExitStack() as stack:
        for _ in range(3):
            stack.enter_context(real_node(cluster))
        stack.enter_context(cluster.scheduling())
        stack.enter_context(scheduler_of(cluster, with_extender))
        for number in range(BURST // 40):
            for index, pinned in enumerate(mixed_pods(number, 20, [1, 2, 3, 4, 6])):
                api.create(PODS, pinned)
                api.create(PODS, pod(f"unpinned-{index}", {"image": "pause", "resources": {"requests": {"cpu": "1"}}}))

            def decided():
                items = api.get(PODS)["items"]
                return all(item["status"]["phase"] != "Pending" if "nodeName" in item["spec"]
                           else item["status"].get("conditions") for item in items) and items

            rejected += [item["status"]["reason"] for item in until(decided, timeout=120)
                         if item["status"]["phase"] == "Failed"]
            api.delete(f"{PODS}?fieldSelector=spec.nodeName=")
            until(lambda: not api.delete(PODS)["items"], "the pods to go", timeout=120)
    return rejected


def run_race(cluster):
    alone, ours = (rejected_beside_default_scheduler(cluster, with_extender) for with_extender in (False, True))
    show(f"rejected of {BURST}, beside the default scheduler", len(ours), "",
         baseline=f"{sorted(set(ours))}; without the extender: {len(alone)}, {sorted(set(alone))}")
