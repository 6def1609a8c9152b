// A request's width is the fewest NUMA nodes that could hold it if they were empty. The policy `restricted` admits a
// container only on just that many, so its CPUs, its memory and each of its kinds of device must have the same width.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "estimator/admission/managers.h"
#include "estimator/admission/request.h"

namespace estimator {

struct RequestWidth {
  std::string resource;
  int64_t amount = 0;
  int width = 0;
};

// Of each resource that the topology manager aligns. Memory and hugepages are placed together, so they share the
// greatest of their widths.
std::vector<RequestWidth> WidthsOf(const Managers& managers, const ContainerRequest& request);

// Of one resource alone. It is one more than the number of NUMA nodes if they all together could not hold it.
int WidthOf(const Managers& managers, const std::string& resource, int64_t amount);

// The most of the resource that so many empty NUMA nodes can hold.
int64_t MostOn(const Managers& managers, const std::string& resource, int numa_nodes);

// Whether the policy refuses these widths even on an empty machine that has enough of everything.
bool WidthsDisagree(const Managers& managers, const std::vector<RequestWidth>& widths);

// "nvidia.com/gpu needs 2, but cpu and memory need 1", the widest first.
std::string WidthsText(const std::vector<RequestWidth>& widths);

// Gives memory and each size of hugepages the greatest of their widths.
void ShareMemoryWidth(std::vector<RequestWidth>& widths);

}  // namespace estimator
