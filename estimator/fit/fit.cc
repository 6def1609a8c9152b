#include "estimator/fit/fit.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "estimator/fit/pcie_warning.h"
#include "estimator/fit/readmission.h"
#include "estimator/fit/resource_warnings.h"
#include "estimator/fit/sizing.h"
#include "estimator/fit/unchecked.h"
#include "estimator/manifests/defaulting.h"
#include "estimator/manifests/running.h"
#include "estimator/node/caveats.h"

namespace estimator {
namespace {

// Later workloads get a verdict alone, and share one allowance of effort, so that no question takes long or much
// memory.
constexpr size_t kWorkloadsExplained = 100;
constexpr int64_t kSharedEffort = 100 * kEffortForOnePod;
constexpr int64_t kEffortForNearest = kEffortForOnePod / 2;
constexpr int64_t kEffortForSuggestion = kEffortForOnePod;

// Where one workload's searches take their steps from. One that is explained has an allowance of its own, which can be
// renewed. Any other spends the allowance that the whole question shares.
class WorkloadEffort {
 public:
  WorkloadEffort(Effort& shared, bool explained) : shared_(shared), explained_(explained) {}

  Effort& current() { return explained_ ? own_ : shared_; }

  void Renew() { own_ = Effort(kEffortForOnePod); }

  // Charges what was spent to the shared allowance, and renews only if that could pay.
  void RenewAtSharedCost() {
    if (!explained_) return;
    const bool paid = shared_.Spend(kEffortForOnePod - own_.left());
    if (paid) Renew();
  }

 private:
  Effort& shared_;
  Effort own_{kEffortForOnePod};
  bool explained_;
};

template <typename Item>
void AddOnce(Item item, std::vector<Item>& list) {
  if (std::ranges::count(list, item) == 0) list.push_back(std::move(item));
}

bool UsesDra(const Demand& demand) { return demand.pod->resource_claims || !demand.left_to_dra.empty(); }

// A chart may have one for each architecture. If the input has nothing else, its not fitting is the answer.
void SpareDaemonSetsForOtherNodes(const NodeModel& model, std::vector<Workload>& workloads) {
  std::vector<std::pair<Workload*, Obstacle>> spared;
  for (Workload& workload : workloads) {
    if (workload.kind != "DaemonSet") continue;
    if (auto obstacle = WhyNoDaemonPod(model, *workload.pod)) spared.emplace_back(&workload, std::move(*obstacle));
  }
  if (spared.size() == workloads.size()) return;
  for (const auto& [workload, obstacle] : spared) {
    workload->wanted = 0;
    workload->warnings.push_back("it does not run on this node, and is passed over: " + ToString(obstacle));
  }
}

class Fitter {
 public:
  Fitter(const std::shared_ptr<const NodeModel>& model, const FitOptions& options)
      : model_(*model), options_(options), state_(model->state), answer_{.model = model, .caveats = model->caveats} {}

  void Add(const Workload& workload) {
    WorkloadFit& fit = answer_.workloads.emplace_back();
    fit.workload = OnNode(model_, workload);
    const Elsewhere* elsewhere =
        options_.elsewhere.empty() ? nullptr : &options_.elsewhere[answer_.workloads.size() - 1];
    if (elsewhere != nullptr)
      std::erase(fit.workload.not_evaluated, NotEvaluated{.what = Unchecked::kSpreadConstraints});
    const Demand demand = DemandOf(model_, *fit.workload.pod, elsewhere);
    WorkloadEffort effort(shared_effort_, IsExplaining());

    JudgeNext(demand, effort.current(), fit);
    std::optional<NodeState> before;  // A single replica that does not fit leaves the state as it is.
    if (fit.workload.wanted > 1 && IsExplaining()) before = state_;
    effort.Renew();  // The first replica must be placed as it was judged.
    PlaceWanted(demand, effort, fit);
    if (!fit.fits() && fit.placed > 0) {
      effort.Renew();
      JudgeNext(demand, effort.current(), fit);
    }
    if (IsExplaining() && fit.conclusion() == Conclusion::kDoesNotFit)
      AddSuggestion(before ? *before : state_, demand, fit);
    CountReplicas(demand, effort.current(), fit);
    if (IsNewHeadline(fit)) MakeHeadline(demand, fit);
  }

  FitAnswer Finish(const Input& input) {
    answer_.passed_over = input.passed_over;
    if (options_.readmits) answer_.not_admitted_again = NotAdmittedAgain(model_);
    if (so_far_ == Conclusion::kFits) {
      const auto wants_a_pod = [](const WorkloadFit& fit) { return fit.workload.wanted > 0; };
      const auto first = std::ranges::find_if(answer_.workloads, wants_a_pod);
      if (first != answer_.workloads.end()) answer_.headline = static_cast<size_t>(first - answer_.workloads.begin());
    }
    return std::move(answer_);
  }

 private:
  // Whether the workload that was added last gets an explanation.
  bool IsExplaining() const { return answer_.workloads.size() <= kWorkloadsExplained; }

  // Sets the verdict on the next replica, and all that is said about it.
  void JudgeNext(const Demand& demand, Effort& effort, WorkloadFit& fit) {
    fit.verdict = Judge(model_, state_, demand, effort);
    if (fit.verdict.admission.relied_on_guess) AddCaveat(DevicesGuessed(), answer_.caveats);
    if (effort.exhausted()) AddCaveat(SearchCutShort(), answer_.caveats);
    if (!demand.left_to_dra.empty() && !model_.snapshot.dra_drivers) AddCaveat(DraUnknown(), answer_.caveats);
    fit.relaxation = Relax(model_, state_, demand);
    for (NotEvaluated& one : UncheckedOnNode(model_, state_, demand))
      AddOnce(std::move(one), fit.workload.not_evaluated);
    if (fit.verdict.preempts) Warn("the pod is critical, so the kubelet would evict others to admit it", fit);
    if (UsesDra(demand) && model_.managers.nodes() > 1 && demand.of_managers.Combined().cpus > 0)
      Warn(
          "the topology manager does not see DRA devices, so the pinned CPUs may be on another NUMA node than those "
          "devices",
          fit);
    if (IsExplaining()) ExplainVerdict(demand, fit);
  }

  void ExplainVerdict(const Demand& demand, WorkloadFit& fit) {
    if (fit.workload.kind == "Pod" && std::ranges::count(model_.residents, demand.pod->FullName(), &Resident::name) > 0)
      Warn("a pod of this name is on the node already, and the answer is for a second one", fit);
    fit.explanation = Explain(model_, state_, newcomers_, demand, fit.verdict);
    if (fit.verdict.fits()) {
      if (auto warning = CrossSwitchWarning(model_, demand, fit.verdict)) Warn(std::move(*warning), fit);
    } else if (fit.verdict.conclusion() == Conclusion::kDoesNotFit) {
      Effort effort(kEffortForNearest);
      fit.nearest = NearestFit(model_, state_, demand, effort);
      fit.nearest_cut_short = effort.exhausted();
    }
  }

  void AddSuggestion(const NodeState& before, const Demand& demand, WorkloadFit& fit) const {
    const bool only_has_to_fit = fit.workload.wanted == 1 && !fit.workload.bounds && !options_.requirements.any();
    if (only_has_to_fit && NearestFitIsTheSuggestion(model_, demand)) {
      fit.suggestion = fit.nearest;
      fit.suggestion_cut_short = fit.nearest_cut_short;
      return;
    }
    Effort effort(kEffortForSuggestion);
    fit.suggestion = SuggestOnNode(model_, before, demand, fit.workload, options_.requirements, effort);
    fit.suggestion_cut_short = effort.exhausted();
  }

  // Of the replica that has just been placed.
  void NoteShortcomings(const Demand& demand, const Admission& admission, WorkloadFit& fit) const {
    if (fit.placed == 1) {
      fit.shortcomings = ShortcomingsOf(model_, demand, admission);
    } else if (fit.shortcomings.not_aligned.empty() && !demand.of_managers.empty()) {
      fit.shortcomings = ShortcomingsOf(model_, demand, admission);
      if (fit.shortcomings.is_split) fit.shortcomings.not_aligned.insert(0, fmt::format("in replica {}, ", fit.placed));
    }
    if (!admission.held.cpus.empty() && state_.free.cpus.empty() &&
        kube::IsOn(model_.config().cpu_options, "strict-cpu-reservation")) {
      Warn(
          "it takes the node's last shared CPU. Under strict-cpu-reservation, pods that are not pinned then have no "
          "CPU of their own to run on",
          fit);
    }
  }

  static void Warn(std::string warning, WorkloadFit& fit) { AddOnce(std::move(warning), fit.workload.warnings); }

  void PlaceWanted(const Demand& demand, WorkloadEffort& effort, WorkloadFit& fit) {
    Placer placer(model_, state_, demand);
    while (fit.placed < fit.workload.wanted) {
      effort.RenewAtSharedCost();  // Each wanted replica is owed an exact answer.
      std::optional<Admission> admission = placer.Place(effort.current());
      if (admission && admission->relied_on_guess) AddCaveat(DevicesGuessed(), answer_.caveats);
      if (effort.current().exhausted()) AddCaveat(SearchCutShort(), answer_.caveats);
      if (!admission) return;
      ++fit.placed;
      NoteShortcomings(demand, *admission, fit);
      newcomers_.push_back({.name = fit.workload.Title(),
                            .pod = fit.workload.pod,
                            .requests = demand.requests,
                            .held = std::move(admission->held)});
    }
  }

  // Goes on from the replicas that were placed, on a copy of the node.
  void CountReplicas(const Demand& demand, Effort& effort, WorkloadFit& fit) const {
    fit.replicas = fit.placed;
    if (fit.verdict.conclusion() == Conclusion::kDoesNotFit) {
      fit.limited_by = Summary(fit.verdict);
      return;
    }
    if (fit.verdict.undecided || !fit.fits()) {
      fit.replicas_cut_short = true;
      fit.limited_by = SearchCutShort().text;
      return;
    }
    fit.replicas_uncertain = UsesDra(demand);  // Its devices may run out first.
    NodeState scratch = state_;
    Placer placer(model_, scratch, demand);
    while (true) {
      const std::optional<Admission> admission = placer.Place(effort);
      if (!admission || effort.exhausted()) break;
      ++fit.replicas;
      if (admission->relied_on_guess) fit.replicas_uncertain = true;
    }
    const Verdict next = Judge(model_, scratch, demand, effort);
    if (next.admission.relied_on_guess) fit.replicas_uncertain = true;
    fit.replicas_cut_short = effort.exhausted();
    fit.limited_by = fit.replicas_cut_short ? "the search was cut short, and more may fit" : Summary(next);
  }

  // One that does not fit settles the answer, whatever was unknown before it.
  bool IsNewHeadline(const WorkloadFit& fit) const {
    if (fit.conclusion() == Conclusion::kUnknown) return so_far_ == Conclusion::kFits;
    return fit.conclusion() == Conclusion::kDoesNotFit && so_far_ != Conclusion::kDoesNotFit;
  }

  void MakeHeadline(const Demand& demand, const WorkloadFit& fit) {
    so_far_ = fit.conclusion();
    answer_.headline = answer_.workloads.size() - 1;
    if (!options_.evict) return;
    const int64_t priority = PriorityForEviction(fit.workload, options_);
    if (so_far_ == Conclusion::kDoesNotFit) {
      answer_.eviction = AdviseEviction(model_, state_, demand, priority);
    } else {
      answer_.eviction = EvictionAdvice{.priority = priority};
      answer_.eviction->notes.emplace_back("the pod may fit as it is, so no eviction is advised");
    }
  }

  const NodeModel& model_;
  const FitOptions& options_;
  NodeState state_;
  std::vector<Resident> newcomers_;  // The replicas that have been placed.
  Effort shared_effort_{kSharedEffort};
  Conclusion so_far_ = Conclusion::kFits;
  FitAnswer answer_;
};

}  // namespace

Conclusion WorkloadFit::conclusion() const {
  if (fits()) return Conclusion::kFits;
  // A replica can be judged to fit and yet not be placed, if the question's effort ran out in between.
  return verdict.conclusion() == Conclusion::kDoesNotFit ? Conclusion::kDoesNotFit : Conclusion::kUnknown;
}

bool FitAnswer::IsFullyEvaluated() const {
  return std::ranges::none_of(passed_over, &PassedOver::makes_pods) &&
         std::ranges::all_of(workloads, [](const WorkloadFit& fit) { return fit.workload.not_evaluated.empty(); });
}

FitAnswer Fit(const std::shared_ptr<const NodeModel>& model, const Input& input, const FitOptions& options) {
  Fitter fitter(model, options);
  std::vector<Workload> workloads = input.workloads;
  Deduct(OwnPods(workloads, OwnPods::Of::kExportedControllers).Among(model->snapshot.pods), FoundOn::kOneNode,
         workloads);
  SpareDaemonSetsForOtherNodes(*model, workloads);
  for (const Workload& workload : workloads) fitter.Add(workload);
  return fitter.Finish(input);
}

int64_t PriorityForEviction(const Workload& workload, const FitOptions& options) {
  if (options.priority) return *options.priority;
  if (workload.pod->priority) return *workload.pod->priority;
  if (workload.priority_class.empty()) return 0;
  Fail({.cause = fmt::format("{} names the priority class \"{}\", whose value only the cluster knows", workload.Title(),
                             workload.priority_class),
        .fix = "give it with --priority, or priority=N on the socket"});
}

Conclusion ConclusionOnAny(std::span<const FitAnswer> answers) {
  if (std::ranges::any_of(answers, &FitAnswer::fits)) return Conclusion::kFits;
  const bool any_unknown = std::ranges::count(answers, Conclusion::kUnknown, &FitAnswer::conclusion) > 0;
  return any_unknown ? Conclusion::kUnknown : Conclusion::kDoesNotFit;
}

std::shared_ptr<const kube::Pod> PodOnNode(const NodeModel& model, std::shared_ptr<const kube::Pod> pod) {
  const bool stays_as_it_is = model.features.pod_level_resources && !model.features.full_pod_level_defaulting;
  if (!pod->pod_resources || stays_as_it_is) return pod;
  auto changed = std::make_shared<kube::Pod>(*pod);
  if (model.features.pod_level_resources) {
    DefaultPodLevelFully(*changed);
  } else {
    changed->pod_resources.reset();
  }
  return changed;
}

Workload OnNode(const NodeModel& model, Workload workload) {
  if (workload.pod->constraints->node_name == model.name())
    workload.warnings.emplace_back("the pod names this node, so it bypasses the scheduler's filters");
  if (workload.pod->pod_resources && !model.features.pod_level_resources)
    workload.warnings.emplace_back("pod-level resources are off on this node, so spec.resources is ignored");
  workload.pod = PodOnNode(model, std::move(workload.pod));
  if (!model.features.compares_taint_values &&
      std::ranges::any_of(workload.pod->constraints->tolerations, &kube::Toleration::Compares)) {
    workload.warnings.emplace_back(
        "the feature gate TaintTolerationComparisonOperators is off on this node, so a toleration with Gt or Lt "
        "matches nothing, and the API server may refuse it");
  }
  for (std::string& warning : ExtendedResourceWarnings(model, *workload.pod))
    workload.warnings.push_back(std::move(warning));
  return workload;
}

}  // namespace estimator
