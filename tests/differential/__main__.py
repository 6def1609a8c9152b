"""Compares the agent's answers with a real kubelet's or scheduler's, on random nodes and pods."""
import argparse
import json
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import programs
from harness.cluster import temporary_cluster

from . import Tally, bursts, domains, fleet, kubelet, scheduler
from .generate import control_plane_gates

TARGETS = {"kubelet": kubelet, "scheduler": scheduler, "domains": domains, "fleet": fleet, "bursts": bursts,
           "stock-bursts": bursts.Stock}


def main():
    parser = argparse.ArgumentParser(prog="./dev differential", description=__doc__)
    parser.add_argument("against", choices=TARGETS, help="""kubelet or scheduler: one node's answers against those;
                        domains: spread and affinity across nodes, against the scheduler;
                        fleet: answers from the API server alone, against each agent's own;
                        bursts: pods that the scheduler binds with our extender, and stock-bursts without it""")
    parser.add_argument("--nodes", type=int, default=8, help="or clusters, for all but kubelet and scheduler")
    parser.add_argument("--pods", type=int, default=40, help="for each node")
    parser.add_argument("--first", type=int, default=0, help="the first node's number, which seeds all that is random")
    parser.add_argument("--parallel", type=int, default=6, help="kubelets at a time")
    parser.add_argument("--record", type=Path, help="write the kubelet's runs here, for the unit tests to replay")
    parser.add_argument("--label", action="append", default=[], metavar="KEY=VALUE",
                        help="of each node, such as the one by which the model knows a distribution's kubelet")
    options = parser.parse_args()
    target, parallel = TARGETS[options.against], options.parallel if options.against == "kubelet" else 1
    with temporary_cluster(control_plane_gates()) as cluster, ThreadPoolExecutor(parallel) as pool:
        total = Tally()
        for tally in pool.map(lambda number: target.run(cluster, number, options.pods, options.label),
                              range(options.first, options.first + options.nodes)):
            total += tally
            print(f"{len(total.outcomes)} pods, {len(total.differences)} differences", end="\r", file=sys.stderr)
    version = programs.version_of("kubelet" if target in (kubelet, fleet) else "kube-scheduler")
    print(f"{options.against} {version} on {options.nodes} nodes: {total.summary}")
    print(f"{total.warned} {target.WARNED}")
    for name, count in sorted(Counter(total.covered).items()):
        print(f"{count:6} pods met {name}")
    for outcome, count in Counter(total.outcomes).most_common():
        print(f"{count:6} {outcome or 'got in'}")
    if options.record:
        options.record.write_text("".join(json.dumps(run, separators=(",", ":")) + "\n" for run in total.recordings))
    if total.failures:
        with tempfile.NamedTemporaryFile("w", prefix="differences-", suffix=".json", delete=False) as file:
            json.dump(total.differences + total.excused, file)
        sys.exit(f"{'; '.join(total.failures)}. Each, with its pod and snapshot, is in {file.name}")


main()
