#include "estimator/manifests/workloads.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "base/error.h"
#include "base/format/yaml.h"
#include "base/text.h"
#include "estimator/manifests/defaulting.h"
#include "estimator/manifests/validation.h"

namespace estimator {
namespace {

struct Object {
  size_t document = 0;
  std::string kind;
  JsonView json;
  std::string_view default_namespace;
};

// A custom resource may share a kind's name, as Volcano's Job and OpenKruise's StatefulSet do.
bool IsWorkload(const Object& object) {
  static const StringMap groups = {
      {"Pod", ""},           {"ReplicationController", ""}, {"Deployment", "apps"}, {"StatefulSet", "apps"},
      {"DaemonSet", "apps"}, {"ReplicaSet", "apps"},        {"Job", "batch"},       {"CronJob", "batch"}};
  const std::string version = object.json["apiVersion"].String();
  const auto lower = [](unsigned char c) { return std::tolower(c); };
  for (const auto& [kind, group] : groups) {
    if (!std::ranges::equal(kind, object.kind, {}, lower, lower)) continue;
    if (version.find('/') != std::string::npos && !version.starts_with(group + "/")) return false;
    if (kind != object.kind) object.json["kind"].Reject("must be spelt " + kind);
    return true;
  }
  // Passing over a slip would leave its pods out of the count.
  if ((version == "apps/v1" || version == "batch/v1") && object.kind != "ControllerRevision" &&
      !object.kind.ends_with("List"))
    object.json["kind"].Reject(version + " has no such kind");
  return false;
}

// The items of a typed list, as the API server sends it, name no kind.
void Flatten(size_t document, JsonView json, std::string kind, std::vector<Object>& objects) {
  if (json.IsArray()) {
    for (const JsonView item : json.Items()) Flatten(document, item, kind, objects);
    return;
  }
  if (!json.IsObject()) json.Reject("expected a Kubernetes object, with apiVersion and kind");
  if (kind.empty()) json["kind"].Required();
  kind = json["kind"].String(kind);
  if (kind.ends_with("List") && (kind == "List" || json["items"].IsArray())) {
    for (const JsonView item : json["items"].Items()) Flatten(document, item, kind.substr(0, kind.size() - 4), objects);
  } else {
    objects.push_back({document, kind, json});
  }
}

std::string NameOf(const Object& object) {
  const JsonView metadata = object.json["metadata"];
  return metadata.IsObject() && metadata["name"].IsString() ? metadata["name"].String() : "";
}

std::string Key(std::string_view kind, const Object& in_namespace_of, std::string_view name) {
  return fmt::format("{} {}/{}", kind,
                     in_namespace_of.json["metadata"]["namespace"].String(in_namespace_of.default_namespace), name);
}

// The key of the workload that made `owner`, going by the name that it was given; empty if it looks made by hand. A
// ReplicaSet is its Deployment's name and the template's hash, and a Job its CronJob's name and a time: see getJobName
// in pkg/controller/cronjob/cronjob_controllerv2.go.
std::string KeyOfMaker(JsonView owner, const Object& object) {
  const std::string kind = owner["kind"].String();
  const std::string name = owner["name"].String();
  const size_t dash = name.rfind('-');
  const std::string stem = name.substr(0, dash);
  const std::string suffix = dash == std::string::npos ? "" : name.substr(dash + 1);
  if (kind == "Job" && ParseInteger<uint64_t>(suffix)) return Key("CronJob", object, stem);
  if (kind == "ReplicaSet" && suffix == object.json["metadata"]["labels"]["pod-template-hash"].String())
    return Key("Deployment", object, stem);
  return "";
}

// The key of the one among `workloads` that owns the object, if only through an owner that the input lacks. Or empty.
std::string OwnerIn(const std::multiset<std::string>& workloads, const Object& object) {
  for (const JsonView owner : object.json["metadata"]["ownerReferences"].Items()) {
    const std::string kind = owner["kind"].String();
    std::string key = Key(kind, object, owner["name"].String());
    if (workloads.contains(key) && kind != object.kind) return key;
    key = KeyOfMaker(owner, object);
    if (workloads.contains(key)) return key;
  }
  return "";
}

// Empty for a workload that counts. `uids` are those seen so far.
std::string WhyPassedOver(const Object& object, const std::multiset<std::string>& owners, std::set<std::string>& uids) {
  if (!IsWorkload(object)) return "not a kind of workload that is read";
  if (const std::string owner = OwnerIn(owners, object); !owner.empty()) return "counted with " + owner;
  const std::string uid = object.json["metadata"]["uid"].String();
  if (uids.contains(uid)) return "it stands twice";
  if (!uid.empty()) uids.insert(uid);
  return "";
}

int64_t Count(JsonView json, int64_t fallback) { return json.Exists() ? json.Between(0, INT32_MAX) : fallback; }

Workload Read(const Object& object) {
  const JsonView metadata = object.json["metadata"];
  if (object.kind == "Pod") {
    Workload pod = ReadWorkload(object.kind, metadata, object.json, {}, object.default_namespace);
    AddUnknownFields(object.json, {}, pod.warnings);
    return pod;
  }
  const JsonView spec = object.kind == "CronJob" ? object.json["spec"]["jobTemplate"]["spec"] : object.json["spec"];
  const std::string name = metadata["name"].Exists() ? NameOf(object) : fmt::format("generated-{}", object.document);
  Workload workload = ReadWorkload(object.kind, metadata, spec["template"].Required(),
                                   ControllersLabels(object.kind, name, spec), object.default_namespace);
  if (object.kind.ends_with("Job")) {
    // Mirrors wantActive in manageJob in pkg/controller/job/job_controller.go, for a Job that has just begun.
    workload.wanted = std::min(Count(spec["parallelism"], 1), Count(spec["completions"], INT32_MAX));
  } else if (object.kind != "DaemonSet") {
    workload.wanted = Count(spec["replicas"], 1);
  }
  AddUnknownFields(object.json, spec, workload.warnings);
  if (object.json["spec"]["suspend"].Bool() || object.json["status"]["completionTime"].Exists())
    workload.warnings.emplace_back("it is suspended or complete, and is counted as if it ran");
  if (!spec["volumeClaimTemplates"].Items().empty())
    workload.not_evaluated.push_back({.what = Unchecked::kVolumeClaimTemplates});
  return workload;
}

// What the input's other objects say about its workloads.
struct Context {
  std::multiset<std::string> owners;
  std::map<std::string, int64_t> least_replicas;  // By workload.
  std::map<std::string, int64_t> priorities;      // By class.

  void Note(const Object& object) {
    const JsonView spec = object.json["spec"];
    if (object.kind != "Pod" && IsWorkload(object)) owners.insert(Key(object.kind, object, NameOf(object)));
    if (object.kind == "PriorityClass" && object.json["value"].Exists())
      priorities[NameOf(object)] = object.json["value"].Integer();
    if (object.kind != "HorizontalPodAutoscaler") return;
    const JsonView target = spec["scaleTargetRef"];
    least_replicas[Key(target["kind"].String(), object, target["name"].String())] = Count(spec["minReplicas"], 1);
  }

  void Apply(const Object& object, Workload& workload) const {
    if (!workload.pod->priority && priorities.contains(workload.priority_class)) {
      auto pod = std::make_shared<kube::Pod>(*workload.pod);
      pod->priority = priorities.at(workload.priority_class);
      workload.pod = std::move(pod);
    }
    if (object.kind == "Pod") return;
    const std::string key = Key(object.kind, object, NameOf(object));
    // Not by count(), which for many workloads of one name would take quadratic time.
    const auto second = std::next(owners.lower_bound(key));
    if (second != owners.end() && *second == key)
      workload.warnings.emplace_back("another in the input has the same name, and each is counted");
    if (const auto least = least_replicas.find(key); least != least_replicas.end()) {
      workload.wanted = std::max(workload.wanted, least->second);
      workload.warnings.push_back(
          fmt::format("it has an autoscaler, and is counted with {} replicas", workload.wanted));
    }
  }
};

template <typename Work>
void InDocument(const Object& object, const Work& work) {
  try {
    work();
  } catch (const std::runtime_error& error) {
    // The context is made only now, since an input may have a million objects.
    const std::string title = Excerpt(object.kind + " " + NameOf(object));
    throw Error(KindOf(error), ProblemOf(error).Within(fmt::format("document {} ({})", object.document, Trim(title))));
  }
}

}  // namespace

std::string DaemonSetName(const kube::Pod& pod) {
  constexpr size_t kSuffix = 6;
  const size_t size = pod.name.size();
  return size > kSuffix && pod.name[size - kSuffix] == '-' ? pod.name.substr(0, size - kSuffix) : pod.name;
}

Input ReadWorkloads(std::string_view text, const InputLimits& limits, std::string_view default_namespace) {
  const std::vector<Json> documents = ParseDocuments(text, limits.bytes);
  std::vector<Object> objects;
  for (size_t i = 0; i < documents.size(); ++i) {
    if (documents[i].View().Exists())
      WithContext(fmt::format("document {}", i + 1), [&] { Flatten(i + 1, documents[i].View(), "", objects); });
  }
  for (Object& object : objects) object.default_namespace = default_namespace;
  Context context;
  for (const Object& object : objects) InDocument(object, [&] { context.Note(object); });
  Input input;
  std::set<std::string> uids;
  int64_t pods = 0;
  for (const Object& object : objects) {
    InDocument(object, [&] {
      if (std::string reason = WhyPassedOver(object, context.owners, uids); !reason.empty()) {
        input.passed_over.push_back({object.kind, NameOf(object), std::move(reason)});
        return;
      }
      Workload& workload = input.workloads.emplace_back(Read(object));
      context.Apply(object, workload);
      pods += workload.wanted;
      if (pods > limits.pods) Fail("the input has more than the limit of {} pods", limits.pods);
    });
  }
  if (!input.workloads.empty()) return input;
  Fail("the input has no Pod, Deployment, StatefulSet, DaemonSet, ReplicaSet, Job or CronJob{}",
       objects.empty() ? "" : fmt::format("; it begins with a {}", Excerpt(objects.front().kind)));
}

}  // namespace estimator
