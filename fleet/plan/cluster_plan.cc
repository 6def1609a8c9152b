#include "fleet/plan/cluster_plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "estimator/manifests/running.h"
#include "estimator/templates/origins.h"
#include "fleet/fit/outline.h"
#include "fleet/plan/own_kinds.h"

namespace fleet {
namespace {

using estimator::ExistingNode;
using estimator::OwnPods;

struct LoadedNode {
  std::string name;
  ExistingNode node;  // Its model is null if even its Node is unknown.
  std::vector<OwnPods::Found> running;
};

// Those of the input's required terms and spread rules.
kube::PodSelectors SelectorsOf(const estimator::Input& input) {
  kube::PodSelectors selectors;
  for (const estimator::Workload& workload : input.workloads) {
    const kube::Pod& pod = *workload.pod;
    for (const auto* terms : {&pod.anti_affinity, &pod.constraints->affinity}) {
      for (const kube::PodTerm& term : *terms) {
        if (term.pods) selectors.Add(0, *term.pods, {});
      }
    }
    for (const kube::SpreadRule& rule : pod.constraints->spread) {
      if (rule.pods) selectors.Add(0, *rule.pods, {});
    }
  }
  return selectors;
}

class ClusterPlanner {
 public:
  ClusterPlanner(const Fleet& fleet, estimator::Input input, ClusterPlanOptions options)
      : fleet_(fleet), options_(std::move(options)) {
    question_ = {.input = std::move(input), .namespaces = fleet.namespaces(), .spare = options_.spare};
  }

  estimator::Plan Run(const Progress& progress) && {
    LoadNodes(progress);
    question_.templates = options_.templates.empty() ? OwnKinds() : std::move(options_.templates);
    estimator::Plan plan = MakePlan(question_, progress);
    std::ranges::move(notes_, std::back_inserter(plan.notes));
    if (plan.spare && without_pods_ > 0) {
      plan.spare->is_exhaustive = false;
      plan.caveats.push_back(
          {estimator::CaveatCode::kNodeUnknown,
           fmt::format("the pods of {} of the nodes are unknown, and their loss may need more", without_pods_)});
    }
    if (unknown_.empty()) return plan;
    const size_t shown = std::min<size_t>(unknown_.size(), 3);
    plan.caveats.push_back(
        {estimator::CaveatCode::kNodeUnknown,
         fmt::format("{} of the nodes are unknown and count as full, so fewer new ones may do: {}{}", unknown_.size(),
                     fmt::join(std::span(unknown_).first(shown), ", "), shown < unknown_.size() ? " and others" : "")});
    return plan;
  }

 private:
  void LoadNodes(const Progress& progress) {
    const OwnPods own_pods(question_.input.workloads, OwnPods::Of::kAnyWorkload);
    const kube::PodSelectors selectors = SelectorsOf(question_.input);
    const bool pods_move = options_.spare > 0 || !options_.drain.empty();
    const auto matters = [&](const kube::Pod& pod) {
      return pods_move || !pod.anti_affinity.empty() || !pod.host_ports.empty() || !selectors.MaySelect(pod).empty();
    };
    std::vector<LoadedNode> loaded(fleet_.size());
    const auto visit = [&](size_t position, const Member& member) {
      LoadedNode& one = loaded[position];
      one.name = member.name;
      one.node = {.is_selected = options_.selection.Includes(member), .is_known = member.known()};
      if (!member.model) return;
      one.node.model = WithoutResidents(*member.model, matters);
      one.running = own_pods.Among(member.model->snapshot.pods);
    };
    Fleet::Roll roll = fleet_.ForEach(visit, progress);
    notes_ = std::move(roll.notes);

    std::vector<OwnPods::Found> running;
    for (const size_t position : roll.positions) {
      running.insert(running.end(), loaded[position].running.begin(), loaded[position].running.end());
      Add(position, std::move(loaded[position]));
    }
    if (unknown_.empty() && std::ranges::none_of(question_.nodes, &ExistingNode::is_selected))
      options_.selection.FailAsEmpty(roll.bad_file);
    if (question_.nodes.empty()) FailUnavailable("nothing is known of any node");
    RequireTheDrained(roll.bad_file);
    for (estimator::Workload& workload : question_.input.workloads) {
      if (workload.own_pods.empty() && workload.kind != "Pod")
        workload.warnings.emplace_back("its own running pods cannot be told from others, so it is counted in full");
    }
    Deduct(running, estimator::FoundOn::kAllNodes, question_.input.workloads);
  }

  void Add(size_t position, LoadedNode one) {
    one.node.is_drained = std::ranges::count(options_.drain, one.name) > 0;
    if (one.node.is_selected && !one.node.is_known && !one.node.is_drained) unknown_.push_back(one.name);
    if (!one.node.model) {
      ++without_pods_;
      return;
    }
    for (const OwnPods::Found& found : one.running) one.node.runs.push_back(found.workload);
    question_.nodes.push_back(std::move(one.node));
    positions_.push_back(position);
  }

  void RequireTheDrained(const Problem& bad_file) const {
    for (const std::string& name : options_.drain) {
      const auto has_that_name = [&](const ExistingNode& node) { return node.model->name() == name; };
      if (std::ranges::none_of(question_.nodes, has_that_name))
        WithContext("--drain", [&] { Selection{.node_name = name}.FailAsEmpty(bad_file); });
    }
  }

  std::vector<estimator::NodeTemplate> OwnKinds() const {
    std::vector<estimator::NodeTemplate> kinds;
    for (const size_t first : FirstOfEachKind(question_.nodes, question_.input)) {
      const Member member = fleet_.Load(positions_[first]);
      if (!member.known()) continue;  // Its file has changed since.
      estimator::NodeTemplate& kind = kinds.emplace_back(estimator::TemplateOf(member.model->snapshot));
      kind.spec.name = "like-" + member.name;
    }
    return kinds;
  }

  const Fleet& fleet_;
  ClusterPlanOptions options_;
  estimator::PlanQuestion question_;
  std::vector<size_t> positions_;  // In the fleet, of each of the question's nodes.
  std::vector<std::string> unknown_;
  size_t without_pods_ = 0;
  std::vector<std::string> notes_;
};

}  // namespace

estimator::Plan PlanOnCluster(const Fleet& fleet, estimator::Input input, ClusterPlanOptions options,
                              const Progress& progress) {
  return ClusterPlanner(fleet, std::move(input), std::move(options)).Run(progress);
}

}  // namespace fleet
