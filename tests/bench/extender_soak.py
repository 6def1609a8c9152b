"""Whether the extender's memory stays flat while the real scheduler binds 20,000 pods through it."""
import os

from harness.api import PODS
from harness.pods import container, pod
from harness.replicas import remove_all
from harness.scheduling import opted_in, our_scheduler
from harness.wait import until_equal

from .scheduling import LARGE, UNTHROTTLED, copies, in_parallel, real_node
from .soak import sample, show_growth

ROUNDS = int(os.environ.get("CNR_BENCH_SOAK_ROUNDS", 100))
PODS_A_ROUND = 200
NODES = 100


def one_round(cluster, extender, number):
    """Each pod has a name and a shape of its own, as a cache would not like. The first fits nowhere."""
    def create(api, index):
        serial = number * PODS_A_ROUND + index
        cpus = 1 + index % 6 if index else 20
        api.create(PODS, opted_in(pod(f"soak-{serial}", container(cpus, f"{10000 + serial}Ki"))))

    in_parallel(cluster, PODS_A_ROUND + 1, create)
    until_equal(lambda: extender.metric('binds_total{result="bound"}'), number * PODS_A_ROUND, timeout=300)
    remove_all(cluster.api, [PODS])


def run(cluster):
    with real_node(cluster, LARGE) as node:
        objects = node.object, node.cnr
    with copies(cluster, NODES, *objects), our_scheduler(cluster, changes=UNTHROTTLED) as extender:
        samples = []
        for number in range(1, ROUNDS + 1):
            one_round(cluster, extender, number)
            samples.append(sample(extender.child.pid))
            if number % max(1, ROUNDS // 20) == 0:
                print(f"  {PODS_A_ROUND * number:6} pods: {samples[-1].rss:.2f} MiB", flush=True)
    # Its descriptors are the connections that the scheduler keeps open, which vary with the binds under way.
    show_growth(samples, ["rss", "anonymous", "threads"])
