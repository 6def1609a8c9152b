// The files named here are in cluster-autoscaler/cloudprovider/gce of kubernetes/autoscaler.
#include "estimator/templates/gce/gce_sizes.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <span>

#include "base/error.h"
#include "base/format/yaml.h"
#include "base/text.h"

namespace estimator {
namespace {

using topology::Bytes;

constexpr Bytes kMi = 1 << 20;
constexpr Bytes kGi = 1 << 30;
constexpr Bytes kLargestDiskInGi = 1 << 20;

struct Bracket {
  int64_t from;
  int64_t basis_points;
};

// Of the CPUs, in millicores.
constexpr std::array kCpuBrackets = {
    Bracket{.from = 4000, .basis_points = 25}, Bracket{.from = 2000, .basis_points = 50},
    Bracket{.from = 1000, .basis_points = 100}, Bracket{.from = 0, .basis_points = 600}};
// Of the memory, in MiB. The steps are thousands of MiB, and not GiB: that is what GKE's own templates show.
constexpr std::array kMemoryBrackets = {
    Bracket{.from = 128'000, .basis_points = 200}, Bracket{.from = 16'000, .basis_points = 600},
    Bracket{.from = 8000, .basis_points = 1000}, Bracket{.from = 4000, .basis_points = 2000},
    Bracket{.from = 0, .basis_points = 2500}};

// Each rate applies to the part of the amount that lies in its bracket.
int64_t Marginal(int64_t amount, std::span<const Bracket> highest_first) {
  int64_t sum = 0;
  for (const Bracket& bracket : highest_first) {
    sum += std::max<int64_t>(amount - bracket.from, 0) * bracket.basis_points;
    amount = std::min(amount, bracket.from);
  }
  return sum / 10'000;
}

Bytes Part(Bytes whole, double fraction) { return static_cast<Bytes>(static_cast<double>(whole) * fraction); }

MachineType ReadMachineType(JsonView json) {
  MachineType type{.cpus = json["guestCpus"].Required().Between(1, 8192),
                   .memory = json["memoryMb"].Required().Between(1, INT32_MAX) * kMi};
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
    return MachineType{.cpus = ParseInteger<int16_t>(cells[2]).value_or(0),
                       .memory = std::min<int64_t>(gigabytes.MilliValue(), INT32_MAX) * 1024 / 1000 * kMi};
  }
  return std::nullopt;
}

std::optional<MachineType> FindInDocuments(std::string_view text, std::string_view name) {
  for (const Json& document : ParseDocuments(text)) {
    const JsonView root = document.View();
    const std::vector<JsonView> types = root.IsArray() ? root.Items() : std::vector{root};
    for (const JsonView json : types) {
      if (json["name"].String() == name) return ReadMachineType(json);
    }
  }
  return std::nullopt;
}

}  // namespace

// Mirrors NewCustomMachineType in machine_types.go.
std::optional<MachineType> CustomMachineType(std::string_view name) {
  std::vector<std::string_view> parts = Split(name, '-');
  const auto custom = std::ranges::find(parts, "custom");
  if (custom == parts.end()) return std::nullopt;
  parts.erase(parts.begin(), custom + 1);
  if (parts.size() == 3 && parts.back() == "ext") parts.pop_back();
  if (parts.size() == 2) {
    const bool shared_core = parts[0] == "micro" || parts[0] == "small" || parts[0] == "medium";
    MachineType type{.cpus = shared_core ? 2 : ParseInteger<int16_t>(parts[0]).value_or(0),
                     .memory = ParseInteger<int32_t>(parts[1]).value_or(0) * kMi};
    if (type.cpus > 0 && type.memory > 0) return type;
  }
  Fail("\"{}\" is not a custom machine type: write [FAMILY-]custom-CPUS-MEGABYTES", Excerpt(name));
}

std::optional<MachineType> CommonMachineType(std::string_view name) {
  static const std::map<std::string_view, Bytes> shared_cores = {
      {"e2-micro", kGi}, {"e2-small", 2 * kGi}, {"e2-medium", 4 * kGi}};
  if (shared_cores.contains(name)) return MachineType{.cpus = 2, .memory = shared_cores.at(name)};
  // In hundredths of a GiB for each CPU.
  static const std::map<std::string_view, int64_t> rates = {
      {"n1-standard", 375}, {"n1-highmem", 650},  {"n1-highcpu", 90},    {"n2-standard", 400},
      {"n2-highmem", 800},  {"n2-highcpu", 100},  {"n2d-standard", 400}, {"n2d-highmem", 800},
      {"n2d-highcpu", 100}, {"e2-standard", 400}, {"e2-highmem", 800},   {"e2-highcpu", 100}};
  const size_t dash = name.rfind('-');
  const auto rate = rates.find(name.substr(0, dash));
  const int64_t cpus = ParseInteger<int16_t>(name.substr(dash + 1)).value_or(0);
  if (name == "n2-highmem-128") return MachineType{.cpus = cpus, .memory = 864 * kGi};  // It breaks the rule.
  const bool is_large = name == "n2-standard-128" ||
                        ((cpus == 128 || cpus == 224) && name.starts_with("n2d-") && !name.starts_with("n2d-highmem"));
  const auto sizes = {1, 2, 4, 8, 16, 32, 48, 64, 80, 96};
  if ((cpus == 1 && name != "n1-standard-1") || (cpus > 32 && name.starts_with("e2-"))) return std::nullopt;
  if (rate == rates.end() || (!is_large && std::ranges::count(sizes, cpus) == 0)) return std::nullopt;
  return MachineType{.cpus = cpus, .memory = cpus * rate->second * 1024 / 100 * kMi};
}

MachineType FindMachineType(std::string_view text, std::string_view name) {
  const bool table = text.substr(0, text.find('\n')).find("MEMORY_GB") != std::string_view::npos;
  if (auto type = table ? FindInTable(text, name) : FindInDocuments(text, name)) return *type;
  Fail("it lists no machine type named \"{}\"", Excerpt(name));
}

// Mirrors memoryReservedMB and cpuReservedMillicores, which templates.go had until the formula left that repository.
kube::ResourceList ReservedByBrackets(const MachineType& type) {
  const int64_t mebibytes = type.memory / kMi;
  const int64_t reserved_mebibytes = mebibytes <= 1000 ? 255 : Marginal(mebibytes, kMemoryBrackets);
  kube::ResourceList reserved;
  reserved[kube::kCpu] = kube::Quantity::Milli(Marginal(type.cpus * 1000, kCpuBrackets));
  reserved[kube::kMemory] = kube::Quantity::Bytes(reserved_mebibytes * kMi);
  return reserved;
}

bool HasSharedCores(std::string_view name) {
  const std::vector<std::string_view> parts = Split(name, '-');
  const auto is_size = [](std::string_view part) { return part == "micro" || part == "small" || part == "medium"; };
  return name.starts_with("e2-") && std::ranges::any_of(parts, is_size);
}

Bytes ReservedOfDisk(Bytes disk) { return std::min({disk / 2, (6 * kGi) + (disk * 35 / 100), 100 * kGi}) / kMi * kMi; }

// Mirrors CalculateKernelReserved in reserved.go, which is a fit to measured nodes.
Bytes MemoryAfterKernel(Bytes memory, std::string_view distribution, std::string_view arch) {
  const bool cos = distribution.starts_with("cos");
  const bool ubuntu = distribution.starts_with("ubuntu");
  Bytes taken = (memory / 64) + (16 * kMi);  // Page tables, and the kernel itself.
  if (memory > 3 * kGi) taken += 64 * kMi;   // The bounce buffer for 32-bit devices.
  // The rest are corrections with no known cause.
  if (memory <= 8 * kGi) taken += 8 * kMi;
  if (cos || ubuntu) taken += std::min(Part(memory, 0.00175), 248 * kMi);
  if (ubuntu) taken += 4 * kMi;
  if (cos && arch == "arm64") taken = Part(taken, 0.9971);
  return std::max<Bytes>(memory - taken, 0) / 1024 * 1024;
}

Bytes DiskAsSold(Bytes file_system, std::string_view distribution) {
  const auto sizes = std::views::iota(Bytes{1}, kLargestDiskInGi);
  const auto is_too_small = [&](Bytes size) {
    return DiskAfterImage(size * kGi, distribution) + (kGi / 2) < file_system;
  };
  return *std::ranges::partition_point(sizes, is_too_small) * kGi;
}

// The image's other partitions and the file system's own tables. Mirrors CalculateOSReservedEphemeralStorage in
// reserved.go, without its margin against over-provisioning.
Bytes DiskAfterImage(Bytes disk, std::string_view distribution) {
  const Bytes taken = distribution.starts_with("ubuntu") ? Part(disk, 0.03083) + Part(kGi, 0.171)
                                                         : Part(disk, 0.015635) + Part(kGi, 4.148);
  return std::max<Bytes>(disk - taken, 0) / kMi * kMi;
}

}  // namespace estimator
