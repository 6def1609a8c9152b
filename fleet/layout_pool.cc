#include "fleet/layout_pool.h"

#include <algorithm>
#include <utility>

namespace fleet {
namespace {

// More makes of machine than a cluster has.
constexpr size_t kMostLayouts = 256;

bool HaveSameCpus(const topology::Machine& a, const topology::Machine& b) {
  constexpr auto kCpus = &topology::NumaNode::cpus;
  return a.sockets == b.sockets && std::ranges::equal(a.numa_nodes, b.numa_nodes, {}, kCpus, kCpus) &&
         a.l3_groups == b.l3_groups && a.cores == b.cores;
}

}  // namespace

LayoutPool::Shared LayoutPool::Share(std::shared_ptr<const topology::Machine> machine) {
  const std::scoped_lock lock(mutex_);
  for (Shared& known : recent_) {
    if (known.machine != machine && !HaveSameCpus(*known.machine, *machine)) continue;
    if (known.machine != machine && *known.machine != *machine) known.machine = std::move(machine);
    return known;
  }
  if (recent_.size() == kMostLayouts) recent_.pop_back();
  auto layout = std::make_shared<const estimator::CpuLayout>(*machine);
  return recent_.emplace_front(Shared{.machine = std::move(machine), .layout = std::move(layout)});
}

}  // namespace fleet
