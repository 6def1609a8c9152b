"""Simulated hardware that has each kind of zone, attribute and property."""
from harness.machine import Machine, write_files

MACHINE = Machine(hugepages={"2Mi": 8}, caches_per_numa=2)
NODES = "sys/devices/system/node"
PCIE_SWITCH = "pci0000:00/0000:00:01.0/0000:01:00.0/0000:02:00.0"


def _add_pci_device(root, address, pci_class, files=None):
    folder = root / "sys/devices" / PCIE_SWITCH / address
    write_files(folder, {"class": pci_class, "vendor": "0x10de", "device": "0x1234", "numa_node": 0} | (files or {}))
    (folder / "driver").symlink_to("../vfio-pci")
    (root / "sys/bus/pci/devices" / address).symlink_to(folder)
    return folder


def add_pci_devices(root):
    _add_pci_device(root, "0000:03:00.0", "0x030200")
    _add_pci_device(root, "0000:04:00.0", "0x010802", {"nvme/nvme0/model": "disk"})
    port = _add_pci_device(root, "0000:05:00.0", "0x020000",
                           {"net/eth0/speed": 25000, "net/eth0/operstate": "up", "net/eth0/ifindex": 2})
    (_add_pci_device(root, "0000:05:00.1", "0x020000") / "physfn").symlink_to(port)


def write_irregular_machine(root):
    """One NUMA node spans both sockets, and is as near to the other, which has memory only, as to itself."""
    MACHINE.write(root)
    write_files(root / NODES, {"node0/cpulist": "0-15", "node0/cpumap": "0000ffff", "node0/distance": "10 10",
                               "node1/cpulist": "", "node1/cpumap": "00000000", "node1/distance": "10 10"})
    add_pci_devices(root)


def leave_a_gap_in_numa_ids(root):
    (root / NODES / "node1").rename(root / NODES / "node2")
    write_files(root / NODES, {"online": "0,2", "possible": "0,2"})
