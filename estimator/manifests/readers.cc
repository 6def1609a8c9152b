#include "estimator/manifests/readers.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <optional>

#include "estimator/manifests/defaulting.h"
#include "estimator/manifests/validation.h"

namespace estimator {
namespace {

constexpr int64_t kMostGroupsToldApart = 10'000;

std::string NameOrMadeUp(const InputObject& object) {
  return object.json["metadata"]["name"].Exists() ? object.Name() : fmt::format("generated-{}", object.document);
}

kube::Selector SelectorOfLabels(const StringMap& labels) {
  kube::Selector selector;
  for (const auto& [key, value] : labels) selector.push_back({.key = key, .values = {value}});
  return selector;
}

kube::Selector SelectorOf(const InputObject& object, JsonView spec, JsonView pod) {
  const JsonView selector = spec["selector"];
  if (selector["matchLabels"].Exists() || selector["matchExpressions"].Exists()) return kube::ReadSelector(selector);
  const bool is_plain = object.kind == "ReplicationController" && selector.Exists();
  return SelectorOfLabels((is_plain ? selector : pod["metadata"]["labels"]).StringsByKey());
}

// A pod's owner is not kept, but the labels of other kinds of controller give theirs away.
kube::Selector OwnPodsOfController(const InputObject& object, JsonView spec, JsonView pod) {
  if (object.kind == "CronJob") return {};
  if (object.kind == "Job") return SelectorOfLabels({{"job-name", NameOrMadeUp(object)}});
  kube::Selector selector = SelectorOf(object, spec, pod);
  if (selector.empty()) return selector;
  const auto rule_out = [&](const char* label) {
    if (!pod["metadata"]["labels"][label].Exists())
      selector.push_back({.key = label, .op = kube::LabelRule::Operator::kDoesNotExist});
  };
  rule_out("job-name");
  if (object.kind != "Deployment") rule_out("pod-template-hash");
  if (object.kind != "Rollout") rule_out(kRolloutsHashLabel);
  if (object.kind != "StatefulSet" && object.kind != "DaemonSet") rule_out("controller-revision-hash");
  return selector;
}

void WarnIfIdle(const InputObject& object, Workload& workload) {
  const JsonView spec = object.json["spec"];
  if (spec["suspend"].Bool() || spec["runPolicy"]["suspend"].Bool() || object.json["status"]["completionTime"].Exists())
    workload.warnings.emplace_back("it is suspended or complete, and is counted as if it ran");
}

// These controllers keep each group of pods in a domain of its own, by terms that their webhooks add.
bool AsksForExclusiveTopology(const InputObject& object) {
  return std::ranges::any_of(object.json["metadata"]["annotations"].Members(),
                             [](const auto& member) { return member.first.ends_with("exclusive-topology"); });
}

// It errs toward yes, which only makes more workloads.
bool TellsGroupsApart(const InputObject& object, const PodSet& set) {
  const std::string text = object.json["spec"].Dump();
  const auto is_named = [&](const std::string& label) { return text.find('"' + label + '"') != std::string::npos; };
  return is_named(set.group_number_label) || std::ranges::any_of(set.group_name_labels, is_named);
}

// Without a `group`, all the set's pods, labelled as those of the first.
Workload ReadGroup(const InputObject& object, const CustomKind& kind, const PodSet& set, std::optional<int64_t> group,
                   const Additions& additions) {
  const std::string name = NameOrMadeUp(object);
  const std::string number = std::to_string(group.value_or(0));
  StringMap labels = set.labels;
  if (!kind.name_label.empty()) labels[std::string(kind.name_label)] = name;
  if (!set.group_number_label.empty()) labels[set.group_number_label] = number;
  for (const std::string& label : set.group_name_labels)
    labels[label] = fmt::format("{}{}{}", name, set.group_infix, number);
  Workload workload =
      ReadWorkload(object.kind, object.json["metadata"], set.pod, labels, object.default_namespace, &additions);
  workload.wanted = group ? set.count / set.groups : set.count;
  if (!set.part.empty()) {
    auto pod = std::make_shared<kube::Pod>(*workload.pod);
    pod->name += (pod->name.ends_with('-') ? "" : "-") + set.part + (group ? "-" + number : "");
    workload.pod = std::move(pod);
  }
  if (!kind.name_label.empty()) {
    workload.own_pods = set.of_set;
    workload.own_pods.push_back({.key = std::string(kind.name_label), .values = {name}});
    if (group) workload.own_pods.push_back({.key = set.group_number_label, .values = {number}});
  } else if (set.part.empty()) {
    workload.own_pods = OwnPodsOfController(object, object.json["spec"], set.pod);
  }
  if (!set.warning.empty()) workload.warnings.push_back(set.warning);
  if (AsksForExclusiveTopology(object)) workload.not_evaluated.push_back({.what = Unchecked::kExclusiveTopology});
  WarnIfIdle(object, workload);
  return workload;
}

}  // namespace

// A custom resource may share a kind's name, as Volcano's Job and OpenKruise's StatefulSet do. Its group has a dot.
bool IsBuiltInWorkload(const InputObject& object) {
  static const StringMap versions = {{"Pod", "v1"},
                                     {"ReplicationController", "v1"},
                                     {"Deployment", "apps/v1"},
                                     {"StatefulSet", "apps/v1"},
                                     {"DaemonSet", "apps/v1"},
                                     {"ReplicaSet", "apps/v1"},
                                     {"Job", "batch/v1"},
                                     {"CronJob", "batch/v1"}};
  const std::string group = object.Group();
  if (group.find('.') != std::string::npos) return false;
  const auto lower = [](unsigned char c) { return std::tolower(c); };
  for (const auto& [kind, version] : versions) {
    if (!std::ranges::equal(kind, object.kind, {}, lower, lower)) continue;
    if (!group.empty() && !version.starts_with(group + "/"))
      object.json["apiVersion"].Reject(fmt::format("must be {} for a {}", version, kind));
    if (kind != object.kind) object.json["kind"].Reject("must be spelt " + kind);
    return true;
  }
  const std::string version = object.json["apiVersion"].String();
  if ((version == "apps/v1" || version == "batch/v1") && object.kind != "ControllerRevision" &&
      !object.kind.ends_with("List"))
    object.json["kind"].Reject(version + " has no such kind");
  return false;
}

Workload ReadBuiltIn(const InputObject& object, const Additions& additions) {
  const JsonView metadata = object.json["metadata"];
  if (object.kind == "Pod") {
    Workload pod = ReadWorkload(object.kind, metadata, object.json, {}, object.default_namespace, &additions);
    AddUnknownFields(object.json, {}, pod.warnings);
    return pod;
  }
  const JsonView spec = object.kind == "CronJob" ? object.json["spec"]["jobTemplate"]["spec"] : object.json["spec"];
  Workload workload =
      ReadWorkload(object.kind, metadata, spec["template"].Required(),
                   ControllersLabels(object.kind, NameOrMadeUp(object), spec), object.default_namespace, &additions);
  if (object.kind.ends_with("Job")) {
    workload.wanted = PodsOfJob(spec);
  } else if (object.kind != "DaemonSet") {
    workload.wanted = CountOr(spec["replicas"], 1);
  }
  workload.own_pods = OwnPodsOfController(object, spec, spec["template"]);
  AddUnknownFields(object.json, spec, workload.warnings);
  WarnIfIdle(object, workload);
  if (!spec["volumeClaimTemplates"].Items().empty())
    workload.not_evaluated.push_back({.what = Unchecked::kVolumeClaimTemplates});
  return workload;
}

std::vector<Workload> ReadPodSet(const InputObject& object, const CustomKind& kind, const PodSet& set,
                                 const Additions& additions) {
  if (set.groups < 2 || !TellsGroupsApart(object, set)) return {ReadGroup(object, kind, set, std::nullopt, additions)};
  if (set.groups > kMostGroupsToldApart)
    Fail("its rules tell more groups of pods apart than the limit of {}", kMostGroupsToldApart);
  std::vector<Workload> workloads;
  workloads.reserve(static_cast<size_t>(set.groups));
  for (int64_t group = 0; group < set.groups; ++group)
    workloads.push_back(ReadGroup(object, kind, set, group, additions));
  return workloads;
}

}  // namespace estimator
