"""How cost grows from 192 CPUs and 110 pods to ten times that, in one process, since no test kubelet holds so many."""
import json
import resource
import statistics
import subprocess
import tempfile
from pathlib import Path

from harness.machine import Machine
from harness.programs import AGENT

from .figures import show

TIMES = 10


def steps(times):
    figures = json.loads(subprocess.check_output([AGENT.with_name("scale-bench"), str(times)]))
    assert figures["holders"] == 110 * times and figures["replicas"] > 0, figures
    return figures


def probe_ms(times):
    """The CPU time of `report --sysroot`, the process's start included."""
    def used():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return 1000 * (usage.ru_utime + usage.ru_stime)

    def once(root):
        before = used()
        subprocess.run([AGENT, "report", "--sysroot", root], check=True, stdout=subprocess.DEVNULL)
        return used() - before

    with tempfile.TemporaryDirectory() as root:
        Machine(sockets=2, numa_per_socket=4, cores_per_numa=12 * times).write(Path(root))
        return statistics.median(once(root) for _ in range(5))


def run(_cluster):
    def growth(name, small, large, unit):
        show(name, large / small, "x", TIMES, f"from {small:.3g} to {large:.3g} {unit}")

    small, large = steps(1), steps(TIMES)
    growth("probe the hardware", probe_ms(1), probe_ms(TIMES), "ms")
    for name, time in small["milliseconds"].items():
        growth(name, time, large["milliseconds"][name], "ms")
    growth("heap", small["heapBytes"] / 2**20, large["heapBytes"] / 2**20, "MiB")
    growth("patch", small["patchBytes"] / 1024, large["patchBytes"] / 1024, "KiB")
