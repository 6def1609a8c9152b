#include "topology/probe/probe.h"

#include <fmt/format.h>

#include <array>

#include "tests/unit/support/temp_folder.h"
#include "tests/unit/support/values.h"

namespace topology {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

std::string Mask(const CpuSet& cpus) {
  std::array<unsigned, 4> words{};
  for (const CpuId cpu : cpus) words.at(Number(cpu) / 32) |= 1U << (Number(cpu) % 32);
  return fmt::format("{:08x},{:08x},{:08x},{:08x}\n", words[3], words[2], words[1], words[0]);
}

Path CpuFolder(CpuId cpu) { return fmt::format("sys/devices/system/cpu/cpu{}", cpu); }
Path NodeFolder(unsigned id) { return fmt::format("sys/devices/system/node/node{}", id); }

// "id:cpus" for each.
template <typename Groups>
std::vector<std::string> Layout(const Groups& groups) {
  std::vector<std::string> layout;
  layout.reserve(groups.size());
  for (const auto& group : groups) layout.push_back(fmt::format("{}:{}", group.id, group.cpus.ToString()));
  return layout;
}

// Builds the files that a kernel would show.
class ProbeTest : public testing::Test {
 protected:
  ProbeTest() {
    root_.Write("proc/cpuinfo", "processor\t: 0\n\n");
    root_.Write("proc/meminfo", "MemTotal:        4194304 kB\nMemFree:          100 kB\n");
  }

  // Each CPU is a core of its own, until Core says otherwise.
  void Socket(unsigned id, std::string_view list) {
    for (const CpuId cpu : CpuSet::Parse(list)) {
      root_.Write(CpuFolder(cpu) / "online", "1\n");
      root_.Write(CpuFolder(cpu) / "topology/physical_package_id", fmt::format("{}\n", id));
      root_.Write(CpuFolder(cpu) / "topology/package_cpus", Mask(Ids(list)));
      Core({cpu});
    }
    online_ |= Ids(list);
    root_.Write("sys/devices/system/cpu/online", online_.ToString() + "\n");
  }

  void Core(const CpuSet& threads) const {
    for (const CpuId cpu : threads) {
      root_.Write(CpuFolder(cpu) / "topology/core_id", fmt::format("{}\n", threads.front()));
      root_.Write(CpuFolder(cpu) / "topology/core_cpus", Mask(threads));
    }
  }

  void L3(unsigned id, std::string_view list) const {
    for (const CpuId cpu : CpuSet::Parse(list)) {
      const Path cache = CpuFolder(cpu) / "cache/index3";
      root_.Write(cache / "id", fmt::format("{}\n", id));
      root_.Write(cache / "level", "3\n");
      root_.Write(cache / "type", "Unified\n");
      root_.Write(cache / "size", "32768K\n");
      root_.Write(cache / "shared_cpu_map", Mask(Ids(list)));
    }
  }

  void Node(unsigned id, std::string_view list, Bytes memory) const {
    root_.Write(NodeFolder(id) / "cpulist", fmt::format("{}\n", list));
    root_.Write(NodeFolder(id) / "cpumap", Mask(Ids(list)));
    root_.Write(NodeFolder(id) / "meminfo", fmt::format("Node {} MemTotal:       {} kB\n", id, memory / 1024));
  }

  void Hugepages(unsigned id, Bytes size, int pages) const {
    root_.Write(NodeFolder(id) / fmt::format("hugepages/hugepages-{}kB/nr_hugepages", size / 1024),
                fmt::format("{}\n", pages));
  }

  void TwoSockets() {
    Socket(0, "0-3");
    Socket(1, "4-7");
    Node(0, "0-3", 8 * kGi);
    Node(1, "4-7", 8 * kGi);
  }

  // `hops` are the addresses from the root port to the device. Returns the device's folder.
  Path Pci(const Path& hops, std::string_view pci_class, std::string_view vendor, int numa) const {
    Path folder = "sys/devices/pci0000:00" / hops;
    root_.Write(folder / "class", fmt::format("0x{}\n", pci_class));
    root_.Write(folder / "vendor", fmt::format("0x{}\n", vendor));
    root_.Write(folder / "device", "0x00a1\n");
    root_.Write(folder / "numa_node", fmt::format("{}\n", numa));
    root_.Link("sys/bus/pci/devices" / hops.filename(), "../../../devices/pci0000:00" / hops);
    return folder;
  }

  Machine Probed() const { return Probe(root_.path()); }

  TempFolder root_;
  CpuSet online_;
};

TEST_F(ProbeTest, FindsSocketsCachesCoresAndDistances) {
  TwoSockets();
  for (const char* threads : {"0,2", "1,3", "4,6", "5,7"}) Core(Ids(threads));
  L3(0, "0,2");
  L3(1, "1,3");
  L3(4, "4-7");
  root_.Write(NodeFolder(0) / "distance", "10 21\n");
  root_.Write(NodeFolder(1) / "distance", "21 10\n");

  const Machine machine = Probed();
  EXPECT_THAT(Layout(machine.sockets), ElementsAre("0:0-3", "1:4-7"));
  EXPECT_THAT(Layout(machine.l3_groups), ElementsAre("0:0,2", "1:1,3", "4:4-7"));
  EXPECT_THAT(machine.cores, ElementsAre(Ids("0,2"), Ids("1,3"), Ids("4,6"), Ids("5,7")));
  ASSERT_THAT(Layout(machine.numa_nodes), ElementsAre("0:0-3", "1:4-7"));
  EXPECT_THAT(machine.numa_nodes[1].distances, ElementsAre(Pair(0_numa, 21), Pair(1_numa, 10)));
  EXPECT_EQ(machine.Memory(), 16 * kGi);
}

TEST_F(ProbeTest, ReadsTheProcessor) {
  TwoSockets();
  root_.Write("proc/cpuinfo", "processor\t: 0\nmodel name\t: Example 9000\nflags\t\t: fpu avx2 hypervisor\n\n");
  const Processor processor = Probed().processor;
  EXPECT_EQ(processor.model, "Example 9000");
  EXPECT_THAT(processor.instruction_sets, ElementsAre("avx2"));
  EXPECT_EQ(processor.virtualized, true);
}

TEST_F(ProbeTest, ANodeWithoutAHugepageFolderHasZeroPages) {
  TwoSockets();
  Hugepages(0, 2 * kMi, 512);
  Hugepages(0, kGi, 2);
  const Machine machine = Probed();
  EXPECT_THAT(machine.numa_nodes.at(0).hugepages, ElementsAre(Pair(2 * kMi, 512), Pair(kGi, 2)));
  EXPECT_EQ(machine.numa_nodes.at(0).OrdinaryMemory(), 5 * kGi);
  EXPECT_THAT(machine.numa_nodes.at(1).hugepages, ElementsAre(Pair(2 * kMi, 0), Pair(kGi, 0)));
}

TEST_F(ProbeTest, ANodeOverTwoSocketsStandsOnce) {
  Socket(0, "0-3");
  Socket(1, "4-7");
  Node(0, "0-7", 8 * kGi);
  const Machine machine = Probed();
  EXPECT_THAT(Layout(machine.numa_nodes), ElementsAre("0:0-7"));
  EXPECT_THAT(machine.SocketsOf(Ids("0-7")), ElementsAre(0_socket, 1_socket));
}

TEST_F(ProbeTest, NodesWithoutMemoryKeepTheirCpus) {
  Socket(0, "0-7");
  Node(0, "0-1", kGi);
  Node(1, "2-3", 0);
  Node(2, "4-5", kGi);
  Node(3, "6-7", 0);
  const Machine machine = Probed();
  ASSERT_THAT(Layout(machine.numa_nodes), ElementsAre("0:0-1", "1:2-3", "2:4-5", "3:6-7"));
  EXPECT_EQ(machine.numa_nodes[1].memory, 0);
  EXPECT_EQ(machine.numa_nodes[3].memory, 0);
}

TEST_F(ProbeTest, MemoryOnlyNodesOwnNoneOfTheCpusNearThem) {
  Socket(0, "0-63");
  Socket(1, "64-127");
  for (unsigned id = 0; id < 8; ++id) {
    Node(id, fmt::format("{}-{}", id * 16, (id * 16) + 15), 32 * kGi);
    Node(id + 8, "", 16 * kGi);
    root_.Link(NodeFolder(id + 8) / fmt::format("access0/initiators/node{}", id), fmt::format("../../../node{}", id));
  }
  const Machine machine = Probed();
  ASSERT_EQ(machine.numa_nodes.size(), 16);
  EXPECT_EQ(machine.Cpus().size(), 128);
  for (const NumaNode& node : machine.numa_nodes) {
    EXPECT_EQ(node.cpus.size(), node.id < 8_numa ? 16 : 0) << node.id;
    EXPECT_EQ(node.memory, (node.id < 8_numa ? 32 : 16) * kGi) << node.id;
  }
}

TEST_F(ProbeTest, LeavesOutOfflineCpus) {
  Socket(0, "0-1,3-4,6-7");
  Socket(1, "8-15");
  for (const CpuId cpu : {2_cpu, 5_cpu}) root_.Write(CpuFolder(cpu) / "online", "0\n");
  Node(0, "0-7", kGi);
  Node(1, "8-15", kGi);
  const Machine machine = Probed();
  EXPECT_EQ(machine.Cpus().size(), 14);
  EXPECT_THAT(Layout(machine.sockets), ElementsAre("0:0-1,3-4,6-7", "1:8-15"));
  EXPECT_THAT(Layout(machine.numa_nodes), ElementsAre("0:0-1,3-4,6-7", "1:8-15"));
}

TEST_F(ProbeTest, KeepsSparseIdsInNumericOrder) {
  Socket(3, "0-3");
  Node(8, "0-1", kGi);
  Node(72, "2-3", kGi);
  root_.Write(NodeFolder(8) / "distance", "10 40\n");
  const Machine machine = Probed();
  EXPECT_THAT(Layout(machine.sockets), ElementsAre("3:0-3"));
  ASSERT_THAT(Layout(machine.numa_nodes), ElementsAre("8:0-1", "72:2-3"));
  EXPECT_THAT(machine.numa_nodes[0].distances, ElementsAre(Pair(8_numa, 10), Pair(72_numa, 40)));
}

TEST_F(ProbeTest, ACpuThatTwoNodesClaimGoesWhereItsLinkPoints) {
  TwoSockets();
  Node(0, "0-4", 8 * kGi);
  root_.Link(CpuFolder(4_cpu) / "node1", "../../node/node1");
  EXPECT_THAT(Layout(Probed().numa_nodes), ElementsAre("0:0-3", "1:4-7"));
}

TEST_F(ProbeTest, AKernelWithoutNumaHasOneNodeWithEverything) {
  Socket(0, "0-3");
  root_.Write("sys/kernel/mm/hugepages/hugepages-2048kB/nr_hugepages", "16\n");
  Pci("0000:00:03.0", "020000", "8086", -1);
  const Machine machine = Probed();
  ASSERT_THAT(Layout(machine.numa_nodes), ElementsAre("0:0-3"));
  EXPECT_EQ(machine.numa_nodes[0].memory, 4 * kGi);
  EXPECT_THAT(machine.numa_nodes[0].hugepages, ElementsAre(Pair(2 * kMi, 16)));
  EXPECT_EQ(machine.devices.at(0).numa, 0_numa);
}

TEST_F(ProbeTest, ARootWithoutSysfsIsAnError) {
  EXPECT_THAT(FailureOf([&] { Probed(); }), HasSubstr(root_.path().string()));
}

TEST_F(ProbeTest, UnreadableMemoryIsAnErrorAndNotZero) {
  TwoSockets();
  root_.Write(NodeFolder(1) / "meminfo", "\n");
  EXPECT_THAT(FailureOf([&] { Probed(); }), HasSubstr("node1/meminfo"));
}

TEST_F(ProbeTest, DescribesANicByItsInterface) {
  TwoSockets();
  const Path nic = Pci("0000:00:02.0/0000:3b:00.0", "020000", "8086", 1);
  root_.Link(nic / "driver", "../../../../bus/pci/drivers/ice");
  root_.Write(nic / "net/eth0/operstate", "up\n");
  root_.Write(nic / "net/eth0/speed", "25000\n");
  root_.Write(nic / "net/eth0/ifindex", "2\n");
  const PciDevice expected{.kind = DeviceKind::kNic,
                           .address = "0000:3b:00.0",
                           .name = "eth0",
                           .numa = 1_numa,
                           .model = "8086:00a1",
                           .driver = "ice",
                           .interfaces = {{"eth0", 2, 25000, true}}};
  EXPECT_THAT(Probed().devices, ElementsAre(expected));
}

TEST_F(ProbeTest, FindsANicThatIsBoundToVfio) {
  TwoSockets();
  root_.Link(Pci("0000:00:03.0", "020000", "15b3", 0) / "driver", "../../../bus/pci/drivers/vfio-pci");
  const PciDevice nic = Probed().devices.at(0);
  EXPECT_EQ(nic.kind, DeviceKind::kNic);
  EXPECT_EQ(nic.name, "0000:00:03.0");
  EXPECT_EQ(nic.driver, "vfio-pci");
  EXPECT_THAT(nic.interfaces, IsEmpty());
}

TEST_F(ProbeTest, GroupsVirtualFunctionsUnderTheirPort) {
  TwoSockets();
  Pci("0000:00:02.0/0000:3b:00.0", "020000", "8086", 1);
  Pci("0000:00:02.0/0000:3b:00.1", "020000", "8086", 1);
  for (const char* hops : {"0000:00:02.0/0000:3b:02.1", "0000:00:02.0/0000:3b:02.0"}) {
    root_.Link(Pci(hops, "020000", "8086", 1) / "physfn", "../0000:3b:00.1");
  }
  const auto devices = Probed().devices;
  ASSERT_EQ(devices.size(), 2);
  EXPECT_THAT(devices[0].virtual_functions, IsEmpty());
  EXPECT_THAT(devices[1].virtual_functions, ElementsAre("0000:3b:02.0", "0000:3b:02.1"));
}

TEST_F(ProbeTest, NamesTheOutermostSwitchAboveADevice) {
  TwoSockets();
  Pci("0000:00:01.0/0000:01:00.0/0000:02:08.0/0000:03:00.0", "030200", "10de", 0);
  Pci("0000:00:01.0/0000:01:00.0/0000:02:10.0/0000:04:00.0/0000:05:00.0/0000:06:00.0", "020700", "15b3", 0);
  Pci("0000:00:02.0/0000:07:00.0", "030200", "10de", 0);
  const auto devices = Probed().devices;
  ASSERT_EQ(devices.size(), 3);
  EXPECT_EQ(devices[0].pcie_switch, "0000:01:00.0");
  EXPECT_EQ(devices[1].pcie_switch, "0000:01:00.0");
  EXPECT_EQ(devices[2].pcie_switch, "");
}

TEST_F(ProbeTest, FindsGpusAndDrivesButNoConsoleAdapterOrBridge) {
  TwoSockets();
  Pci("0000:00:01.0", "060400", "8086", 0);  // Bridge.
  Pci("0000:00:02.0", "030000", "1a03", 0);  // ASPEED management controller.
  Pci("0000:00:03.0", "030000", "102b", 0);  // Matrox management controller.
  Pci("0000:00:04.0", "010601", "8086", 0);  // SATA.
  Pci("0000:00:05.0", "030000", "10de", 1);
  root_.Write(Pci("0000:00:06.0", "010802", "144d", 1) / "nvme/nvme3/dev", "259:0\n");
  const auto devices = Probed().devices;
  ASSERT_EQ(devices.size(), 2);
  EXPECT_EQ(devices[0].kind, DeviceKind::kGpu);
  EXPECT_EQ(devices[0].address, "0000:00:05.0");
  EXPECT_EQ(devices[1].kind, DeviceKind::kStorage);
  EXPECT_EQ(devices[1].name, "nvme3");
}

TEST_F(ProbeTest, ADeviceWithoutANodeIsPlacedByItsCpusOrNotAtAll) {
  TwoSockets();
  root_.Write(Pci("0000:00:01.0", "020000", "8086", -1) / "local_cpus", "f0\n");
  root_.Write(Pci("0000:00:02.0", "020000", "8086", -1) / "local_cpus", "ff\n");
  Pci("0000:00:03.0", "020000", "8086", 9);
  const auto devices = Probed().devices;
  EXPECT_EQ(devices.at(0).numa, 1_numa);
  EXPECT_EQ(devices.at(1).numa, std::nullopt);
  EXPECT_EQ(devices.at(2).numa, std::nullopt);
}

TEST_F(ProbeTest, ReprobeSeesNewHugepagesAndDevices) {
  TwoSockets();
  Hugepages(1, 2 * kMi, 0);
  const Machine before = Probed();
  EXPECT_EQ(Reprobe(root_.path(), before), before);
  EXPECT_THAT(FoldersToWatch(root_.path(), before),
              Contains(root_.path() / NodeFolder(1) / "hugepages/hugepages-2048kB"));

  Hugepages(1, 2 * kMi, 100);
  Pci("0000:00:05.0", "030200", "10de", 1);
  const Machine after = Reprobe(root_.path(), before);
  EXPECT_THAT(after.numa_nodes.at(1).hugepages, ElementsAre(Pair(2 * kMi, 100)));
  EXPECT_EQ(after.devices.size(), 1);
}

TEST_F(ProbeTest, ReprobeSeesACpuGoOffline) {
  TwoSockets();
  const Machine before = Probed();
  root_.Remove(CpuFolder(7_cpu) / "topology");
  root_.Write(CpuFolder(7_cpu) / "online", "0\n");
  online_.Erase(7_cpu);
  Socket(1, "4-6");
  const Machine after = Reprobe(root_.path(), before);
  EXPECT_THAT(Layout(after.sockets), ElementsAre("0:0-3", "1:4-6"));
  EXPECT_THAT(Layout(after.numa_nodes), ElementsAre("0:0-3", "1:4-6"));
}

}  // namespace
}  // namespace topology
