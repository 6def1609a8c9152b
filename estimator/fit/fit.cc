#include "estimator/fit/fit.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "estimator/fit/nearest.h"
#include "estimator/node/caveats.h"

namespace estimator {
namespace {

// Later workloads get a verdict alone, and share one allowance of effort, so that no question takes long or much
// memory.
constexpr size_t kWorkloadsExplained = 100;
constexpr int64_t kEffortForTheRest = 100 * kEffortForOnePod;
constexpr int64_t kEffortForNearest = kEffortForOnePod / 2;

void AddOnce(std::vector<std::string>& list, const std::string& text) {
  if (std::ranges::count(list, text) == 0) list.push_back(text);
}

class Fitter {
 public:
  Fitter(const std::shared_ptr<const NodeModel>& model, const FitOptions& options)
      : model_(*model), options_(options), state_(model->state), answer_{.model = model, .caveats = model->caveats} {}

  void Add(const Workload& workload) {
    const bool explained = answer_.workloads.size() < kWorkloadsExplained;
    WorkloadFit& fit = answer_.workloads.emplace_back(WorkloadFit{OnNode(model_, workload)});
    const Demand demand = DemandOf(model_, *fit.workload.pod);
    Effort own(kEffortForOnePod);
    Effort& effort = explained ? own : shared_effort_;
    fit.verdict = Judge(model_, state_, demand, effort);
    Describe(demand, explained, fit);
    NoteCutShort(effort);
    // The first replica must be placed as it was judged.
    own = Effort(kEffortForOnePod);
    Placer placer(model_, state_, demand);
    for (; fit.placed < fit.workload.wanted; ++fit.placed) {
      // Each wanted replica is owed an exact answer, if the effort for all the rest has room for it.
      NoteCutShort(effort);
      if (explained && shared_effort_.Spend(kEffortForOnePod - own.left())) own = Effort(kEffortForOnePod);
      auto admission = placer.Place(effort);
      if (!admission) break;
      NoteGuess(*admission);
      newcomers_.push_back({fit.workload.Title(), fit.workload.pod, demand.requests, std::move(admission->held)});
    }
    NoteCutShort(effort);
    if (!fit.fits() && fit.placed > 0) {
      own = Effort(kEffortForOnePod);
      fit.verdict = Judge(model_, state_, demand, effort);
      Describe(demand, explained, fit);
    }
    CountReplicas(demand, effort, fit);
    if (!fit.fits() && !std::exchange(any_failed_, true)) Headline(demand, fit);
  }

  FitAnswer Finish(const Input& input) {
    answer_.passed_over = input.passed_over;
    const auto wants =
        std::ranges::find_if(answer_.workloads, [](const WorkloadFit& fit) { return fit.workload.wanted > 0; });
    if (!any_failed_ && wants != answer_.workloads.end())
      answer_.headline = static_cast<size_t>(wants - answer_.workloads.begin());
    return std::move(answer_);
  }

 private:
  void Describe(const Demand& demand, bool explained, WorkloadFit& fit) {
    NoteGuess(fit.verdict.admission);
    fit.relaxation = Relax(model_, state_, demand);
    for (const std::string& text : Undecided(model_, state_, demand)) AddOnce(fit.workload.not_evaluated, text);
    if (fit.verdict.preempts)
      AddOnce(fit.workload.warnings, "the pod is critical, so the kubelet would evict others to admit it");
    if (!explained) return;
    if (std::ranges::count(model_.residents, demand.pod->FullName(), &Resident::name) > 0)
      AddOnce(fit.workload.warnings, "a pod of this name is on the node already, and this is judged beside it");
    fit.explanation = Explain(model_, state_, newcomers_, demand, fit.verdict);
    if (fit.verdict.fits()) {
      if (auto warning = CrossSwitchWarning(model_, demand, fit.verdict))
        fit.workload.warnings.push_back(std::move(*warning));
    } else {
      Effort effort(kEffortForNearest);
      fit.nearest = NearestFit(model_, state_, demand, effort);
    }
  }

  void NoteCutShort(const Effort& effort) {
    if (effort.exhausted()) AddOnce(answer_.caveats, kSearchCutShort);
  }

  void NoteGuess(const Admission& admission) {
    if (admission.relied_on_guess) AddOnce(answer_.caveats, kDevicesGuessed);
  }

  // Goes on from the replicas that were placed, on a copy of the node.
  void CountReplicas(const Demand& demand, Effort& effort, WorkloadFit& fit) {
    fit.replicas = fit.placed;
    if (!fit.fits() || !fit.verdict.fits()) {
      // A replica can be judged to fit and yet not be placed, if the question's effort ran out in between.
      fit.limited_by = fit.verdict.fits() ? kSearchCutShort : Summary(fit.verdict);
      return;
    }
    NodeState scratch = state_;
    Placer placer(model_, scratch, demand);
    while (const auto admission = placer.Place(effort)) {
      if (effort.exhausted()) break;
      ++fit.replicas;
      if (admission->relied_on_guess) fit.replicas_uncertain = true;
    }
    const Verdict next = Judge(model_, scratch, demand, effort);
    fit.replicas_cut_short = effort.exhausted();
    fit.replicas_uncertain = fit.replicas_uncertain || next.admission.relied_on_guess;
    fit.limited_by = fit.replicas_cut_short ? "the search was cut short, and more may fit" : Summary(next);
  }

  void Headline(const Demand& demand, const WorkloadFit& fit) {
    answer_.headline = answer_.workloads.size() - 1;
    if (!options_.evict) return;
    const std::optional<int64_t> priority = options_.priority ? options_.priority : demand.pod->priority;
    if (!priority && !fit.workload.priority_class.empty()) {
      Fail({.cause = fmt::format("{} names the priority class \"{}\", whose value only the cluster knows",
                                 fit.workload.Title(), fit.workload.priority_class),
            .fix = "give it with --priority, or priority=N on the socket"});
    }
    answer_.eviction = AdviseEviction(model_, state_, demand, priority.value_or(0));
  }

  const NodeModel& model_;
  const FitOptions& options_;
  NodeState state_;
  std::vector<Resident> newcomers_;
  Effort shared_effort_{kEffortForTheRest};
  bool any_failed_ = false;
  FitAnswer answer_;
};

}  // namespace

FitAnswer Fit(const std::shared_ptr<const NodeModel>& model, const Input& input, const FitOptions& options) {
  Fitter fitter(model, options);
  for (const Workload& workload : input.workloads) fitter.Add(workload);
  return fitter.Finish(input);
}

Workload OnNode(const NodeModel& model, Workload workload) {
  if (workload.pod->constraints->node_name == model.name()) {
    workload.warnings.emplace_back("the pod names this node, so it bypasses the scheduler's filters");
  }
  if (workload.pod->pod_resources && !model.pod_level_resources) {
    auto without = std::make_shared<kube::Pod>(*workload.pod);
    without->pod_resources.reset();
    workload.pod = std::move(without);
    workload.warnings.emplace_back("pod-level resources are off on this node, so spec.resources is ignored");
  }
  return workload;
}

std::string Summary(const Verdict& verdict) {
  if (!verdict.obstacles.empty()) return ToString(verdict.obstacles.front());
  if (verdict.rejection) return verdict.rejection->reason + ": " + verdict.rejection->message;
  return verdict.preempts ? "the kubelet would have to evict other pods" : "";
}

}  // namespace estimator
