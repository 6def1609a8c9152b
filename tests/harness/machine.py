"""A simulated machine, as the files that Linux would show for it."""
import re
from dataclasses import dataclass, field
from pathlib import Path

GIB = 1 << 30
PAGE_BYTES = {"2Mi": 2 << 20, "1Gi": GIB}
# Mounted over the host's.
MOUNTS = ("sys/devices/system/cpu", "sys/devices/system/node", "sys/kernel/mm/hugepages", "sys/bus/pci/devices",
          "proc/cpuinfo", "proc/meminfo", "proc/pressure/cpu", "proc/pressure/memory")


def parse_cpus(text):
    bounds = [[int(end) for end in part.split("-")] for part in text.split(",") if part]
    return {cpu for ends in bounds for cpu in range(ends[0], ends[-1] + 1)}


def write_files(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{content}\n")


@dataclass
class Machine:
    sockets: int = 2
    numa_per_socket: int = 1
    cores_per_numa: int = 4
    threads: int = 2
    gib_per_numa: int = 16
    hugepages: dict = field(default_factory=dict)  # Pages on each NUMA node, by size.
    caches_per_numa: int = 1
    adjacent_threads: bool = False  # Numbered as on Arm and in most guests. Otherwise all first threads come first.
    numa_id_step: int = 1  # On POWER, the ids of two NUMA nodes are 0 and 8.

    @property
    def numa_nodes(self):
        return self.sockets * self.numa_per_socket

    @property
    def cores(self):
        return self.numa_nodes * self.cores_per_numa

    @property
    def cpus(self):
        return self.cores * self.threads

    def core_of(self, cpu):
        return cpu // self.threads if self.adjacent_threads else cpu % self.cores

    def numa_of(self, cpu):
        return self.core_of(cpu) // self.cores_per_numa

    def socket_of(self, cpu):
        return self.numa_of(cpu) // self.numa_per_socket

    def cache_of(self, cpu):
        return self.core_of(cpu) * self.caches_per_numa // self.cores_per_numa

    def distance(self, a, b):
        return 10 if a == b else 12 if a // self.numa_per_socket == b // self.numa_per_socket else 32

    def _set_files(self, mask_name, list_name, cpus):
        digits = f"{sum(1 << cpu for cpu in cpus):x}".zfill(-(-self.cpus // 32) * 8)
        return {mask_name: ",".join(re.findall(".{8}", digits)), list_name: ",".join(map(str, cpus))}

    def _cpu_files(self, cpu, online):
        def peers(group_of):
            return [other for other in online if group_of(other) == group_of(cpu)]

        files = {"topology/physical_package_id": self.socket_of(cpu),
                 "topology/core_id": self.core_of(cpu) % (self.cores // self.sockets)}
        for name, group_of in (("thread_siblings", self.core_of), ("core_cpus", self.core_of),
                               ("core_siblings", self.socket_of), ("package_cpus", self.socket_of)):
            files |= self._set_files(f"topology/{name}", f"topology/{name}_list", peers(group_of))
        caches = [(1, "Data", self.core_of), (1, "Instruction", self.core_of), (2, "Unified", self.core_of),
                  (3, "Unified", self.cache_of)]
        for index, (level, kind, group_of) in enumerate(caches):
            cache = {"id": group_of(cpu), "level": level, "type": kind, "size": f"{32 ** level}K"}
            cache |= self._set_files("shared_cpu_map", "shared_cpu_list", peers(group_of))
            files |= {f"cache/index{index}/{name}": value for name, value in cache.items()}
        return files

    def _pool_files(self, nodes):
        return {f"hugepages/hugepages-{size >> 10}kB/{count}_hugepages":
                0 if count == "surplus" else self.hugepages.get(name, 0) * nodes
                for name, size in PAGE_BYTES.items() for count in ("nr", "free", "surplus")}

    def write(self, root, offline=()):
        """May be repeated on the same root, as hotplug."""
        system = root / "sys/devices/system"
        online = [cpu for cpu in range(self.cpus) if cpu not in offline]
        kib = self.gib_per_numa << 20
        ids = [node * self.numa_id_step for node in range(self.numa_nodes)]
        for node in range(self.numa_nodes):
            write_files(system / f"node/node{ids[node]}", {
                "meminfo": f"Node {ids[node]} MemTotal: {kib} kB\nNode {ids[node]} MemFree: {kib // 2} kB",
                "distance": " ".join(str(self.distance(node, other)) for other in range(self.numa_nodes)),
                **self._set_files("cpumap", "cpulist", [cpu for cpu in online if self.numa_of(cpu) == node]),
                **self._pool_files(1)})
        for cpu in range(self.cpus):
            folder, node = system / f"cpu/cpu{cpu}", f"node{ids[self.numa_of(cpu)]}"
            write_files(folder, {"online": 1} | self._cpu_files(cpu, online) if cpu in online else {"online": 0})
            if not (folder / node).is_symlink():
                (folder / node).symlink_to(f"../../node/{node}")
                (system / f"node/{node}/cpu{cpu}").symlink_to(f"../../cpu/cpu{cpu}")
        write_files(root / "sys/kernel/mm", self._pool_files(self.numa_nodes))
        (root / "sys/bus/pci/devices").mkdir(parents=True, exist_ok=True)
        write_files(root / "proc", {
            **dict.fromkeys(("pressure/cpu", "pressure/memory"), "some avg10=0.00 avg60=0.00 avg300=0.00 total=0"),
            "meminfo": re.sub(r"(?<=MemTotal:) +\d+", f" {kib * self.numa_nodes}", Path("/proc/meminfo").read_text()),
            "cpuinfo": "\n".join(f"processor\t: {cpu}\nmodel name\t: Test CPU\ncpu MHz\t\t: 2000.000\n"
                                 "flags\t\t: avx2\n" for cpu in online)})
        write_files(system / "node", dict.fromkeys(("online", "possible"), ",".join(map(str, ids))))
        write_files(system / "cpu", {"possible": f"0-{self.cpus - 1}", "present": f"0-{self.cpus - 1}",
                                     "online": ",".join(map(str, online))})
