"""Usage: ./dev bench [NAME...]. Prints each figure beside its target and a baseline from the same run."""
import sys

from harness.cluster import temporary_cluster

from . import estimate, everything, fit, publishing, worst_query
from .figures import describe_hardware

BENCHMARKS = {"publishing": publishing.run, "fit": fit.run, "estimate": estimate.run,
              "everything": everything.run, "worst-query": worst_query.run}


def main(names):
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"no benchmark is named {unknown.pop()}; there are {', '.join(BENCHMARKS)}")
    print(describe_hardware())
    with temporary_cluster() as cluster:
        for name in names or BENCHMARKS:
            print(f"\n{name}", flush=True)
            BENCHMARKS[name](cluster)


main(sys.argv[1:])
