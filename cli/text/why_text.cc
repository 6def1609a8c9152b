#include "cli/text/why_text.h"

#include <fmt/format.h>

#include <utility>

#include "base/text.h"
#include "cli/text/answer_text.h"
#include "cli/text/cluster_fit_text.h"

namespace cli {
namespace {

using fleet::Outlook;

std::string CountsText(const fleet::PodCounts& counts) {
  std::vector<std::string> parts;
  for (const auto& [count, state] : {std::pair(counts.running, "running"),
                                     {counts.starting, "starting"},
                                     {counts.waiting, "waiting for a node"},
                                     {counts.rejected, "rejected"},
                                     {counts.ended, "ended"}}) {
    if (count > 0) parts.push_back(fmt::format("{} {}", Counted(count, "pod"), state));
  }
  return parts.empty() ? "no pod exists now" : fmt::to_string(fmt::join(parts, ", "));
}

void AddRejected(const fleet::RejectedPods& rejected, Page& page) {
  page.Line("");
  page.Line(fmt::format("The kubelet of {} rejected {} with {}.", rejected.node,
                        rejected.count == 1 ? rejected.newest_pod : Counted(rejected.count, "pod"), rejected.reason));
  if (!rejected.event) {
    page.Field("It said", {rejected.kubelet_message});
    page.Field("Because", {"unknown: the node's agent has left no Event. Events are kept for an hour, and the agent "
                           "needs the right to write them"});
    return;
  }
  const kube::RejectionEvent& event = *rejected.event;
  page.Field("When",
             {fmt::format("{}{}", FormatTime(event.last),
                          event.pod == rejected.newest_pod && rejected.count == 1 ? "" : ", for " + event.pod)});
  const std::vector<std::string_view> causes = Split(event.explanation, ';');
  page.Field("Because", {causes.begin(), causes.end()});
}

std::string OutlookHeading(const Outlook& outlook) {
  const std::string nodes = FittingNodesText(outlook.fit, 0);
  if (outlook.of == Outlook::Of::kRejectedPod)
    return fmt::format("For a pod like {}, {} now.", outlook.pods.front(), nodes);
  if (outlook.of == Outlook::Of::kTemplate) return fmt::format("For a pod of its template, {}.", nodes);
  return fmt::format("{} {} for a node, and {}.", SomeNames(outlook.pods), outlook.pods.size() == 1 ? "waits" : "wait",
                     nodes);
}

void AddCures(const fleet::ClusterFit& fit, Page& page) {
  if (fit.conclusion() == estimator::Conclusion::kFits) return;
  NodesByText cures;
  for (const size_t node : fit.NodesWhere(0, estimator::Conclusion::kDoesNotFit)) {
    const std::string& cure = fit.fits[node].prospects.front().cure;
    if (!cure.empty()) cures[cure].push_back(fit.nodes[node].name);
  }
  if (cures.empty()) return;
  page.Line("");
  page.Line("Each of these would let it in:", 2);
  for (const auto& [cure, nodes] : cures) page.Line(fmt::format("{} (on {})", cure, SomeNames(nodes)), 4);
}

void AddOutlook(const Outlook& outlook, Page& page) {
  page.Line("");
  page.Line(OutlookHeading(outlook));
  if (!outlook.scheduler_message.empty()) page.Field("Scheduler", {outlook.scheduler_message});
  if (outlook.of == Outlook::Of::kWaitingPods && outlook.fit.conclusion() == estimator::Conclusion::kFits)
    page.Field("So", {"it waits for something that is not evaluated here, or its scheduler has yet to try it again"});
  AddNodesOfWorkload(outlook.fit, 0, page);
  AddCures(outlook.fit, page);
  AddEvictionAndNotes(outlook.fit, page);
}

}  // namespace

std::string WhyText(const fleet::Diagnosis& diagnosis, Screen screen) {
  Page page(screen);
  page.Line(fmt::format("{}: {}.", diagnosis.title, CountsText(diagnosis.counts)));
  if (diagnosis.rejected.empty() && diagnosis.outlooks.empty())
    page.Line("No pod waits for a node, and none was rejected.");
  page.Field("Note", diagnosis.notes);
  for (const fleet::RejectedPods& rejected : diagnosis.rejected) AddRejected(rejected, page);
  for (const Outlook& outlook : diagnosis.outlooks) AddOutlook(outlook, page);
  return page.text();
}

}  // namespace cli
