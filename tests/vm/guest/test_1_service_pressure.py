"""Real load on an otherwise idle host. A unit's limits are the same cgroup limits as a pod's."""
import contextlib
import re
import sys
from pathlib import Path

import pytest

from harness import cnr

from . import service
from .system import run, until, write

SPIN = ["sh", "-c", "while :; do :; done"]
# Touches random pages of the payload's disk, through the page cache.
THRASH = [sys.executable, "-c", """
import mmap, random
with open("/dev/disk/by-label/payload", "rb") as disk:
    pages = mmap.mmap(disk.fileno(), 1 << 30, prot=mmap.PROT_READ)
while True:
    pages[random.randrange(1 << 30)]
"""]
CPU_THRESHOLD, MEMORY_THRESHOLD = 60, 10


@pytest.fixture(scope="module", autouse=True)
def agent():
    run("dpkg", "--install", "--skip-same-version", *Path("/var/cache/apt/archives").glob("*.deb"), service.deb())
    service.CONFIG.write_text("usage: {intervalSeconds: 1}")
    run("systemctl", "restart", "cnr-agent")
    yield
    run("dpkg", "--purge", "cnr-agent")


@contextlib.contextmanager
def load(command, *limits, copies=1):
    units = [f"load-{number}" for number in range(copies)]
    for unit in units:
        run("systemd-run", "--collect", f"--unit={unit}", *(f"--property={limit}" for limit in limits), *command)
    try:
        yield
    finally:
        run("systemctl", "stop", *units)


def stall(resource, field):
    return float(re.search(rf"some .*?{field}=([\d.]+)", Path(f"/proc/pressure/{resource}").read_text())[1])


def status_of(kind):
    return cnr.condition(service.ask("/v1/cnr"), kind).get("status")


def statuses_while_stalled(kind, resource, average, threshold):
    """At ten looks at which the kernel's figure alone would raise the condition."""
    seen = []

    def look():
        if stall(resource, average) >= threshold:
            seen.append(status_of(kind))
        assert len(seen) >= 10, f"{resource} {average} is {stall(resource, average)}"
        return seen

    until(lambda: status_of(kind) == "False", "a calm start")
    return set(until(look, "the load to stall", timeout=240))


def test_one_throttled_cgroup_raises_no_cpu_pressure_and_a_full_node_does():
    with load(["sh", "-c", 'for copy in 1 2 3 4; do "$$@" & done; wait', "sh", *SPIN], "CPUQuota=10%"):
        assert statuses_while_stalled("CPUPressure", "cpu", "avg60", CPU_THRESHOLD) == {"False"}
    with load(SPIN, copies=12):
        until(lambda: status_of("CPUPressure") == "True", "CPUPressure", timeout=240)


def test_one_cgroup_at_its_memory_limit_raises_no_memory_pressure_and_a_full_node_does():
    with load(THRASH, "MemoryMax=24M"):
        assert statuses_while_stalled("MemoryPressure", "memory", "avg10", MEMORY_THRESHOLD) == {"False"}
    write("/proc/sys/vm/drop_caches", "3")
    available_mib = int(re.search(r"MemAvailable: +(\d+)", Path("/proc/meminfo").read_text())[1]) >> 10
    write("/proc/sys/vm/nr_hugepages", str((available_mib - 250) // 2))  # Quicker than filling it.
    try:
        with load(THRASH, copies=2):
            until(lambda: status_of("MemoryPressure") == "True", "MemoryPressure", timeout=240)
    finally:
        write("/proc/sys/vm/nr_hugepages", "0")
