"""`report --sysroot` on the sysfs captures of hwloc's test suite (BSD-3-Clause)."""
import json
import re

import pytest

from harness import cnr
from harness.agent import cli
from harness.captures import unpacked
from harness.machine import parse_cpus

# The number of sockets, the CPUs of each NUMA node, and the devices with their NUMA node.
EXPECTED = {
    "128arm-2pa2n8cluster4co": (2, dict.fromkeys(range(4), 32), {}),
    "128ia64-17n4s2c": (64, dict.fromkeys(range(16), 8) | {16: 0}, {}),  # Masks only; nodes span sockets.
    "16em64t-4s2c2t-offlines": (4, {0: 12}, {}),
    "20em64t-hybrid-1p6c2t+2ca4co1t": (1, {0: 20}, {}),
    "20s390-2g6s4c": (8, {0: 20}, {}),  # No NUMA, and no socket ids.
    "2arm-2c": (1, {0: 2}, {}),
    "32amd64-4s2n4c-cgroup2": (4, dict.fromkeys(range(8), 4), {}),  # Taken from within a cpuset of 6 CPUs.
    "32em64t-2n8c+dax+nvme+mic+dimms": (2, {0: 8, 1: 8}, {
        "NIC eth0": "0", "NIC eth1": "0", "NIC ib0": "1", "Storage 0000:00:02.0": "0"}),
    "40intel64-2g2n4c+pcilocality": (4, dict.fromkeys(range(4), 10), {
        "NIC ib0": "2", **{f"NIC eth{index}": "unknown" for index in range(4)}}),
    "48amd64-4pa2n6c-sparse": (4, dict.fromkeys([0, 1, 2, 33, 34, 45, 72, 73], 6), {}),
    "8em64t-2s2ca2c-buggynuma": (2, dict.fromkeys(range(8), 1), {}),  # Every node claims every CPU.
    "96em64t-4no4pa3ca2co": (16, dict.fromkeys(range(4), 24), {}),
    "fakeheteromemtiers": (1, {0: 2, 1: 2, 2: 2, 4: 0, 6: 0, 8: 0, 9: 0}, {}),
    "memorysidecaches": (2, dict.fromkeys(range(4), 20), {}),
    "nvidiagpunumanodes": (2, {0: 16, 8: 16} | dict.fromkeys(range(250, 256), 0), {
        **{f"GPU {address}:00.0": "0" for address in ("0004:05", "0004:06", "0006:00")},
        **{f"GPU {address}:00.0": "8" for address in ("0007:00", "0035:04", "0035:05")}}),
    "offline-cpu0-node0": (2, {1: 17}, {}),
}


@pytest.mark.outside_data
def test_every_capture_has_an_expectation(data):
    assert {file.name.removesuffix(".tar.bz2") for file in (data / "machines").glob("*.tar.bz2")} == set(EXPECTED)


@pytest.fixture
def root(data, name):
    with unpacked(data / f"machines/{name}.tar.bz2") as folder:
        yield folder


@pytest.mark.outside_data
@pytest.mark.parametrize("name", EXPECTED)
def test_capture(root, name):
    result = cli("report", "--config", "/dev/null", "--sysroot", root, "-o", "json")
    assert (result.returncode, result.stderr) == (0, "")
    report = json.loads(result.stdout)
    sockets, cpus, devices = EXPECTED[name]
    numa = cnr.zones(report)

    assert len(cnr.zones(report, "Socket")) == sockets
    assert cnr.per_numa(report, "capacity", "cpu") == {str(node): str(count) for node, count in cpus.items()}
    assert len(parse_cpus(",".join(cnr.attributes(zone).get("cpu_lists", "") for zone in numa.values()))) == sum(
        cpus.values())
    assert {int(zone["name"]) for zone in report["status"]["topologyZone"] if zone["type"] == "Numa"} == {
        node for node, count in cpus.items() if count == 0}
    assert {f"{kind} {device}": cnr.attributes(zone)["numa_node"] for kind in ("NIC", "GPU", "Storage")
            for device, zone in cnr.zones(report, kind).items()} == devices
    for node, zone in numa.items():
        meminfo = root / f"sys/devices/system/node/node{node}/meminfo"
        kib = re.search(r"MemTotal: +(\d+)", (meminfo if meminfo.exists() else root / "proc/meminfo").read_text())[1]
        assert cnr.amount(zone["resources"]["capacity"]["memory"]) == int(kib) * 1024
        assert zone["resources"]["allocatable"].keys() == zone["resources"]["capacity"].keys()
