// How large GCE's machines are, and how much of them pods never get.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "kube/objects/resources.h"

namespace estimator {

using Accelerators = std::map<std::string, int64_t>;  // By type, such as "nvidia-l4".

struct MachineType {
  int64_t cpus = 0;
  topology::Bytes memory = 0;  // As sold. The kernel has less.
  Accelerators accelerators;
};

// "custom-4-8192", "n2-custom-4-8192-ext", "e2-custom-small-2048". Nothing for a type that is not custom.
std::optional<MachineType> CustomMachineType(std::string_view name);
// The standard, highmem and highcpu types of N1, N2, N2D and E2, whose memory is a fixed amount for each CPU.
std::optional<MachineType> CommonMachineType(std::string_view name);
// From what `gcloud compute machine-types describe` or `list` prints, as YAML, JSON or a table. Fails if it is missing.
MachineType FindMachineType(std::string_view text, std::string_view name);

// GKE's kubeReserved for a machine of that size as sold.
kube::ResourceList ReservedByBrackets(const MachineType& type);

// Such an E2 type shows two CPUs, of which GKE reserves more than one.
bool HasSharedCores(std::string_view name);
// GKE's kubeReserved for a boot disk of that size as sold.
topology::Bytes ReservedOfDisk(topology::Bytes disk);

// `distribution` is such as "cos" or "ubuntu_containerd".
topology::Bytes MemoryAfterKernel(topology::Bytes memory, std::string_view distribution, std::string_view arch);
topology::Bytes DiskAfterImage(topology::Bytes disk, std::string_view distribution);
// The inverse, to the nearest GiB.
topology::Bytes DiskAsSold(topology::Bytes file_system, std::string_view distribution);

}  // namespace estimator
