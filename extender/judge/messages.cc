#include "extender/judge/messages.h"

#include <algorithm>
#include <utility>

#include "kube/objects/pod_json.h"

namespace extender {
namespace {

constexpr std::string_view kSchedulerName = "cnr-scheduler";

std::string NonEmptyText(JsonView json) {
  std::string text = json.Required().String();
  if (text.empty()) json.Reject("is empty");
  return text;
}

[[noreturn]] void RejectWholeObjects(JsonView json) {
  json.Reject("whole objects are not taken", "set nodeCacheCapable: true for this extender");
}

}  // namespace

UnboundPod ReadUnboundPod(JsonView object) {
  const JsonView metadata = object.Required()["metadata"];
  UnboundPod unbound{.name_space = metadata["namespace"].String("default"),
                     .name = NonEmptyText(metadata["name"]),
                     .uid = NonEmptyText(metadata["uid"])};
  try {
    unbound.nominated_node = object["status"]["nominatedNodeName"].String();
    unbound.turned_away = object["spec"]["schedulerName"].String() == kSchedulerName &&
                          std::ranges::any_of(object["status"]["conditions"].Items(), [](JsonView condition) {
                            return condition["reason"].String() == "Unschedulable";
                          });
    unbound.pod = std::make_shared<const kube::Pod>(kube::ReadPod(object));
  } catch (const std::runtime_error& error) {
    unbound.problem = ProblemOf(error);
  }
  return unbound;
}

NodesRequest ReadNodesRequest(JsonView json) {
  if (json["Nodes"].Exists() && !json["NodeNames"].Exists()) RejectWholeObjects(json["Nodes"]);
  return {.pod = ReadUnboundPod(json["Pod"]), .nodes = json["NodeNames"].Required().Strings()};
}

BindRequest ReadBindRequest(JsonView json) {
  return {.name_space = NonEmptyText(json["PodNamespace"]),
          .name = NonEmptyText(json["PodName"]),
          .uid = NonEmptyText(json["PodUID"]),
          .node = NonEmptyText(json["Node"])};
}

PreemptRequest ReadPreemptRequest(JsonView json) {
  if (!json["NodeNameToVictims"].Members().empty()) RejectWholeObjects(json["NodeNameToVictims"]);
  PreemptRequest request{.pod = ReadUnboundPod(json["Pod"])};
  for (const auto& [node, victims] : json["NodeNameToMetaVictims"].Members()) {
    Victims& of_node = request.victims[std::string(node)];
    of_node.uids = victims["Pods"].Map([](JsonView pod) { return NonEmptyText(pod["UID"]); });
    of_node.budget_violations = victims["NumPDBViolations"].Integer();
  }
  return request;
}

Json ToJson(const FilterAnswer& answer) {
  return Json::Object()
      .Add("NodeNames", Json::ArrayOf(answer.passed))
      .Add("FailedNodes", Json::ObjectOf(answer.failed))
      .Add("FailedAndUnresolvableNodes", Json::ObjectOf(answer.unresolvable))
      .Add("Error", "");
}

Json ToJson(const VictimsByNode& victims) {
  const auto of_node = [](const Victims& one) {
    const auto pod_json = [](const std::string& uid) { return Json::Object().Add("UID", uid); };
    return Json::Object().Add("Pods", Json::ArrayOf(one.uids, pod_json)).Add("NumPDBViolations", one.budget_violations);
  };
  return Json::Object().Add("NodeNameToMetaVictims", Json::ObjectOf(victims, of_node));
}

Json ErrorJson(std::string_view error) { return Json::Object().Add("Error", error); }

}  // namespace extender
