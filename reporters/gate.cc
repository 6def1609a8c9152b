#include "reporters/gate.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "cnr/merge.h"

namespace reporters {
namespace {

// With no built-in zones to go by, outside ones are taken as they are, and completed.
void CheckPlaces(cnr::Zones& zones, const cnr::Zones* built_in, bool any_built_in) {
  for (auto& [id, zone] : zones) {
    const bool known = built_in != nullptr && built_in->contains(id);
    if (any_built_in && !known && (id.type == cnr::kSocketZone || id.type == cnr::kNumaZone))
      Fail({.cause = fmt::format("the machine has no {} zone \"{}\" in that place", id.type, Excerpt(id.name)),
            .fix = "see `cnr-agent report`"});
    if (!known && id.type == cnr::kNumaZone)
      cnr::AddTo(zone.resources, {.capacity = kube::ResourceList(), .allocatable = kube::ResourceList()});
    CheckPlaces(zone.children, known ? &built_in->at(id).children : nullptr, any_built_in);
  }
}

}  // namespace

std::vector<size_t> TooMuchTogether(std::span<const Contribution> contributions) {
  std::vector<size_t> outside;
  for (size_t i = 0; i < contributions.size(); ++i) {
    if (contributions[i].report && contributions[i].weight) outside.push_back(i);
  }
  std::ranges::stable_sort(outside, {}, [&](size_t i) { return contributions[i].weight->all; });
  std::vector<size_t> refused;
  Weight total;
  for (const size_t i : outside) {
    const Weight& weight = *contributions[i].weight;
    const Weight with{.all = total.all + weight.all, .annotations = total.annotations + weight.annotations};
    if (with.all > kMaxOutsideBytes || with.annotations > kMaxAnnotationBytes) {
      refused.push_back(i);
    } else {
      total = with;
    }
  }
  return refused;
}

cnr::Report Aligned(cnr::Report report, const cnr::Zones& built_in) {
  for (const auto& [socket_id, socket] : built_in) {
    for (const auto& [id, zone] : socket.children) {
      if (id.type != cnr::kNumaZone) continue;
      if (const auto loose = report.zones.extract(id)) cnr::Merge(report.zones[socket_id].children[id], loose.mapped());
    }
  }
  CheckPlaces(report.zones, &built_in, !built_in.empty());
  return report;
}

}  // namespace reporters
