#include "estimator/planning/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "estimator/fit/fit.h"
#include "estimator/packing/preferences.h"
#include "estimator/planning/moving.h"
#include "estimator/planning/outcome.h"

namespace estimator {
namespace {

// Makes the sites and the items of one question, packs them, and has the outcome written into the plan.
class Planner {
 public:
  Planner(const PlanQuestion& question, std::span<const NodeTemplate> templates, const Progress& progress)
      : question_(question), progress_(progress), plan_{.passed_over = question.input.passed_over} {
    for (const ExistingNode& node : question.nodes) AddExisting(node);
    for (const NodeTemplate& node : templates) AddKind(node);
  }

  Plan Run() && {
    AddItemsOfInput();
    plan_.items = InOrder(std::move(plan_.items));
    const Ground ground(std::move(sites_), plan_.items, question_.namespaces);
    Packing packing = PackAll(ground);
    NoteOutcome(packing.board, plan_);
    if (question_.spare > 0)
      NoteSpare(question_.spare, AddSpareNodes(packing, question_.spare, may_be_lost_, progress_), packing.board,
                plan_);
    NoteNewNodes(packing.board, plan_);
    AddCaveats(packing.findings, plan_.caveats);
    for (const auto& [title, pods] : new_daemon_pods_)
      plan_.notes.push_back(fmt::format("{} gets a pod on {} of the nodes that exist", title, pods));
    SortByName(plan_.passed_over);
    return std::move(plan_);
  }

  bool HasRulesOverZones() const {
    std::set<std::string> keys;
    for (const Workload& workload : question_.input.workloads) AddTopologyKeysOf(*workload.pod, keys);
    keys.erase(kube::kHostnameLabel);
    return std::ranges::any_of(keys, [&](const std::string& key) { return DomainsAreKnown(key); });
  }

 private:
  bool HeedsPreferences() const { return question_.nodes.empty() && question_.spare == 0; }

  void AddExisting(const ExistingNode& node) {
    const size_t site = sites_.size();
    const std::shared_ptr<const NodeModel> model = node.is_drained ? Drained(*node.model) : node.model;
    sites_.push_back(
        {.model = model, .state = model->state, .takes_pods = node.is_selected && node.is_known && !node.is_drained});
    may_be_lost_.push_back(node.is_selected && !node.is_drained);
    if (node.is_selected) ++plan_.existing_nodes;
    if (node.is_drained) plan_.drained.push_back(model->name());
    if (sites_.back().takes_pods) PlaceDaemonSets(node, sites_.back());
    labels_are_facts_ = labels_are_facts_ || model->cluster_known();
    if (!node.is_drained && (question_.spare == 0 || !node.is_selected)) return;
    for (const kube::Pod* pod : node.model->state.pods) {
      if (!WouldMove(*pod)) continue;
      Item& item = plan_.items.emplace_back(Item{.workload = Successor(*pod, *node.model), .home = site});
      item.workload.wanted = node.is_drained ? 1 : 0;
      if (!pod->constraints_for_moving) AddCaveat(RulesOfRunningPodsUnknown(), plan_.caveats);
    }
  }

  static Caveat RulesOfRunningPodsUnknown() {
    return {
        CaveatCode::kPodTermsUnread,
        "a snapshot lacks the node selectors, affinity, spread and tolerations of running pods, so each is taken to "
        "go anywhere but to other taints than its node's; --cluster knows them"};
  }

  // Those of the input that the node does not run yet.
  void PlaceDaemonSets(const ExistingNode& node, Site& site) {
    if (!daemon_sets_) {
      daemon_sets_.emplace();
      for (size_t i = 0; i < question_.input.workloads.size(); ++i) {
        if (question_.input.workloads[i].kind == "DaemonSet") daemon_sets_->push_back(i);
      }
    }
    for (const size_t index : *daemon_sets_) {
      const Workload& workload = question_.input.workloads[index];
      if (std::ranges::count(node.runs, index) > 0 || WhyNoDaemonPod(*site.model, *workload.pod)) continue;
      const Fitting& fitting = daemon_pods_.emplace_back(FittingOf(*site.model, workload.pod));
      Effort effort(kEffortForOnePod);
      Verdict verdict = Judge(*site.model, site.state, fitting.demand, effort);
      if (verdict.fits()) {
        Commit(fitting.demand, verdict, site.state);
        ++new_daemon_pods_[workload.Title()];
        continue;
      }
      plan_.unplaced.push_back({workload, 1, fmt::format("on {}: {}", site.model->name(), Summary(verdict)),
                                verdict.rejection ? verdict.rejection->reason : "",
                                verdict.undecided ? Conclusion::kUnknown : Conclusion::kDoesNotFit});
    }
  }

  void AddKind(const NodeTemplate& node) {
    const NodeKind& kind = plan_.kinds.emplace_back(KindOf(node, question_.input));
    sites_.push_back(kind.AsSite());
    may_be_lost_.push_back(true);
    NoteLabels(*kind.model);
  }

  // Templates that all name one zone may well be meant for any.
  void NoteLabels(const NodeModel& model) {
    for (const auto& [key, value] : model.node().labels) {
      const auto first = first_values_.try_emplace(key, value).first;
      if (first->second != value) known_keys_.insert(key);
    }
  }

  bool DomainsAreKnown(const std::string& key) const {
    return labels_are_facts_ || key == kube::kHostnameLabel || known_keys_.contains(key);
  }

  void AddItemsOfInput() {
    for (Workload& workload : WorkloadsToPack(question_.input, plan_.passed_over)) {
      if (!HeedsPreferences()) DropPreferences(workload);
      if (question_.nodes.empty()) WarnOfMissingLabels(*plan_.kinds.front().model, workload);
      plan_.items.push_back({.workload = std::move(workload)});
    }
    for (const Workload& workload : question_.input.workloads) {
      if (workload.wanted == 0 && !workload.warnings.empty())
        plan_.passed_over.push_back(
            {workload.kind, workload.pod->name, fmt::to_string(fmt::join(workload.warnings, "; "))});
    }
    for (Item& item : plan_.items)
      DropRulesOfUnknownDomains([this](const std::string& key) { return DomainsAreKnown(key); }, item.workload);
  }

  static void DropPreferences(Workload& workload) {
    if (PreferencesOf(*workload.pod->constraints).empty()) return;
    auto constraints = std::make_shared<kube::Constraints>(*workload.pod->constraints);
    constraints->preferred_node_terms.clear();
    constraints->preferred_affinity.clear();
    constraints->preferred_anti_affinity.clear();
    auto pod = std::make_shared<kube::Pod>(*workload.pod);
    pod->constraints = std::move(constraints);
    workload.pod = std::move(pod);
    workload.not_evaluated.push_back({.what = Unchecked::kPreferencesInCluster});
  }

  Packing PackAll(const Ground& ground) {
    if (!HeedsPreferences())
      return Pack(ground, std::make_shared<const Rules>(ground, Preferences::kIgnored), Passes::kAll, progress_);
    PreferredPacking preferred = PackWithPreferences(ground, plan_.items, progress_);
    plan_.nodes_without_preferences = preferred.nodes_without_preferences;
    return std::move(preferred.packing);
  }

  const PlanQuestion& question_;
  const Progress& progress_;
  Plan plan_;
  std::vector<Site> sites_;
  std::vector<bool> may_be_lost_;  // By site.
  std::optional<std::vector<size_t>> daemon_sets_;
  std::deque<Fitting> daemon_pods_;  // The sites' states point to them.
  StringMap first_values_;           // By label key.
  std::set<std::string> known_keys_;
  bool labels_are_facts_ = false;                   // They are a cluster's, so one that a node lacks is really missing.
  std::map<std::string, int64_t> new_daemon_pods_;  // By DaemonSet, on the nodes that exist.
};

auto RankOf(const Plan& plan) {
  Bill bill;
  for (const NodeKind& kind : plan.kinds) bill.Add(kind.AsSite(), kind.nodes);
  return std::pair(PodsOf(plan.unplaced), bill);
}

}  // namespace

int64_t Plan::Nodes() const {
  int64_t nodes = 0;
  for (const NodeKind& kind : kinds) nodes += kind.nodes;
  return nodes;
}

std::optional<double> Plan::Cost() const {
  if (std::ranges::none_of(kinds, [](const NodeKind& kind) { return kind.price.has_value(); })) return std::nullopt;
  const Bill bill = RankOf(*this).second;
  return bill.unpriced > 0 ? std::nullopt : std::optional(bill.cost);
}

Plan MakePlan(const PlanQuestion& question, const Progress& progress) {
  Planner with_all(question, question.templates, progress);
  const bool one_kind_may_do = question.nodes.empty() && question.templates.size() > 1 && !with_all.HasRulesOverZones();
  Plan best = std::move(with_all).Run();
  if (!one_kind_may_do) return best;
  const Bound bound = best.bound;
  const int64_t placed = best.placed;
  for (const NodeTemplate& node : question.templates) {
    Plan single = Planner(question, {&node, 1}, progress).Run();
    if (RankOf(single) < RankOf(best)) best = std::move(single);
  }
  // A bound for one kind does not hold for a mix.
  if (best.placed == placed) best.bound = bound;
  return best;
}

void AddBudgets(const BudgetReader& read, Plan& plan) {
  EvictionAdvice advice;
  for (const Move& move : plan.moves) advice.victims.push_back({.pod = plan.items[move.item].workload.pod});
  AddBudgets(read, advice);
  for (size_t i = 0; i < plan.moves.size(); ++i) plan.moves[i].budgets = std::move(advice.victims[i].budgets);
  std::ranges::move(advice.notes, std::back_inserter(plan.notes));
}

}  // namespace estimator
