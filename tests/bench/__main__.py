"""Usage: ./dev bench [NAME...]. Prints each figure beside its target and a baseline from the same run."""
import sys
import tempfile
from pathlib import Path

from harness.cluster import Cluster, leave_host_network, why_no_namespaces

from . import publishing
from .figures import describe_hardware

WITH_CLUSTER = {"publishing": publishing.run}


def main(names):
    if unknown := set(names) - set(WITH_CLUSTER):
        sys.exit(f"no benchmark is named {unknown.pop()}; there are {', '.join(WITH_CLUSTER)}")
    print(describe_hardware())
    if reason := why_no_namespaces():
        sys.exit(reason)
    leave_host_network()
    with tempfile.TemporaryDirectory(prefix="cnr-") as folder:
        cluster = Cluster(Path(folder))
        try:
            for name in names or WITH_CLUSTER:
                print(f"\n{name}", flush=True)
                WITH_CLUSTER[name](cluster)
        finally:
            cluster.close()


main(sys.argv[1:])
