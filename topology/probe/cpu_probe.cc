#include "topology/probe/cpu_probe.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "base/text.h"
#include "topology/probe/hwloc_tree.h"

namespace topology {
namespace {

// hwloc 2.9 takes its root from the environment alone. Setting it also overrules a stray HWLOC_XMLFILE.
void PointHwlocAt(const Path& root) {
  const char* current = std::getenv("HWLOC_FSROOT");
  if (current != nullptr && root.native() == current) return;
  setenv("HWLOC_FSROOT", root.c_str(), 1);
  setenv("HWLOC_HIDE_ERRORS", "2", 1);
}

Hwloc Load(const Path& root) {
  PointHwlocAt(root);
  Hwloc hwloc = StartHwloc(HWLOC_TOPOLOGY_FLAG_NO_DISTANCES);
  // The x86 backend would run on every CPU in turn, those that pods hold exclusively too.
  hwloc_topology_set_components(hwloc.get(), HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  if (hwloc_topology_load(hwloc.get()) != 0) FailWithErrno("hwloc cannot read the CPUs under " + root.string());
  return hwloc;
}

// Stops after the first CPU's entry, since the kernel works out each entry as it is read.
Processor ReadProcessor(const Path& root) {
  Processor processor;
  std::ifstream cpuinfo(root / "proc/cpuinfo");
  std::string line;
  while (std::getline(cpuinfo, line)) {
    if (line.empty()) break;
    const size_t colon = line.find(':');
    if (colon == std::string::npos) continue;
    const auto key = Trim(std::string_view(line).substr(0, colon));
    const auto value = Trim(std::string_view(line).substr(colon + 1));
    if (key == "model name" || key == "cpu") processor.model = value;
    if (key != "flags") continue;
    const auto flags = Split(value, ' ');
    const auto has = [&](std::string_view flag) { return std::ranges::find(flags, flag) != flags.end(); };
    if (has("avx2")) processor.instruction_sets.emplace_back("avx2");
    if (has("avx512f")) processor.instruction_sets.emplace_back("avx512");
    processor.virtualized = has("hypervisor");
  }
  return processor;
}

}  // namespace

Machine ProbeCpus(const Path& root) {
  Machine machine = CpuTopologyOf(Load(root));
  machine.processor = ReadProcessor(root);
  return machine;
}

}  // namespace topology
