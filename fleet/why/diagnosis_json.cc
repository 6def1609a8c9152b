#include "fleet/why/diagnosis_json.h"

#include <utility>

#include "fleet/fit/cluster_fit_json.h"

namespace fleet {
namespace {

Json RejectedJson(const RejectedPods& rejected) {
  const auto& event = rejected.event;
  return Json::Object()
      .Add("node", rejected.node)
      .Add("reason", rejected.reason)
      .Add("count", rejected.count)
      .Add("newestPod", rejected.newest_pod)
      .Add("kubeletMessage", rejected.kubelet_message)
      .Add("explanation", event ? Json(event->explanation) : Json())
      .Add("explainedPod", event ? Json(event->pod) : Json())
      .Add("time", event ? Json(FormatTime(event->last)) : Json());
}

Json NodeOutlookJson(const Outline& node, const NodeFit& fit) {
  Json json = Json::Object().Add("node", node.name);
  if (!node.is_candidate())
    return json.Add("conclusion", NameOf(estimator::Conclusion::kUnknown)).Add("unknown", node.unknown.Text());
  const Prospect& prospect = fit.prospects.front();
  return json.Add("conclusion", NameOf(prospect.conclusion))
      .AddIfAny("reason", prospect.reason)
      .AddIfAny("details", prospect.details)
      .AddIfAny("wouldFitAs", Json::ArrayOf(prospect.would_fit_as))
      .AddIfAny("cure", prospect.cure)
      .AddIfAny("notEvaluated", Json::ArrayOf(TextsOf(prospect.not_evaluated)))
      .AddIfAny("caveats", Json::ArrayOf(TextsOf(fit.caveats)));
}

const char* NameOf(Outlook::Of of) {
  if (of == Outlook::Of::kWaitingPods) return "WaitingPods";
  return of == Outlook::Of::kRejectedPod ? "RejectedPod" : "Template";
}

Json OutlookJson(const Outlook& outlook) {
  Json nodes = Json::Array();
  for (size_t node = 0; node < outlook.fit.nodes.size(); ++node) {
    if (outlook.fit.nodes[node].selected) nodes.Push(NodeOutlookJson(outlook.fit.nodes[node], outlook.fit.fits[node]));
  }
  return SummaryJson(outlook.fit)
      .Add("of", NameOf(outlook.of))
      .Add("pods", Json::ArrayOf(outlook.pods))
      .Add("schedulerMessage", outlook.scheduler_message)
      .Add("nodes", std::move(nodes));
}

}  // namespace

Json ToJson(const Diagnosis& diagnosis) {
  const PodCounts& counts = diagnosis.counts;
  Json pods = Json::Object()
                  .Add("running", counts.running)
                  .Add("starting", counts.starting)
                  .Add("waiting", counts.waiting)
                  .Add("rejected", counts.rejected)
                  .Add("ended", counts.ended);
  return Json::Object()
      .Add("subject", diagnosis.title)
      .Add("pods", std::move(pods))
      .Add("rejections", Json::ArrayOf(diagnosis.rejected, RejectedJson))
      .Add("outlooks", Json::ArrayOf(diagnosis.outlooks, OutlookJson))
      .Add("notes", Json::ArrayOf(diagnosis.notes));
}

}  // namespace fleet
