#include "cli/text/fit_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "estimator/fit/explanation_text.h"
#include "estimator/node/kubelet_model.h"

namespace cli {
namespace {

using estimator::Conclusion;
using estimator::FitAnswer;
using estimator::Managers;
using estimator::WorkloadFit;
using Lines = std::vector<std::string>;

std::string ButTextOf(const FitAnswer& answer) {
  ButClause clause;
  for (const WorkloadFit& fit : answer.workloads) clause.Add(*fit.workload.pod, fit.shortcomings);
  return clause.Text();
}

std::string HeadlineOf(const FitAnswer& answer, Moment moment) {
  const std::string where =
      fmt::format("on {} ({})", answer.model->name(), AgeText(ReadAt(answer.model->snapshot), moment));
  if (answer.conclusion() == Conclusion::kUnknown) return "Unknown whether it fits " + where;
  if (answer.conclusion() == Conclusion::kDoesNotFit) return "Does not fit " + where;
  return fmt::format("Fits {}{}{}", where, ButTextOf(answer),
                     answer.IsFullyEvaluated() ? "" : "; not everything could be checked");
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
    rows[0].emplace_back(row.resource);
    rows[1].emplace_back(estimator::AmountText(row.resource, row.wanted));
    for (size_t node = 0; node < row.free.size(); ++node)
      rows[node + 2].emplace_back(estimator::AmountText(row.resource, row.free[node]));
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
    const std::string memory = grant.memory == 0
                                   ? "memory not pinned"
                                   : fmt::format("memory on NUMA {}", fmt::join(IdsOf(managers, grant.memory), ","));
    std::string& line =
        lines.emplace_back(fmt::format("{}: {}, {}", fit.workload.pod->containers[i].name, cpus, memory));
    if (grant.devices != 0)
      line += fmt::format(", devices on NUMA {}",
                          fmt::join(IdsOf(managers, grant.devices), grant.devices_at_random ? " or " : ","));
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

void AddSuggestion(const WorkloadFit& fit, Page& page) {
  Lines lines = estimator::SuggestionLines(*fit.workload.pod, fit.suggestion);
  if (fit.suggestion && fit.workload.wanted > 1)
    lines.push_back(fmt::format("at that size, the {} replicas fit together", fit.workload.wanted));
  if (fit.suggestion_cut_short)
    lines.emplace_back(fit.suggestion ? "the search was cut short, so a nearer size may fit too"
                                      : "unknown: the search was cut short");
  const bool lacks_room = fit.explanation && (fit.verdict.rejection || !fit.explanation->shortages.empty());
  if (lines.empty() && lacks_room && fit.conclusion() == Conclusion::kDoesNotFit)
    lines.emplace_back("no size was found; the numbers of devices and replicas were left as they are");
  page.Field("Would fit as", lines);
}

void AddWorkload(const Managers& managers, const WorkloadFit& fit, Page& page) {
  const kube::Pod& pod = *fit.workload.pod;
  page.Line("");
  page.Line(fmt::format("{}: {} of {} placed", fit.workload.Title(), fit.placed, fit.workload.wanted));
  page.Field("Requests", {fmt::format("{} ({})", kube::AmountsText(kube::EffectiveRequests(pod)),
                                      kube::ToString(kube::QosOf(pod)))});
  page.Field("Limits", {kube::AmountsText(kube::EffectiveLimits(pod))});
  page.Field("Gets", GrantLines(managers, fit));
  if (IsUnpinnedByMistake(pod, fit.shortcomings)) page.Field("Not pinned", {"because " + fit.shortcomings.not_pinned});
  if (fit.shortcomings.is_split)
    page.Field(fit.shortcomings.by_chance ? "May be split" : "Split", {fit.shortcomings.not_aligned});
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
  AddSuggestion(fit, page);
  if (fit.fits()) {
    page.Field("Room for",
               {fmt::format("{}{}", fit.replicas_uncertain ? "about " : "", Counted(fit.replicas, "such pod"))});
    page.Field("One more", {fit.replicas_cut_short ? fit.limited_by : "would be refused: " + fit.limited_by});
  }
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
    page.Line(
        fmt::format("Evicting {} would let it in{}:", Counted(std::ssize(advice.victims), "pod"),
                    advice.proven ? ", and no fewer would" : "; the search was cut short, so fewer might be enough"));
  }
  AddVictims(advice, page);
}

}  // namespace

std::string FitText(const FitAnswer& answer, Moment moment, Screen screen) {
  Page page(screen);
  page.Line(HeadlineOf(answer, moment));
  AddNotCounted(answer.passed_over, page);
  for (const WorkloadFit& fit : answer.workloads) AddWorkload(answer.model->managers, fit, page);
  AddEviction(answer, "", page);
  if (answer.not_admitted_again && !answer.model->residents.empty())
    AddNotAdmittedAgain(*answer.not_admitted_again, page);
  if (!answer.caveats.empty()) page.Line("");
  for (const estimator::Caveat& caveat : answer.caveats) page.Line("Caveat: " + caveat.text);
  AddPassedOver(answer.passed_over, page);
  return page.text();
}

std::string FitTable(const std::vector<FitAnswer>& answers, Moment moment, Screen screen) {
  std::vector<Page::Row> rows = {{"NODE", "FITS", "ROOM FOR", "SOURCE", "WHY NOT"}};
  std::map<std::string, Lines> notes;  // To the nodes.
  for (const FitAnswer& answer : answers) {
    const WorkloadFit& fit = answer.workloads[answer.headline];
    const std::string& node = answer.model->name();
    rows.push_back({node, FitsCell(answer.conclusion()) + (answer.fits() ? ButTextOf(answer) : ""),
                    std::to_string(fit.replicas), AgeText(ReadAt(answer.model->snapshot), moment),
                    answer.fits() ? "" : fit.limited_by});
    for (const std::string& pod : answer.not_admitted_again.value_or(Lines()))
      notes["A kubelet that restarts with this policy would reject " + pod].push_back(node);
    for (const std::string& caveat : TextsOf(answer.caveats)) notes["Caveat: " + caveat].push_back(node);
    for (const WorkloadFit& each : answer.workloads) {
      for (const std::string& note : ShortcomingNotes(each.workload, each.shortcomings)) notes[note].push_back(node);
      for (const std::string& text : TextsOf(each.workload.not_evaluated))
        notes[fmt::format("Not evaluated for {}: {}", each.workload.Title(), text)].push_back(node);
      for (const std::string& text : each.workload.warnings)
        notes[fmt::format("Warning for {}: {}", each.workload.Title(), text)].push_back(node);
    }
  }
  Page page(screen);
  AddNotCounted(answers.front().passed_over, page);
  page.Table(WithoutEmptyColumns(std::move(rows)));
  for (const auto& [note, nodes] : notes)
    page.Line(
        fmt::format("{} ({})", note, nodes.size() == answers.size() ? "all" : fmt::to_string(fmt::join(nodes, ", "))));
  for (const FitAnswer& answer : answers) AddEviction(answer, "On " + answer.model->name() + ":", page);
  AddPassedOver(answers.front().passed_over, page);
  return page.text();
}

}  // namespace cli
