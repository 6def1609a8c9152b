#include "topology/probe/hwloc_xml.h"

#include <fmt/core.h>

#include "tests/unit/support/values.h"

namespace topology {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

// `cpus` and `nodes` are masks.
std::string Object(const char* type, unsigned id, unsigned cpus, unsigned nodes, const std::string& inside = "",
                   const std::string& attributes = "") {
  return fmt::format(R"(<object type="{0}" os_index="{1}" cpuset="{2:#x}" complete_cpuset="{2:#x}" )"
                     R"(nodeset="{3:#x}" complete_nodeset="{3:#x}" {4}>{5}</object>)",
                     type, id, cpus, nodes, attributes, inside);
}

std::string Numa(unsigned id, unsigned near_cpus, Bytes memory, const std::string& pages = "") {
  return Object("NUMANode", id, near_cpus, 1U << id, pages, fmt::format(R"(local_memory="{}")", memory));
}

// The machine has four cores, and the second thread of core N is CPU N + 4.
std::string Core(unsigned id, unsigned nodes) {
  return Object("Core", id, 0x11U << id, nodes,
                Object("PU", id, 0x1U << id, nodes) + Object("PU", id + 4, 0x10U << id, nodes));
}

std::string Package(unsigned id, unsigned nodes, const std::string& memory, const std::string& devices = "") {
  const unsigned cpus = 0x33U << (2 * id);
  const std::string cache = Object("L3Cache", id, cpus, nodes, Core(2 * id, nodes) + Core((2 * id) + 1, nodes),
                                   R"(cache_size="1048576" depth="3" cache_linesize="64" cache_type="0")");
  return Object("Package", id, cpus, nodes, memory + cache + devices);
}

std::string Pci(const char* bus, const char* pci_class, const char* model) {
  return fmt::format(R"(<object type="PCIDev" pci_busid="0000:{}:00.0" pci_type="{} [{}] [0000:0000] 01"/>)", bus,
                     pci_class, model);
}

std::string Document(unsigned nodes, const std::string& objects, const std::string& distances = "") {
  return "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<topology version=\"2.0\">\n" +
         Object("Machine", 0, 0xff, nodes, objects,
                fmt::format(R"(allowed_cpuset="0x3" allowed_nodeset="{:#x}")", nodes)) +
         distances + "\n</topology>\n";
}

// NUMA node 2 is a memory expander beside node 0, and so comes before node 1.
std::string TwoSocketsAndAnExpander() {
  const std::string pages = R"(<page_type size="4096" count="1000"/><page_type size="2097152" count="512"/>)"
                            R"(<page_type size="1073741824" count="2"/>)";
  const std::string distances = R"(<distances2 type="NUMANode" nbobjs="3" kind="5" name="NUMALatency" indexing="os">)"
                                R"(<indexes length="6">0 2 1 </indexes>)"
                                R"(<u64values length="27">10 14 21 15 10 24 22 25 10 </u64values></distances2>)";
  return Document(
      0x7,
      Package(0, 0x5, Numa(0, 0x33, 16 * kGi, pages) + Numa(2, 0x33, 64 * kGi), Pci("10", "0200", "15b3:1017")) +
          Package(1, 0x2, Numa(1, 0xcc, 8 * kGi), Pci("80", "0302", "10de:20b0")) + Pci("f0", "0300", "1a03:2000"),
      distances);
}

Machine MachineOfXml(const std::string& text) { return ReadHwlocXml(text).machine; }

TEST(HwlocXml, ReadsEveryCpuEvenIfTheWriterWasConfinedToSome) {
  const Machine machine = MachineOfXml(TwoSocketsAndAnExpander());
  EXPECT_THAT(machine.sockets, ElementsAre(Socket{0_socket, Ids("0-1,4-5")}, Socket{1_socket, Ids("2-3,6-7")}));
  EXPECT_THAT(machine.l3_groups, ElementsAre(L3Cache{0_cache, Ids("0-1,4-5")}, L3Cache{1_cache, Ids("2-3,6-7")}));
  EXPECT_THAT(machine.cores, ElementsAre(Ids("0,4"), Ids("1,5"), Ids("2,6"), Ids("3,7")));
}

TEST(HwlocXml, MayComeFromWindows) {
  std::string saved = "\ufeff";
  for (const char c : TwoSocketsAndAnExpander()) saved += c == '\n' ? "\r\n" : std::string(1, c);
  EXPECT_THAT(MachineOfXml(saved).cores, ElementsAre(Ids("0,4"), Ids("1,5"), Ids("2,6"), Ids("3,7")));
}

TEST(HwlocXml, ANodeThatIsOnlyNearCpusOwnsNone) {
  const std::vector<NumaNode> nodes = MachineOfXml(TwoSocketsAndAnExpander()).numa_nodes;
  ASSERT_EQ(nodes.size(), 3);
  EXPECT_EQ(std::tuple(nodes[0].id, nodes[0].cpus, nodes[0].memory), std::tuple(0_numa, Ids("0-1,4-5"), 16 * kGi));
  EXPECT_EQ(std::tuple(nodes[1].id, nodes[1].cpus, nodes[1].memory), std::tuple(1_numa, Ids("2-3,6-7"), 8 * kGi));
  EXPECT_EQ(std::tuple(nodes[2].id, nodes[2].cpus, nodes[2].memory), std::tuple(2_numa, CpuSet(), 64 * kGi));
}

TEST(HwlocXml, ANodeOfTheWholeMachineLeavesTheCpusToNearerOnes) {
  const Machine machine = MachineOfXml(
      Document(0x7, Numa(0, 0xff, kGi) + Package(0, 0x3, Numa(1, 0x33, kGi)) + Package(1, 0x5, Numa(2, 0xcc, kGi))));
  ASSERT_EQ(machine.numa_nodes.size(), 3);
  EXPECT_EQ(machine.numa_nodes[0].cpus, CpuSet());
  EXPECT_EQ(machine.numa_nodes[1].cpus, Ids("0-1,4-5"));
  EXPECT_EQ(machine.numa_nodes[2].cpus, Ids("2-3,6-7"));
}

TEST(HwlocXml, OrdinaryPagesAreNoHugepages) {
  const NumaNode node = MachineOfXml(TwoSocketsAndAnExpander()).numa_nodes.at(0);
  EXPECT_THAT(node.hugepages, ElementsAre(Pair(2 * kMi, 512), Pair(kGi, 2)));
  EXPECT_EQ(node.OrdinaryMemory(), 13 * kGi);
}

TEST(HwlocXml, DistancesAreByIdWhateverTheMatrixsOrder) {
  const std::vector<NumaNode> nodes = MachineOfXml(TwoSocketsAndAnExpander()).numa_nodes;
  EXPECT_THAT(nodes.at(0).distances, ElementsAre(Pair(0_numa, 10), Pair(1_numa, 21), Pair(2_numa, 14)));
  EXPECT_THAT(nodes.at(1).distances, ElementsAre(Pair(0_numa, 22), Pair(1_numa, 10), Pair(2_numa, 25)));
  EXPECT_THAT(nodes.at(2).distances, ElementsAre(Pair(0_numa, 15), Pair(1_numa, 24), Pair(2_numa, 10)));
}

TEST(HwlocXml, OnlyGpusAreReadEachWithItsNumaNodeIfItHasOne) {
  EXPECT_THAT(MachineOfXml(TwoSocketsAndAnExpander()).devices,
              ElementsAre(PciDevice{.kind = DeviceKind::kGpu, .numa = 1_numa, .model = "10de:20b0"},
                          PciDevice{.kind = DeviceKind::kGpu, .model = "1a03:2000"}));
}

TEST(HwlocXml, WhatTheFileLacksIsEmpty) {
  const Machine machine =
      MachineOfXml(Document(0x1, Numa(0, 0xff, kGi) + Core(0, 1) + Core(1, 1) + Core(2, 1) + Core(3, 1)));
  EXPECT_THAT(machine.sockets, ElementsAre(Socket{0_socket, Ids("0-7")}));
  EXPECT_THAT(machine.numa_nodes, ElementsAre(NumaNode{.id = 0_numa, .cpus = Ids("0-7"), .memory = kGi}));
  EXPECT_THAT(machine.l3_groups, IsEmpty());
  EXPECT_THAT(machine.devices, IsEmpty());
}

TEST(HwlocXml, OtherTextIsRefusedAndNotTakenForThisMachine) {
  for (const std::string& text : {std::string(), std::string("sockets: 2"), std::string("<html></html>"),
                                  TwoSocketsAndAnExpander().substr(0, 700)})
    EXPECT_THAT(FailureOf([&] { MachineOfXml(text); }), HasSubstr("lstopo")) << text;
}

}  // namespace
}  // namespace topology
