#include "fleet/fleet.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <numeric>
#include <tuple>
#include <utility>

#include "base/parallel.h"
#include "base/text.h"

namespace fleet {
namespace {

// A model needs a machine and a kubelet. These pin nothing, so the scheduler's filters alone decide.
snapshot::Snapshot WithoutManagers(snapshot::Snapshot snapshot) {
  static const auto any_machine = [] {
    const topology::CpuSet cpus{topology::CpuId{0}};
    topology::Machine machine;
    machine.sockets.push_back({.cpus = cpus});
    machine.cores.push_back(cpus);
    machine.numa_nodes.push_back({.cpus = cpus});
    return std::make_shared<const topology::Machine>(std::move(machine));
  }();
  snapshot.machine = any_machine;
  snapshot.kubelet = std::make_shared<const kube::KubeletState>();
  snapshot.kubelet_config.emplace().confirmed = true;
  snapshot.holders_may_lag = false;
  return snapshot;
}

std::shared_ptr<const estimator::NodeModel> SharingLayout(snapshot::Snapshot snapshot, LayoutPool& layouts) {
  LayoutPool::Shared shared = layouts.Share(snapshot.machine);
  snapshot.machine = std::move(shared.machine);
  return estimator::MakeModel(std::move(snapshot), std::move(shared.layout));
}

}  // namespace

bool Selection::Includes(const Member& member) const {
  if (node_name.empty() ? member.role == Role::kBystander : member.name != node_name) return false;
  return !member.model || kube::Matches(labels, member.model->node().labels);
}

void Selection::FailAsEmpty(const Problem& bad_file) const {
  if (node_name.empty() && labels.empty()) FailUnavailable("there is no node");
  const std::string cause =
      fmt::format("no node {}{}{}", node_name.empty() ? "" : fmt::format("is named \"{}\"", Excerpt(node_name, 253)),
                  node_name.empty() || labels.empty() ? "" : " and ",
                  labels.empty() ? "" : "has the labels " + kube::ToString(labels));
  Fail(bad_file.empty() ? Problem{cause} : bad_file.Within(cause + ", unless it is in what could not be read"));
}

Member MemberOf(NodeRecord record, LayoutPool& layouts) {
  Member member{.name = std::move(record.name),
                .origin = std::move(record.origin),
                .role = record.role,
                .unknown = std::move(record.unknown)};
  if (!record.snapshot) return member;
  if (member.known() && record.snapshot->machine->numa_nodes.size() > estimator::kMaxNumaNodes)
    member.unknown = {fmt::format("it has more than the limit of {} NUMA nodes", estimator::kMaxNumaNodes)};
  if (!member.known() && !record.snapshot->node) return member;
  try {
    member.model = SharingLayout(
        member.known() ? std::move(*record.snapshot) : WithoutManagers(std::move(*record.snapshot)), layouts);
  } catch (const std::runtime_error& error) {
    member.unknown = ProblemOf(error);
  }
  return member;
}

void Fleet::Amend(const std::function<void(snapshot::Snapshot&)>& change) {
  for (Loader& loader : loaders_) {
    loader = [load = std::move(loader), change] {
      NodeRecord record = load();
      if (record.snapshot) change(*record.snapshot);
      return record;
    };
  }
}

Member Fleet::Load(size_t position) const { return MemberOf(Record(position), *layouts_); }

Fleet::Roll Fleet::ForEach(const std::function<void(size_t position, const Member&)>& visit,
                           const Progress& progress) const {
  struct Seen {
    std::string name;
    std::string origin;
    WallTime taken;
    Role role = Role::kNode;
  };
  std::vector<Seen> seen(size());
  std::atomic<size_t> done = 0;
  ForEachInParallel(size(), [&](size_t position) {
    const Member member = Load(position);
    seen[position] = {member.name, member.origin, member.model ? member.model->snapshot.taken : WallTime(),
                      member.role};
    visit(position, member);
    if (progress) progress(++done, size());
  });

  std::vector<size_t> order(size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](size_t a, size_t b) {
    return std::tie(seen[a].name, seen[a].role, seen[b].taken) < std::tie(seen[b].name, seen[b].role, seen[a].taken);
  });
  Roll roll;
  for (const size_t position : order) {
    const Seen& one = seen[position];
    if (roll.positions.empty() || seen[roll.positions.back()].name != one.name) {
      roll.positions.push_back(position);
    } else if (one.role != Role::kBystander) {
      roll.notes.push_back(fmt::format("the snapshot of {} in {} is left out, since the one in {} is at least as new",
                                       one.name, one.origin, seen[roll.positions.back()].origin));
    }
  }
  const auto is_bad_file = [](const Seen& one) { return one.role == Role::kBadFile; };
  if (const auto bad = std::ranges::find_if(seen, is_bad_file); bad != seen.end()) {
    roll.bad_file = Record(static_cast<size_t>(bad - seen.begin())).unknown.Within(bad->name);
    if (std::ranges::all_of(seen, is_bad_file)) Fail(roll.bad_file.Within("no node could be read"));
  }
  return roll;
}

}  // namespace fleet
