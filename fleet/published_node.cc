#include "fleet/published_node.h"

#include <utility>

#include "base/format/json.h"
#include "base/text.h"
#include "estimator/node/preparation.h"

namespace fleet {
namespace {

JsonView ConditionOfType(JsonView object, std::string_view type) {
  for (const JsonView condition : object["status"]["conditions"].Items()) {
    if (condition["type"].String() == type) return condition;
  }
  return {};
}

Problem WhyUntrusted(JsonView object, bool has_state) {
  const JsonView ready = ConditionOfType(object, "AgentReady");
  if (!ready.Exists()) return {.cause = "its CNR was not written by cnr-agent", .fix = "run the agent there"};
  if (ready["status"].String() != "True") return {.cause = "its agent has stopped", .fix = "start it again"};
  if (const JsonView healthy = ConditionOfType(object, "SourcesHealthy"); healthy["reason"].String() == "SourceFailing")
    return {.cause = "its agent is failing: " + Excerpt(healthy["message"].String(), 300)};
  if (has_state) return {};
  if (ConditionOfType(object, "AllocationsComplete")["reason"].String() == "KubeletReporterOff")
    return {.cause = "its agent does not read the kubelet", .fix = "switch the kubelet reporter on"};
  return {.cause = "its CNR has no admission state, as that of cnr-agent 0.1.0 has none", .fix = "upgrade its agent"};
}

// Without what its CNR's state says.
NodeRecord BareRecordOf(const NodeParts& parts, WallTime read_at) {
  NodeRecord record{.name = parts.name};
  if (!parts.node.node) return record;
  snapshot::Snapshot& snapshot = record.snapshot.emplace();
  snapshot.node_name = parts.name;
  snapshot.taken = read_at;
  snapshot.node = parts.node.node;
  snapshot.pods = parts.pods;
  snapshot.holders_may_lag = true;
  snapshot.cnr = parts.cnr ? parts.cnr->facts : snapshot::CnrFacts();
  return record;
}

}  // namespace

PublishedNode ReadPublishedNode(JsonView object) {
  PublishedNode published;
  try {
    const bool ready = ConditionOfType(object, "Ready")["status"].String() == "True";
    published.node = kube::ReadNode(object);
    if (!ready) published.problem = {.cause = "it is not Ready"};
  } catch (const std::runtime_error& error) {
    published.problem = ProblemOf(error).Within("its Node cannot be read");
  }
  return published;
}

PublishedCnr ReadPublishedCnr(JsonView object) {
  PublishedCnr published;
  try {
    for (const JsonView owner : object["metadata"]["ownerReferences"].Items()) {
      if (owner["kind"].String() == "Node") published.node_uid = owner["uid"].String();
    }
    snapshot::Snapshot facts;
    estimator::AddCnr(object, facts);
    published.facts = std::move(*facts.cnr);
    published.state = cnr::FindAdmissionState(object);
    published.problem = WhyUntrusted(object, published.state.has_value());
  } catch (const std::runtime_error& error) {
    published.problem = ProblemOf(error).Within("its CNR cannot be read");
  }
  return published;
}

Problem WhyUnknown(const NodeParts& parts) {
  if (!parts.node.problem.empty()) return parts.node.problem;
  if (!parts.cnr) return {.cause = "it has no CNR", .fix = "run the agent there"};
  if (!parts.cnr->node_uid.empty() && parts.cnr->node_uid != parts.node.node->uid)
    return {.cause = "its CNR is that of an earlier Node of this name", .fix = "check that its agent runs"};
  return parts.cnr->problem.empty() ? parts.unread_pod : parts.cnr->problem;
}

NodeRecord LastKnownRecordOf(const NodeParts& parts, WallTime read_at, cnr::AdmissionDecoder& decoder) {
  NodeRecord record = BareRecordOf(parts, read_at);
  try {
    decoder.Decode(*parts.cnr->state, *record.snapshot);
  } catch (const std::runtime_error& error) {
    record.unknown = ProblemOf(error).Within("its CNR cannot be read");
  }
  return record;
}

NodeRecord RecordOf(const NodeParts& parts, WallTime read_at, cnr::AdmissionDecoder& decoder) {
  Problem unknown = WhyUnknown(parts);
  if (unknown.empty()) return LastKnownRecordOf(parts, read_at, decoder);
  NodeRecord record = BareRecordOf(parts, read_at);
  record.unknown = std::move(unknown);
  return record;
}

}  // namespace fleet
