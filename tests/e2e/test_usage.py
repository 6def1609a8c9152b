"""Headroom and metrics under a real load in a real cgroup, and pressure on a simulated machine."""
import contextlib
import itertools
import math
import os
import re
import secrets
import sys
from pathlib import Path

import pytest

from harness import cnr
from harness.api import PODS
from harness.machine import GIB, Machine
from harness.pods import pod
from harness.process import Process
from harness.wait import until, until_equal

CGROUPS = Path("/sys/fs/cgroup")
MIB = 1 << 20
CPUS = os.sysconf("SC_NPROCESSORS_ONLN")
QOS_LEVEL = "katalyst.kubewharf.io/qos_level"
RECLAIMED = "resource.katalyst.kubewharf.io/reclaimed_"

# Joins the cgroups, fills that many bytes on the first NUMA node, and spins.
LOAD = """
import ctypes, os, pathlib, sys
for cgroup in sys.argv[2:]:
    pathlib.Path(cgroup, "cgroup.procs").write_text(str(os.getpid()))
ctypes.CDLL("libnuma.so.1").numa_set_preferred(0)
held = b"x" * int(sys.argv[1])
print("holding", flush=True)
while True:
    pass
"""


def host_memory(field):
    text = Path("/sys/devices/system/node/node0/meminfo").read_text()
    return int(re.search(rf"{re.escape(field)}: +(\d+)", text)[1]) << 10


def anonymous_memory(cgroup):
    """As the kernel counts it, which may stay a few pages under what has been filled."""
    text = (cgroup / "memory.numa_stat").read_text()
    if pages := re.search(r"^hierarchical_anon=(\d+)", text, re.M):
        return int(pages[1]) * os.sysconf("SC_PAGE_SIZE")
    return sum(map(int, re.findall(r"=(\d+)", " ".join(re.findall(r"^(?:anon|shmem) .*", text, re.M)))))


@pytest.fixture(scope="module")
def node(make_module_node):
    """Like this machine, so that its real counters can stand for the node's."""
    machine = Machine(sockets=1, cores_per_numa=CPUS, threads=1, gib_per_numa=math.ceil(host_memory("MemTotal") / GIB))
    return make_module_node(machine, config={"evictionHard": {"memory.available": "100Mi"}})


@pytest.fixture
def start(emptied, start_agent, folder):
    return lambda config, *arguments: start_agent(
        emptied, "--plugin-dir", folder / "plugins", "--reports-dir", folder / "reports", *arguments, config=config)


@pytest.fixture
def start_load(folder):
    """In the cgroup that a kubelet would make for that burstable pod, below a root of the test's own."""
    unified = (CGROUPS / "cgroup.controllers").exists()
    root = f"cnr-test-{secrets.token_hex(4)}"

    def make_cgroup(path, uid):
        for name in (root, "kubepods", "burstable", f"pod{uid}"):
            if unified:
                (path / "cgroup.subtree_control").write_text("+memory")
            path /= name
            path.mkdir()
            stack.callback(path.rmdir)
        return path

    def start(uid, size):
        try:
            cgroups = [make_cgroup(path, uid)
                       for path in ([CGROUPS] if unified else [CGROUPS / "cpuacct", CGROUPS / "memory"])]
        except OSError as error:
            pytest.skip(f"cannot make a cgroup: {error}")
        load = Process([sys.executable, "-c", LOAD, size, *cgroups], folder / "load.log")
        stack.callback(load.stop)
        until(lambda: load.require_running() or "holding" in load.log, "the load to fill its memory", timeout=90)
        return load, cgroups[-1]

    with contextlib.ExitStack() as stack:
        yield start


def headroom(report, resource):
    return cnr.amount(report["status"]["resources"]["allocatable"][RECLAIMED + resource])


def group(report, level):
    return next(item for item in report["status"]["nodeMetricStatus"]["groupMetric"] if item["QoSLevel"] == level)


def used(metric, resource):
    return cnr.amount(metric.get("genericUsage", {}).get(resource, 0))


def test_headroom_follows_a_real_load_unless_it_is_reclaimed(node, start, start_load):
    total = node.machine.gib_per_numa * GIB
    size = total // 6  # Well beyond the dead band, and what other work on this machine does meanwhile.
    if host_memory("MemFree") + host_memory("Inactive(file)") < 3 * size:
        pytest.skip("half of the machine's memory must be free")
    # The node's mounts hide the machine's counters, which this process still sees.
    config = f"""
        reporters: {{headroom: true, nodeMetrics: true, pressure: false}}
        usage: {{intervalSeconds: 1, root: /proc/{os.getpid()}/root}}
        headroom: {{riseSeconds: 1}}
        nodeMetrics: {{intervalSeconds: 1}}"""

    def expect_load_in(level):
        def measured():
            metric = group(node.cnr, level)
            assert metric.get("podList") == ["default/work"]
            assert abs(used(metric, "memory") - size) < total * 0.02 + 64 * MIB
            return used(metric, "cpu") > 0.05

        until(measured, f"the load to count as {level}")

    def first_report(level):
        """A new agent's headroom and metrics are of the same samples, and neither smoothed nor held back."""
        before = anonymous_memory(cgroup)
        report = start(config.replace("intervalSeconds: 1,", "intervalSeconds: 600,"), "--no-publish").get("/v1/cnr")
        least, most = sorted((before, anonymous_memory(cgroup)))
        assert size - CPUS * MIB < least <= used(group(report, level), "memory") <= most < size + 64 * MIB
        return report

    def headroom_without_load(report):
        """As of now, since other work on this machine may end meanwhile."""
        return 0.85 * total - (used(report["status"]["nodeMetricStatus"]["nodeMetric"], "memory") - size)

    def expect_formula(report, reclaimed):
        other_work = used(report["status"]["nodeMetricStatus"]["nodeMetric"], "memory") - reclaimed
        assert abs(headroom(report, "memory") - (0.85 * total - other_work)) < 2 * MIB

    uid = node.run(pod("work", {"image": "pause", "resources": {"requests": {"cpu": "100m"}}})).split("/")[2]
    start(config).wait_until_synced()

    load, cgroup = start_load(uid, size)
    expect_load_in("shared_cores")
    until(lambda: headroom(node.cnr, "memory") < headroom_without_load(node.cnr) - size / 2, "the headroom to fall",
          timeout=60)
    report = first_report("shared_cores")
    expect_formula(report, 0)
    assert headroom(report, "millicpu") <= max(850 * CPUS - 500, 0)

    node.api.patch(f"{PODS}/work", {"metadata": {"annotations": {QOS_LEVEL: "reclaimed_cores"}}})
    expect_load_in("reclaimed_cores")
    until(lambda: headroom(node.cnr, "memory") > headroom_without_load(node.cnr) - size / 2, "the headroom to return")
    report = first_report("reclaimed_cores")
    expect_formula(report, used(group(report, "reclaimed_cores"), "memory"))
    assert cnr.per_numa(report, "capacity", RECLAIMED + "memory") == {
        "0": report["status"]["resources"]["capacity"][RECLAIMED + "memory"]}

    load.stop()
    until(lambda: used(group(node.cnr, "reclaimed_cores"), "memory") < size / 2, "the load to go")


def test_pressure_raises_and_clears_a_condition_and_its_taint(node, start):
    def wait_for_cpu(percent):
        (node.root / "proc/pressure/cpu").write_text(f"some avg10=0.00 avg60={percent} avg300=0.00 total=0\n")

    def state():
        stored = node.cnr
        return cnr.condition(stored, "CPUPressure")["status"], stored["spec"].get("taints")

    def state_while_busy():
        ticks = next(clock)
        (node.root / "proc/next").write_text("".join(f"cpu{cpu} {ticks} 0 0 0 0 0 0 0\n" for cpu in range(CPUS)))
        (node.root / "proc/next").rename(node.root / "proc/stat")
        return state()

    clock = itertools.count()
    start(f"""
        usage: {{intervalSeconds: 1, root: {node.root}}}
        pressure: {{cpu: {{taint: true}}}}""").wait_until_synced()
    assert state() == ("False", None)
    assert "nodeMetricStatus" not in node.cnr["status"]
    assert RECLAIMED + "memory" not in node.cnr["status"]["resources"]["capacity"]
    state_while_busy()
    wait_for_cpu(75)
    until_equal(state_while_busy, ("True", [
        {"key": "node.katalyst.kubewharf.io/CPUPressure", "effect": "NoSchedule", "qosLevel": "reclaimed_cores"}]))
    assert "taints" not in node.object["spec"]
    wait_for_cpu(0)
    until_equal(state, ("False", None))
