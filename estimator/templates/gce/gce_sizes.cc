#include "estimator/templates/gce/gce_sizes.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/format/yaml.h"
#include "base/text.h"

namespace estimator {
namespace {

using topology::Bytes;

constexpr Bytes kMi = 1 << 20;
constexpr Bytes kGi = 1 << 30;

struct Bracket {
  int64_t from;
  int64_t basis_points;
};

// Each rate applies to the part of the amount that lies in its bracket.
int64_t Marginal(int64_t amount, std::initializer_list<Bracket> highest_first) {
  int64_t sum = 0;
  for (const Bracket& bracket : highest_first) {
    sum += std::max<int64_t>(amount - bracket.from, 0) * bracket.basis_points;
    amount = std::min(amount, bracket.from);
  }
  return sum / 10'000;
}

Bytes Part(Bytes whole, double fraction) { return static_cast<Bytes>(static_cast<double>(whole) * fraction); }

MachineType ReadMachineType(JsonView json) {
  MachineType type{json["guestCpus"].Required().Between(1, 8192),
                   json["memoryMb"].Required().Between(1, INT32_MAX) * kMi};
  for (const JsonView one : json["accelerators"].Items())
    type.accelerators[one["guestAcceleratorType"].String()] += one["guestAcceleratorCount"].Between(0, 1024);
  return type;
}

// The columns are NAME, ZONE, CPUS and MEMORY_GB.
std::optional<MachineType> FindInTable(std::string_view text, std::string_view name) {
  for (const std::string_view line : Split(text, '\n')) {
    const std::vector<std::string_view> cells = Split(line, ' ');
    if (cells.size() < 4 || cells[0] != name) continue;
    const kube::Quantity gigabytes = kube::Quantity::Parse(cells[3]);
    return MachineType{ParseInteger<int16_t>(cells[2]).value_or(0),
                       std::min<int64_t>(gigabytes.MilliValue(), INT32_MAX) * 1024 / 1000 * kMi};
  }
  return std::nullopt;
}

std::optional<MachineType> FindInDocuments(std::string_view text, std::string_view name) {
  for (const Json& document : ParseDocuments(text)) {
    for (const JsonView json : document.View().IsArray() ? document.View().Items() : std::vector{document.View()}) {
      if (json["name"].String() == name) return ReadMachineType(json);
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<MachineType> CustomMachineType(std::string_view name) {
  std::vector<std::string_view> parts = Split(name, '-');
  const auto custom = std::ranges::find(parts, "custom");
  if (custom == parts.end()) return std::nullopt;
  parts.erase(parts.begin(), custom + 1);
  if (parts.size() == 3 && parts.back() == "ext") parts.pop_back();
  if (parts.size() == 2) {
    const bool shared_core = parts[0] == "micro" || parts[0] == "small" || parts[0] == "medium";
    MachineType type{shared_core ? 2 : ParseInteger<int16_t>(parts[0]).value_or(0),
                     ParseInteger<int32_t>(parts[1]).value_or(0) * kMi};
    if (type.cpus > 0 && type.memory > 0) return type;
  }
  Fail("\"{}\" is no custom machine type: they read [FAMILY-]custom-CPUS-MEGABYTES", Excerpt(name));
}

std::optional<MachineType> CommonMachineType(std::string_view name) {
  // In hundredths of a GiB for each CPU.
  static const std::map<std::string_view, int64_t> rates = {
      {"n1-standard", 375}, {"n1-highmem", 650},  {"n1-highcpu", 90},    {"n2-standard", 400},
      {"n2-highmem", 800},  {"n2-highcpu", 100},  {"n2d-standard", 400}, {"n2d-highmem", 800},
      {"n2d-highcpu", 100}, {"e2-standard", 400}, {"e2-highmem", 800},   {"e2-highcpu", 100}};
  const size_t dash = name.rfind('-');
  const auto rate = rates.find(name.substr(0, dash));
  const int64_t cpus = ParseInteger<int16_t>(name.substr(dash + 1)).value_or(0);
  // The largest types break the rule.
  const auto sizes = {1, 2, 4, 8, 16, 32, 48, 64, 80, 96};
  if ((cpus == 1 && name != "n1-standard-1") || (cpus > 32 && name.starts_with("e2-"))) return std::nullopt;
  if (rate == rates.end() || std::ranges::count(sizes, cpus) == 0) return std::nullopt;
  return MachineType{cpus, cpus * rate->second * 1024 / 100 * kMi};
}

MachineType FindMachineType(std::string_view text, std::string_view name) {
  const bool table = text.substr(0, text.find('\n')).find("MEMORY_GB") != std::string_view::npos;
  if (auto type = table ? FindInTable(text, name) : FindInDocuments(text, name)) return *type;
  Fail("it lists no machine type named \"{}\"", Excerpt(name));
}

// The steps of memory are thousands of MiB, and not GiB: that is what GKE's own templates show.
kube::ResourceList ReservedByBrackets(const MachineType& type) {
  const int64_t mebibytes = type.memory / kMi;
  const int64_t memory =
      mebibytes <= 1000 ? 255
                        : Marginal(mebibytes, {{128'000, 200}, {16'000, 600}, {8000, 1000}, {4000, 2000}, {0, 2500}});
  return {
      {kube::kCpu, kube::Quantity::Milli(Marginal(type.cpus * 1000, {{4000, 25}, {2000, 50}, {1000, 100}, {0, 600}}))},
      {kube::kMemory, kube::Quantity::Bytes(memory * kMi)}};
}

// Cluster Autoscaler's fit to measured nodes: page tables, the kernel, and the bounce buffer for 32-bit devices.
Bytes MemoryAfterKernel(Bytes memory, std::string_view distribution, std::string_view arch) {
  const bool cos = distribution.starts_with("cos");
  const bool ubuntu = distribution.starts_with("ubuntu");
  Bytes taken = (memory / 64) + (16 * kMi) + (memory > 3 * kGi ? 64 * kMi : 0) + (memory <= 8 * kGi ? 8 * kMi : 0);
  if (cos || ubuntu) taken += std::min(Part(memory, 0.00175), 248 * kMi) + (ubuntu ? 4 * kMi : 0);
  if (cos && arch == "arm64") taken = Part(taken, 0.9971);
  return std::max<Bytes>(memory - taken, 0) / 1024 * 1024;
}

// Likewise, for the image's other partitions and the file system's own tables.
Bytes DiskAfterImage(Bytes disk, std::string_view distribution) {
  const Bytes taken = distribution.starts_with("ubuntu") ? Part(disk, 0.03083) + Part(kGi, 0.171)
                                                         : Part(disk, 0.015635) + Part(kGi, 4.148);
  return std::max<Bytes>(disk - taken, 0) / kMi * kMi;
}

}  // namespace estimator
