#include "cli/commands/doctor_extender.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "base/text.h"
#include "cli/cluster_view.h"

namespace cli {
namespace {

constexpr kube::Resource kLeases{"coordination.k8s.io", "v1", "leases"};
// A leader renews every 2 s, and a new pod is tried at once. The rest is for a long queue, and for this machine's
// clock.
constexpr std::chrono::seconds kPatience(60);
constexpr const char* kReadItsLogs = "read the logs of the pods with the label app.kubernetes.io/name=cnr-scheduler";

JsonView ScheduledCondition(const Json& pod) {
  for (const JsonView condition : pod["status"]["conditions"].Items()) {
    if (condition["type"].String() == "PodScheduled") return condition;
  }
  return {};
}

std::string NameOfPod(const Json& pod) {
  return fmt::format("{}/{}", pod["metadata"]["namespace"].String(), pod["metadata"]["name"].String());
}

}  // namespace

void CheckLeader(std::span<const Json> leases, WallTime now, Checks& checks) {
  const auto is_held = [now](const Json& lease) {
    const JsonView spec = lease["spec"];
    return !spec["holderIdentity"].String().empty() && spec["renewTime"].Exists() &&
           now - spec["renewTime"].ParseWith(ParseTime) < kPatience;
  };
  const auto held = std::ranges::count_if(leases, is_held);
  if (leases.empty()) {
    checks.Add("leader", Result::kFailed,
               {"cnr-scheduler has never had one", "install the chart with scheduler.enabled=true"});
  } else if (held == 0) {
    checks.Add("leader", Result::kFailed, {"nobody has renewed the Lease cnr-scheduler for a minute", kReadItsLogs});
  } else if (held > 1) {
    checks.Add("leader", Result::kFailed,
               {fmt::format("{} namespaces each have one, and neither knows of the other's binds", held),
                "enable the scheduler in only one release"});
  } else {
    checks.Add("leader", Result::kOk, {(*std::ranges::find_if(leases, is_held))["spec"]["holderIdentity"].String()});
  }
}

void CheckWaitingPods(std::span<const Json> pods, WallTime now, Checks& checks) {
  const char* const name = "waiting pods";
  const auto is_overlooked = [now](const Json& pod) {
    return !ScheduledCondition(pod).Exists() &&
           now - pod["metadata"]["creationTimestamp"].ParseWith(ParseTime) > kPatience;
  };
  const auto has_met_error = [](const Json& pod) {
    return ScheduledCondition(pod)["reason"].String() == "SchedulerError";
  };
  const auto found_no_extender = [&](const Json& pod) {
    const std::string message = ScheduledCondition(pod)["message"].String();
    return message.find("/filter") != std::string::npos && message.ends_with("connection refused");
  };
  if (const auto overlooked = std::ranges::find_if(pods, is_overlooked); overlooked != pods.end()) {
    checks.Add(name, Result::kFailed, {NameOfPod(*overlooked) + " has not been tried for over a minute", kReadItsLogs});
  } else if (const auto stopped = std::ranges::find_if(pods, found_no_extender); stopped != pods.end()) {
    checks.Add(name, Result::kFailed, {"the extender was not running for " + NameOfPod(*stopped), kReadItsLogs});
  } else if (const auto failed = std::ranges::find_if(pods, has_met_error); failed != pods.end()) {
    checks.Add(name, Result::kWarning,
               {fmt::format("the last try of {} failed: {}", NameOfPod(*failed),
                            ScheduledCondition(*failed)["message"].String()),
                fmt::format("if that lasts, {}", kReadItsLogs)});
  } else {
    checks.Add(name, Result::kOk, {fmt::format("{}, and none is overlooked", Counted(std::ssize(pods), "pod"))});
  }
}

void CheckOurScheduler(const NodeFlags& flags, Checks& checks) {
  try {
    ClusterView view({}, flags);
    const std::vector<Json> leases =
        view.client().ListAll({.resource = kLeases, .field_selector = "metadata.name=cnr-scheduler"});
    CheckLeader(leases, std::chrono::system_clock::now(), checks);
    const std::vector<Json> pods = view.client().ListAll(
        {.resource = kube::kPods,
         .field_selector = "spec.schedulerName=cnr-scheduler,spec.nodeName=,status.phase=Pending"});
    CheckWaitingPods(pods, std::chrono::system_clock::now(), checks);
  } catch (const std::runtime_error& error) {
    checks.Add("cluster", Result::kFailed, ProblemOf(error));
  }
}

}  // namespace cli
