#include "fleet/fit/cluster_fit.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <utility>

#include "base/parallel.h"
#include "estimator/fit/readmission.h"
#include "estimator/manifests/running.h"
#include "fleet/fit/census.h"
#include "fleet/fit/cluster_eviction.h"
#include "fleet/fit/cluster_suggestion.h"

namespace fleet {
namespace {

using estimator::Answer;
using estimator::Elsewhere;
using estimator::Input;

// Each namespace is asked for once, also if that fails.
estimator::BudgetReader Remembering(estimator::BudgetReader read) {
  struct Outcome {
    std::vector<kube::Budget> budgets;
    Problem problem;
  };
  return [read = std::move(read),
          known = std::make_shared<std::map<std::string, Outcome>>()](const std::string& name_space) {
    const auto [entry, is_new] = known->try_emplace(name_space);
    try {
      if (is_new) entry->second.budgets = read(name_space);
    } catch (const std::runtime_error& error) {
      entry->second.problem = ProblemOf(error);
    }
    if (!entry->second.problem.empty()) FailUnavailable(entry->second.problem);
    return entry->second.budgets;
  };
}

// `elsewhere` is by workload.
NodeFit FitOnNode(const Member& member, const Outline& outline, const Input& input,
                  std::span<const Elsewhere> elsewhere, const ClusterFitOptions& options) {
  // Without its labels, the node is in no domain that can be named.
  if (!member.model->cluster_known()) elsewhere = {};
  NodeFit fit;
  if (options.keep_answers) {
    fit.answer = Fit(member.model, input,
                     {.evict = options.evict,
                      .priority = options.priority,
                      .elsewhere = elsewhere,
                      .requirements = options.requirements});
  }
  const bool answer_serves = fit.answer && input.workloads.size() == 1 && input.workloads.front().wanted == 1 &&
                             !input.workloads.front().exported;
  for (size_t i = 0; i < input.workloads.size(); ++i) {
    std::optional<estimator::FitAnswer> of_one_pod;
    if (!answer_serves) {
      Input one_pod{.workloads = {input.workloads[i]}};
      one_pod.workloads.front().wanted = 1;
      one_pod.workloads.front().exported = false;
      of_one_pod = Fit(
          member.model, one_pod,
          {.elsewhere = elsewhere.empty() ? elsewhere : elsewhere.subspan(i, 1), .requirements = options.requirements});
    }
    const estimator::FitAnswer& answer = answer_serves ? *fit.answer : *of_one_pod;
    fit.prospects.push_back(ProspectOf(*member.model, answer.workloads.front()));
    for (const estimator::Caveat& caveat : answer.caveats) AddCaveat(caveat, fit.caveats);
  }
  if (options.readmits) fit.not_admitted_again = NotAdmittedAgain(*member.model);
  if (options.readmits && fit.answer) fit.answer->not_admitted_again = fit.not_admitted_again;
  if (fit.answer) fit.answer->model = outline.model;
  return fit;
}

class ClusterFitter {
 public:
  ClusterFitter(const Fleet& fleet, Input input, const ClusterFitOptions& options, const Progress& progress)
      : fleet_(fleet),
        options_(options),
        progress_(progress),
        result_{.input = std::move(input), .readmits = options.readmits} {
    for (const estimator::Workload& workload : result_.input.workloads) {
      censuses_.emplace_back(*workload.pod, fleet.namespaces());
      has_rules_ = has_rules_ || Census::HasRules(*workload.pod);
    }
  }

  ClusterFit Run() && {
    OutlineEachNode();
    JudgeWhereOtherNodesMatter();
    DeductWhatRuns();
    result_.placement = Place(result_.nodes, result_.input, fleet_.namespaces(), options_.requirements);
    if (options_.requirements.any() && result_.conclusion() != estimator::Conclusion::kFits)
      result_.placement = Place(result_.nodes, result_.input, fleet_.namespaces());
    result_.suggestion = SuggestOnCluster(result_, fleet_.namespaces(), options_.requirements);
    if (result_.conclusion() != estimator::Conclusion::kFits) NoteWorkloadsThatRun();
    AddCaveats();
    if (options_.evict) AdviseOnEviction();
    return std::move(result_);
  }

 private:
  // Most pods care nothing for other nodes, and are judged at once, so that each node is loaded only once.
  void OutlineEachNode() {
    std::vector<Elsewhere> blank;
    blank.reserve(censuses_.size());
    for (const Census& census : censuses_) blank.push_back(census.Blank());
    std::vector<Outline> outlines(fleet_.size());
    std::vector<NodeFit> fits(fleet_.size());
    const estimator::OwnPods own_pods(result_.input.workloads, estimator::OwnPods::Of::kControllers);
    std::vector<std::vector<estimator::OwnPods::Found>> running(fleet_.size());
    const auto visit = [&](size_t position, const Member& member) {
      if (member.model) running[position] = own_pods.Among(member.model->snapshot.pods);
      const Outline& outline = outlines[position] = OutlineOf(position, member, result_.input, options_.selection);
      if (outline.is_candidate() && !has_rules_)
        fits[position] = FitOnNode(member, outline, result_.input, blank, options_);
    };
    Fleet::Roll roll = fleet_.ForEach(visit, progress_);
    for (const size_t position : roll.positions) {
      result_.nodes.push_back(std::move(outlines[position]));
      result_.fits.push_back(std::move(fits[position]));
      for (const estimator::OwnPods::Found& one : running[position]) NoteRunningPod(one, result_.nodes.back());
    }
    result_.notes = std::move(roll.notes);
    if (std::ranges::none_of(result_.nodes, &Outline::selected)) options_.selection.FailAsEmpty(roll.bad_file);
  }

  void NoteRunningPod(const estimator::OwnPods::Found& pod, Outline& node) {
    if (result_.input.workloads[pod.workload].exported) {
      running_.push_back(pod);
      if (!node.Runs(pod.workload)) node.runs.push_back(pod.workload);
    } else {
      ++running_beside_[pod.workload];
    }
  }

  // Each node has had a workload's other warnings. Those that this adds are of the whole.
  void DeductWhatRuns() {
    std::vector<estimator::Workload>& workloads = result_.input.workloads;
    std::vector<size_t> warned;
    warned.reserve(workloads.size());
    for (const estimator::Workload& workload : workloads) warned.push_back(workload.warnings.size());
    Deduct(running_, estimator::FoundOn::kAllNodes, workloads);
    for (size_t i = 0; i < workloads.size(); ++i) {
      for (const std::string& warning : std::span(workloads[i].warnings).subspan(warned[i]))
        result_.notes.push_back(fmt::format("{}: {}", workloads[i].Title(), warning));
    }
  }

  void JudgeWhereOtherNodesMatter() {
    for (Census& census : censuses_) {
      for (const Outline& node : result_.nodes) {
        if (node.model) census.Add(*node.model, node.model->state);
      }
    }
    std::atomic<size_t> done = 0;
    ForEachInParallel(result_.nodes.size(), [&](size_t node) {
      Outline& outline = result_.nodes[node];
      if (has_rules_ && progress_) progress_(++done, result_.nodes.size());
      if (!outline.is_candidate()) return;
      std::vector<Elsewhere> elsewhere;
      elsewhere.reserve(censuses_.size());
      for (const Census& census : censuses_) elsewhere.push_back(census.For(*outline.model, outline.model->state));
      const auto is_repelled = [](const Elsewhere& one) { return one.repelled != Answer::kNo; };
      if (!has_rules_ && std::ranges::none_of(elsewhere, is_repelled)) return;
      const Member member = fleet_.Load(outline.position);
      outline.unknown = member.unknown;  // Its file may have changed since.
      result_.fits[node] = member.known() ? FitOnNode(member, outline, result_.input, elsewhere, options_) : NodeFit();
    });
  }

  // Whoever asks with the manifest of what runs may not expect to be asking about as many pods again.
  void NoteWorkloadsThatRun() {
    for (const auto& [workload, count] : running_beside_) {
      result_.notes.push_back(
          fmt::format("{} already runs {} {}, and its manifest was judged as new pods beside those. To ask only about "
                      "the pods that it lacks, give the output of `kubectl get -o yaml`",
                      result_.input.workloads[workload].Title(), count, count == 1 ? "pod" : "pods"));
    }
  }

  void AddCaveats() {
    if (result_.placement.relied_on_guess) result_.caveats.push_back(estimator::DevicesGuessed());
    if (std::ranges::any_of(result_.placement.workloads, &WorkloadPlacement::cut_short)) {
      result_.caveats.push_back(
          {estimator::CaveatCode::kPackingCutShort, "the search for places was cut short, so more replicas may fit"});
    }
    // A pod without rules may still be kept out by those of the pods in a bad file.
    const auto unseen = std::ranges::count_if(result_.nodes, [&](const Outline& node) {
      return !node.model || (has_rules_ && !node.model->cluster_known());
    });
    if (unseen > 0) {
      result_.caveats.push_back(
          {estimator::CaveatCode::kNodeUnknown,
           fmt::format("affinity and spread were judged without {} of the nodes, whose labels and pods are unknown",
                       unseen)});
    }
  }

  void AdviseOnEviction() {
    const estimator::BudgetReader budgets = Remembering(options_.budgets);
    if (result_.placement.impasse) {
      result_.eviction = AdviseOnCluster(fleet_, result_, options_.priority);
      AddBudgets(budgets, result_.eviction->advice);
    }
    for (NodeFit& fit : result_.fits) {
      if (fit.answer && fit.answer->eviction) AddBudgets(budgets, *fit.answer->eviction);
    }
  }

  const Fleet& fleet_;
  const ClusterFitOptions& options_;
  const Progress& progress_;
  ClusterFit result_;
  std::vector<Census> censuses_;  // By workload.
  std::vector<estimator::OwnPods::Found> running_;
  std::map<size_t, int64_t> running_beside_;  // By workload, its pods that run and are not deducted.
  bool has_rules_ = false;
};

}  // namespace

bool ClusterFit::IsFullyEvaluated() const {
  const auto is_evaluated = [](const NodeFit& node) {
    return std::ranges::all_of(node.prospects, [](const Prospect& one) { return one.not_evaluated.empty(); });
  };
  return std::ranges::none_of(input.passed_over, &estimator::PassedOver::makes_pods) &&
         std::ranges::all_of(fits, is_evaluated);
}

bool ClusterFit::HasCaveats() const {
  return !caveats.empty() || std::ranges::any_of(fits, [](const NodeFit& node) { return !node.caveats.empty(); }) ||
         std::ranges::any_of(nodes, [](const Outline& node) { return node.selected && !node.is_candidate(); });
}

std::vector<size_t> ClusterFit::NodesWhere(size_t workload, estimator::Conclusion wanted) const {
  std::vector<size_t> found;
  for (size_t node = 0; node < nodes.size(); ++node) {
    if (nodes[node].is_candidate() && fits[node].prospects[workload].conclusion == wanted) found.push_back(node);
  }
  return found;
}

std::vector<size_t> ClusterFit::NearestMisses(size_t workload) const {
  constexpr size_t kShown = 3;
  std::vector<size_t> misses = NodesWhere(workload, estimator::Conclusion::kDoesNotFit);
  const auto distance = [&](size_t node) { return fits[node].prospects[workload].distance; };
  std::erase_if(misses, [&](size_t node) { return !distance(node); });
  std::ranges::stable_sort(misses, {}, distance);
  misses.resize(std::min(misses.size(), kShown));
  return misses;
}

ClusterFit FitOnCluster(const Fleet& fleet, Input input, const ClusterFitOptions& options, const Progress& progress) {
  return ClusterFitter(fleet, std::move(input), options, progress).Run();
}

}  // namespace fleet
