#include "kube/objects/rejection_event.h"

#include <fmt/core.h>

#include <chrono>
#include <functional>
#include <utility>

#include "base/format/json.h"
#include "base/text.h"

namespace kube {
namespace {

constexpr const char* kOwnerAnnotation = "node.katalyst.kubewharf.io/rejected-owner";
constexpr size_t kLongestMessage = 1000;  // The newer Events API takes 1 KiB.

WallTime TimeOrEpoch(JsonView json) { return json.Exists() ? json.ParseWith(ParseTime) : WallTime(); }

}  // namespace

std::string NameOf(const RejectionEvent& event) {
  const size_t hash = std::hash<std::string>()(fmt::format("{} {} {}", event.node, event.owner, event.reason));
  return fmt::format("{}.{:x}.{:x}", kEventSource, hash,
                     std::chrono::nanoseconds(event.first.time_since_epoch()).count());
}

Json ToJson(const RejectionEvent& event) {
  Json metadata = Json::Object()
                      .Add("name", NameOf(event))
                      .Add("namespace", event.name_space)
                      .Add("annotations", Json::Object().Add(kOwnerAnnotation, event.owner));
  Json pod = Json::Object()
                 .Add("apiVersion", "v1")
                 .Add("kind", "Pod")
                 .Add("namespace", event.name_space)
                 .Add("name", event.pod)
                 .Add("uid", event.pod_uid);
  return Json::Object()
      .Add("apiVersion", "v1")
      .Add("kind", "Event")
      .Add("metadata", std::move(metadata))
      .Add("involvedObject", std::move(pod))
      .Add("type", "Warning")
      .Add("reason", event.reason)
      .Add("message", Excerpt(event.explanation, kLongestMessage))
      .Add("source", Json::Object().Add("component", kEventSource).Add("host", event.node))
      .Add("reportingComponent", kEventSource)
      .Add("reportingInstance", event.node)
      .Add("count", event.count)
      .Add("firstTimestamp", FormatTime(event.first))
      .Add("lastTimestamp", FormatTime(event.last));
}

RejectionEvent ReadRejectionEvent(JsonView json) {
  return {.name_space = json["metadata"]["namespace"].String(),
          .owner = json["metadata"]["annotations"][kOwnerAnnotation].String(),
          .reason = json["reason"].String(),
          .node = json["source"]["host"].String(),
          .pod = json["involvedObject"]["name"].String(),
          .pod_uid = json["involvedObject"]["uid"].String(),
          .explanation = json["message"].String(),
          .count = json["count"].Integer(1),
          .first = TimeOrEpoch(json["firstTimestamp"]),
          .last = TimeOrEpoch(json["lastTimestamp"])};
}

}  // namespace kube
