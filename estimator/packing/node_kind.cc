#include "estimator/packing/node_kind.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "estimator/fit/fit.h"
#include "estimator/fit/unchecked.h"
#include "estimator/packing/packer.h"

namespace estimator {
namespace {

// A DaemonSet's exported pod stands for the DaemonSet.
std::string NameOnNodes(const Workload& daemon_set) {
  return daemon_set.pod->name_space + "/" +
         (daemon_set.kind == "Pod" ? DaemonSetName(*daemon_set.pod) : daemon_set.pod->name);
}

// The input's version of a DaemonSet replaces the template's. No pod can name a node that does not exist yet, and no
// node's name has a capital letter.
std::shared_ptr<const NodeModel> AnyNewNode(NodeTemplate node, const std::vector<Workload>& daemon_sets) {
  std::set<std::string> replaced;
  for (const Workload& workload : daemon_sets) replaced.insert(NameOnNodes(workload));
  std::erase_if(node.pods, [&](const auto& pod) { return replaced.contains(pod->FullName()); });
  node.spec.name += "-N";
  node.spec.labels[kube::kHostnameLabel] = node.spec.name;
  return MakeModel(Imagine(std::move(node)));
}

void PlaceDaemonSet(Item item, NodeKind& kind) {
  const NodeModel& model = *kind.model;
  if (item.workload.kind == "Pod") {
    item.workload.warnings.emplace_back(
        "it is counted on every node, though its DaemonSet may select only some; give the DaemonSet in its place");
  }
  const Demand demand = DemandOf(model, item.pod());
  Effort effort(kEffortForOnePod);
  if (Placer(model, kind.empty, demand).Place(effort)) {
    kind.daemon_sets.push_back(std::move(item));
  } else {
    kind.unplaced.push_back(WhyUnplaced(kind, item.workload, 1));
  }
  if (effort.exhausted()) AddCaveat(SearchCutShort(), kind.caveats);
}

// Empty if the pod has no rules that the packing alone could have found unmet.
std::string_view ReasonOfRules(const kube::Pod& pod) {
  if (!pod.constraints->affinity.empty())
    return "node(s) didn't match pod affinity rules: no node of the plan has both room and a pod that it must be near";
  if (!pod.constraints->spread.empty())
    return "node(s) didn't match pod topology spread constraints: too few domains can take its pods";
  return "node(s) didn't match pod anti-affinity rules: each domain has a pod that it must be apart from";
}

bool DependsOnNamespaces(const kube::PodTerm& term) {
  return term.namespace_selector && !term.namespace_selector->empty();
}

}  // namespace

std::optional<double> NodeKind::Cost() const {
  if (!price) return std::nullopt;
  // Rounded to millionths, so that three nodes at 0.1 cost 0.3.
  return std::round(*price * static_cast<double>(nodes) * 1e6) / 1e6;
}

NodeKind KindOf(NodeTemplate node, const Input& input) {
  std::vector<Workload> daemon_sets;
  for (const Workload& workload : input.workloads) {
    if (workload.pod->of_daemon_set && !workload.pod->finished) daemon_sets.push_back(workload);
  }
  NodeKind kind{.name = node.spec.name, .read_at = node.read_at, .price = node.price};
  kind.model = AnyNewNode(std::move(node), daemon_sets);
  const NodeModel& model = *kind.model;
  kind.empty = model.state;
  kind.caveats = model.caveats;

  for (Workload& workload : daemon_sets) workload = OnNode(model, std::move(workload));
  std::vector<Item> items = ItemsOf(std::move(daemon_sets));
  std::ranges::stable_sort(items, std::greater(),
                           [&](const Item& item) { return ShareOf(model, DemandOf(model, item.pod())).sum; });
  std::set<std::string> seen;
  for (Item& item : items) {
    const Workload& workload = item.workload;
    if (const std::optional<Obstacle> unselected = WhyNoDaemonPod(model, item.pod())) {
      kind.passed_over.push_back(
          {workload.kind, workload.pod->name, "it does not run on such nodes: " + ToString(*unselected)});
    } else if (!seen.insert(NameOnNodes(workload)).second) {
      kind.passed_over.push_back(
          {workload.kind, workload.pod->name, "counted with DaemonSet " + NameOnNodes(workload)});
    } else {
      PlaceDaemonSet(std::move(item), kind);
    }
  }
  for (Item& item : kind.daemon_sets) NoteUndecided(model, kind.empty, nullptr, item.workload);
  return kind;
}

void NoteNodes(const Board& board, size_t site, NodeKind& kind) {
  const std::vector<const Fitting*> fillers = Fillers(*kind.model, LoadsOn(board, site));
  for (const NodeGroup& group : board.groups()) {
    if (group.site != site || group.count == 0) continue;
    if (group.pods.empty() && !kind.plan.empty() && kind.plan.back().pods.empty()) {
      kind.plan.back().count += group.count;
      kind.nodes += group.count;
      continue;
    }
    kind.plan.push_back({.first = kind.nodes + 1,
                         .count = group.count,
                         .pods = group.pods,
                         .usage = UsageOf(*kind.model, group.state, fillers)});
    kind.nodes += group.count;
  }
}

Unplaced WhyUnplaced(const NodeKind& kind, const Workload& workload, int64_t count) {
  const NodeModel& model = *kind.model;
  const Fitting fitting = FittingOf(model, workload.pod);
  Effort effort(kEffortForOnePod);
  const Verdict verdict = Judge(model, kind.empty, fitting.demand, effort);
  Unplaced unplaced{workload, count, Summary(verdict), verdict.rejection ? verdict.rejection->reason : ""};
  if (verdict.conclusion() == Conclusion::kUnknown) unplaced.conclusion = Conclusion::kUnknown;
  const bool lacks_company = !verdict.obstacles.empty() &&
                             verdict.obstacles.front().filter == Filter::kInterPodAffinity &&
                             !workload.pod->constraints->affinity.empty();
  if (verdict.fits() || lacks_company) unplaced.reason = ReasonOfRules(*workload.pod);
  if (!verdict.obstacles.empty() || !verdict.rejection) return unplaced;
  const std::vector<NumaRow> table = NumaTable(model.managers, kind.empty, fitting.demand, verdict);
  if (const std::vector<RequestWidth> widths = WidthsOf(model.managers, table);
      WidthsDisagree(model.managers, widths)) {
    unplaced.reason += "; its resources disagree on how many NUMA nodes they need: " + WidthsText(widths);
    return unplaced;
  }
  for (const NumaRow& row : table) {
    const auto text = [&](int64_t amount) { return AmountText(row.resource, amount); };
    if (const int64_t most = std::ranges::max(row.free); most < row.wanted)
      unplaced.reason += fmt::format("; it wants {} {}, and no NUMA node has more than {}", row.resource,
                                     text(row.wanted), text(most));
  }
  return unplaced;
}

void NoteUndecided(const NodeModel& model, const NodeState& state, const NamespaceLabels* namespaces,
                   Workload& workload) {
  const kube::Pod& pod = *workload.pod;
  std::vector<NotEvaluated>& list = workload.not_evaluated;
  std::erase(list, NotEvaluated{.what = Unchecked::kSpreadConstraints});
  const auto is_open = [&](const std::vector<kube::PodTerm>& terms) {
    return namespaces == nullptr && std::ranges::any_of(terms, DependsOnNamespaces);
  };
  if (is_open(pod.constraints->affinity)) list.push_back({.what = Unchecked::kPodAffinity});
  if (is_open(pod.anti_affinity)) list.push_back({.what = Unchecked::kPodAntiAffinity});
  for (NotEvaluated& one : UncheckedOnNode(model, state, DemandOf(model, pod))) {
    const bool is_settled = one.what == Unchecked::kPodAffinity || one.what == Unchecked::kPodAntiAffinity ||
                            (one.what == Unchecked::kOthersAntiAffinity && namespaces != nullptr);
    if (!is_settled && std::ranges::count(list, one) == 0) list.push_back(std::move(one));
  }
}

std::vector<Placement> Merged(const std::vector<Placement>& pods) {
  std::vector<Placement> merged;
  for (const Placement& some : pods) {
    if (some.step == 0) continue;
    if (merged.empty() || merged.back().item != some.item) {
      merged.push_back(some);
    } else {
      merged.back().count += some.count;
    }
  }
  return merged;
}

}  // namespace estimator
