"""Usage: ./dev bench [NAME...]. Prints each figure beside its target and a baseline from the same run."""
import sys

from harness.cluster import temporary_cluster

from . import cluster as whole_cluster
from . import (estimate, everything, extender_soak, faults, fit, planning, publishing, scale, scheduling, soak,
               worst_query)
from .figures import describe_hardware

BENCHMARKS = {"publishing": publishing.run, "fit": fit.run, "estimate": estimate.run, "planning": planning.run,
              "everything": everything.run, "worst-query": worst_query.run, "scale": scale.run,
              "cluster": whole_cluster.run, "extender-rate": scheduling.run_rate, "extender-size": scheduling.run_size,
              "extender-packing": scheduling.run_packing, "extender-waking": scheduling.run_waking,
              "extender-race": scheduling.run_race, "faults": faults.run, "soak": soak.run,
              "extender-soak": extender_soak.run}
ONLY_BY_NAME = {"soak", "extender-soak"}


def main(names):
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"no benchmark is named {unknown.pop()}; there are {', '.join(BENCHMARKS)}")
    print(describe_hardware())
    with temporary_cluster() as cluster:
        for name in names or [name for name in BENCHMARKS if name not in ONLY_BY_NAME]:
            print(f"\n{name}", flush=True)
            BENCHMARKS[name](cluster)


main(sys.argv[1:])
