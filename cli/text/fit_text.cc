#include "cli/text/fit_text.h"

#include <fmt/format.h>

#include <map>

#include "cli/text/answer_text.h"
#include "estimator/fit/explanation_text.h"
#include "estimator/node/kubelet_model.h"

namespace cli {
namespace {

using estimator::Conclusion;
using estimator::FitAnswer;
using estimator::Managers;
using estimator::WorkloadFit;
using Lines = std::vector<std::string>;

const char* HeadlineWords(Conclusion conclusion) {
  if (conclusion == Conclusion::kUnknown) return "Unknown whether it fits";
  return conclusion == Conclusion::kFits ? "Fits" : "Does not fit";
}

const char* FitsCell(Conclusion conclusion) {
  if (conclusion == Conclusion::kUnknown) return "unknown";
  return conclusion == Conclusion::kFits ? "yes" : "no";
}

void AddNumaTable(const Managers& managers, const estimator::Explanation& explanation, Page& page) {
  if (explanation.table.empty()) return;
  std::vector<Page::Row> rows = {{""},
                                 {explanation.container.empty() ? "wanted" : "wanted by " + explanation.container}};
  for (const topology::NumaId id : managers.numa_ids) rows.push_back({fmt::format("free on NUMA {}", id)});
  for (const estimator::NumaRow& row : explanation.table) {
    rows[0].push_back(row.resource);
    rows[1].push_back(estimator::AmountText(row.resource, row.wanted));
    for (size_t node = 0; node < row.free.size(); ++node)
      rows[node + 2].push_back(estimator::AmountText(row.resource, row.free[node]));
  }
  page.Line("");
  page.Table(rows, 4);
  page.Line("");
}

Lines GrantLines(const Managers& managers, const WorkloadFit& fit) {
  Lines lines;
  for (size_t i = 0; fit.verdict.fits() && i < fit.workload.pod->containers.size(); ++i) {
    const estimator::ContainerAllocation& grant = fit.verdict.admission.containers[i];
    std::string cpus = grant.cpus.empty() ? "shared CPUs" : "CPUs " + grant.cpus.ToString();
    if (grant.shares_pool) cpus += " (shared within the pod)";
    lines.push_back(fmt::format("{}: {}, {}", fit.workload.pod->containers[i].name, cpus,
                                grant.memory == 0
                                    ? "memory not pinned"
                                    : fmt::format("memory on NUMA {}", fmt::join(IdsOf(managers, grant.memory), ","))));
  }
  return lines;
}

Lines RelaxationLines(const estimator::Relaxation& relaxation) {
  Lines lines;
  for (const estimator::Preference& unmet : relaxation.unmet) lines.push_back("unmet " + PreferenceText(unmet));
  for (const kube::Taint& taint : relaxation.tolerated)
    lines.push_back("placed despite the taint " + kube::ToString(taint));
  if (relaxation.required_term)
    lines.push_back(fmt::format("matches nodeSelectorTerms[{}]", *relaxation.required_term));
  return lines;
}

void AddWorkload(const Managers& managers, const WorkloadFit& fit, Page& page) {
  const kube::Pod& pod = *fit.workload.pod;
  page.Line("");
  page.Line(fmt::format("{}: {} of {} placed", fit.workload.Title(), fit.placed, fit.workload.wanted));
  page.Field("Requests", {fmt::format("{} ({})", kube::AmountsText(kube::EffectiveRequests(pod)),
                                      kube::ToString(kube::QosOf(pod)))});
  page.Field("Limits", {kube::AmountsText(kube::EffectiveLimits(pod))});
  page.Field("Gets", GrantLines(managers, fit));
  Lines obstacles;
  for (const estimator::Obstacle& obstacle : fit.verdict.obstacles) obstacles.push_back(estimator::ToString(obstacle));
  page.Field("Scheduler", obstacles);
  if (const auto& rejection = fit.verdict.rejection)
    page.Field("Kubelet", {rejection->reason + ": " + rejection->message});
  if (fit.verdict.undecided) page.Field("Kubelet", {"unknown: the search among NUMA nodes was cut short"});
  if (fit.explanation) {
    AddNumaTable(managers, *fit.explanation, page);
    page.Field("Short of", ShortageLines(*fit.explanation));
    page.Field("Because", fit.explanation->notes);
  }
  Lines nearest = NearestLines(fit);
  if (fit.nearest_cut_short)
    nearest.emplace_back(fit.nearest ? "the search was cut short, so more might" : "unknown: the search was cut short");
  page.Field("Would fit as", nearest);
  if (fit.fits())
    page.Field("Replicas", {fmt::format("{}{} would fit; then {}", fit.replicas_uncertain ? "about " : "", fit.replicas,
                                        fit.limited_by)});
  page.Field("Preferences", RelaxationLines(fit.relaxation));
  page.Field("Not evaluated", TextsOf(fit.workload.not_evaluated));
  page.Field("Warning", fit.workload.warnings);
}

void AddEviction(const FitAnswer& answer, const std::string& heading, Page& page) {
  if (!answer.eviction) return;
  const estimator::EvictionAdvice& advice = *answer.eviction;
  page.Line("");
  if (!heading.empty()) page.Line(heading);
  if (answer.conclusion() == estimator::Conclusion::kUnknown) {
    page.Line("No eviction was looked for.");
  } else if (advice.victims.empty()) {
    page.Line(advice.proven ? "No eviction would let the pod in."
                            : "No eviction that lets the pod in was found before the search was cut short.");
  } else {
    page.Line(fmt::format("Evicting {} would let it in{}:", Counted(std::ssize(advice.victims), "pod"),
                          advice.proven ? ", and no fewer would" : "; the search was cut short, so fewer might"));
  }
  AddVictims(advice, page);
}

}  // namespace

std::string FitText(const FitAnswer& answer, WallTime now) {
  Page page;
  page.Line(fmt::format("{} on {} (data {})", HeadlineWords(answer.conclusion()), answer.model->name(),
                        AgeText(ReadAt(answer.model->snapshot), now)));
  AddNotCounted(answer.passed_over, page);
  page.Field("Caveat", TextsOf(answer.caveats));
  for (const WorkloadFit& fit : answer.workloads) AddWorkload(answer.model->managers, fit, page);
  AddEviction(answer, "", page);
  AddPassedOver(answer.passed_over, page);
  return page.text();
}

std::string FitTable(const std::vector<FitAnswer>& answers, WallTime now) {
  std::vector<Page::Row> rows = {{"NODE", "FITS", "REPLICAS", "DATA", "LIMITED BY"}};
  std::map<std::string, Lines> notes;  // To the nodes.
  for (const FitAnswer& answer : answers) {
    const WorkloadFit& fit = answer.workloads[answer.headline];
    const std::string& node = answer.model->name();
    rows.push_back({node, FitsCell(answer.conclusion()), std::to_string(fit.replicas),
                    AgeText(ReadAt(answer.model->snapshot), now), fit.limited_by});
    for (const std::string& caveat : TextsOf(answer.caveats)) notes["Caveat: " + caveat].push_back(node);
    for (const WorkloadFit& each : answer.workloads) {
      for (const std::string& text : TextsOf(each.workload.not_evaluated))
        notes[fmt::format("Not evaluated for {}: {}", each.workload.Title(), text)].push_back(node);
      for (const std::string& text : each.workload.warnings)
        notes[fmt::format("Warning for {}: {}", each.workload.Title(), text)].push_back(node);
    }
  }
  Page page;
  AddNotCounted(answers.front().passed_over, page);
  page.Table(rows);
  for (const auto& [note, nodes] : notes)
    page.Line(
        fmt::format("{} ({})", note, nodes.size() == answers.size() ? "all" : fmt::to_string(fmt::join(nodes, ", "))));
  for (const FitAnswer& answer : answers) AddEviction(answer, "On " + answer.model->name() + ":", page);
  AddPassedOver(answers.front().passed_over, page);
  return page.text();
}

}  // namespace cli
