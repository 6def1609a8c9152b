#include "estimator/manifests/workloads.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <map>
#include <set>

#include "base/error.h"
#include "base/format/yaml.h"
#include "base/text.h"
#include "estimator/manifests/readers.h"
#include "estimator/manifests/uncounted.h"

namespace estimator {
namespace {

// The key of the workload that made `owner`, going by the name that it was given; empty if it looks made by hand. A
// ReplicaSet is its Deployment's name and the template's hash, and a Job its CronJob's name and a time: see getJobName
// in pkg/controller/cronjob/cronjob_controllerv2.go.
std::string KeyOfMaker(JsonView owner, const InputObject& object) {
  const std::string kind = owner["kind"].String();
  const std::string name = owner["name"].String();
  const size_t dash = name.rfind('-');
  const std::string stem = name.substr(0, dash);
  const std::string suffix = dash == std::string::npos ? "" : name.substr(dash + 1);
  const JsonView labels = object.json["metadata"]["labels"];
  if (kind == "Job" && ParseInteger<uint64_t>(suffix)) return object.KeyOf("CronJob", stem);
  if (kind != "ReplicaSet") return "";
  if (suffix == labels["pod-template-hash"].String()) return object.KeyOf("Deployment", stem);
  return suffix == labels[kRolloutsHashLabel].String() ? object.KeyOf("Rollout", stem) : "";
}

std::string AutoscalerWarning(int64_t replicas) {
  return fmt::format("it has an autoscaler, and is counted with {} replicas", replicas);
}

bool BearsOnOthers(const std::string& kind) {
  return kind == "HorizontalPodAutoscaler" || kind == "PriorityClass" || kind == "LimitRange" || kind == "RuntimeClass";
}

// Reads the objects twice: first for what they say about each other, and then for their pods.
class InputReader {
 public:
  explicit InputReader(const InputLimits& limits) : limits_(limits) {}

  void Note(const InputObject& object) {
    const JsonView spec = object.json["spec"];
    additions_.Note(object);
    if (object.kind == "Pod") {
      exported_pods_.Note(object);
    } else if (IsBuiltInWorkload(object) || CustomKindOf(object) != nullptr) {
      owners_.insert(object.Key());
    }
    if (object.kind == "Deployment") deployments_.emplace(object.Key(), spec);
    if (object.kind == "Rollout" && spec["workloadRef"]["scaleDown"].String("never") != "never")
      successors_[object.KeyOf("Deployment", spec["workloadRef"]["name"].String())] = object.Key();
    if (object.kind == "PriorityClass" && object.json["value"].Exists())
      priorities_[object.Name()] = object.json["value"].Integer();
    if (object.kind != "HorizontalPodAutoscaler") return;
    const JsonView target = spec["scaleTargetRef"];
    least_replicas_[object.KeyOf(target["kind"].String(), target["name"].String())] = CountOr(spec["minReplicas"], 1);
  }

  void Read(const InputObject& object) {
    const CustomKind* const custom = CustomKindOf(object);
    if (custom == nullptr && !IsBuiltInWorkload(object)) {
      PassOverUnread(object);
    } else if (std::string reason = WhyCountedAlready(object); !reason.empty()) {
      input_.passed_over.push_back({object.kind, object.Name(), std::move(reason)});
    } else if (custom == nullptr) {
      Add(object, WithItsAutoscaler(object, ReadBuiltIn(object, additions_)));
    } else {
      ReadCustom(object, *custom);
    }
  }

  Input Finish() && { return std::move(input_); }

 private:
  void PassOverUnread(const InputObject& object) {
    if (MakesPods(object)) {
      PassOverMaker(object, "its kind is not one that cnr-agent can read");
    } else if (BearsOnOthers(object.kind)) {
      input_.passed_over.push_back(
          {object.kind, object.Name(), "it makes no pods, but the workloads were read with its settings"});
    } else {
      input_.passed_over.push_back({object.kind, object.Name(), "no pods were found in it"});
    }
  }

  void PassOverMaker(const InputObject& object, std::string_view why) {
    if (exported_pods_.HasThoseOf(object)) {
      input_.passed_over.push_back({object.kind, object.Name(), "its pods are in the input, and are counted"});
      return;
    }
    input_.passed_over.push_back(
        {object.kind, object.Name(),
         fmt::format("{}; where it runs, `{}` exports its pods for the input", why, CommandThatExportsPodsOf(object)),
         /*makes_pods=*/true});
  }

  void ReadCustom(const InputObject& object, const CustomKind& kind) {
    const JsonView spec = object.json["spec"];
    std::vector<PodSet> sets = kind.pod_sets(spec);
    // A Rollout may borrow a Deployment's template.
    const auto lender = deployments_.find(object.KeyOf("Deployment", spec["workloadRef"]["name"].String()));
    if (sets.empty() && spec["workloadRef"].Exists() && lender != deployments_.end())
      sets = OneSet(lender->second["template"], spec, kRolloutsHashLabel);
    if (sets.empty()) PassOverMaker(object, "it has no pod template of its own");
    const auto least = least_replicas_.find(object.Key());
    for (PodSet& set : sets) {
      if (least != least_replicas_.end() && least->second * set.for_each_replica > set.count) {
        set.count = least->second * set.for_each_replica;
        if (!set.group_number_label.empty()) set.groups = least->second;
        set.warning = AutoscalerWarning(least->second);
      }
      for (Workload& workload : ReadPodSet(object, kind, set, additions_)) {
        workload.is_one_of_several_roles = sets.size() > 1;
        Add(object, std::move(workload));
      }
    }
  }

  // The key of the workload that owns the object, if only through an owner that the input lacks. Or empty.
  std::string OwnerOf(const InputObject& object) const {
    const JsonView metadata = object.json["metadata"];
    const std::vector<JsonView> references = metadata["ownerReferences"].Items();
    for (const JsonView owner : references) {
      const std::string kind = owner["kind"].String();
      std::string key = object.KeyOf(kind, owner["name"].String());
      if (owners_.contains(key) && kind != object.kind) return key;
      key = KeyOfMaker(owner, object);
      if (owners_.contains(key)) return key;
    }
    if (references.empty()) return "";
    for (const CustomKind& kind : CustomKinds()) {
      if (kind.name_label.empty() || kind.kind == object.kind) continue;
      const JsonView name = metadata["labels"][kind.name_label];
      if (name.Exists() && owners_.contains(object.KeyOf(kind.kind, name.String())))
        return object.KeyOf(kind.kind, name.String());
    }
    return "";
  }

  // Empty for a workload that counts.
  std::string WhyCountedAlready(const InputObject& object) {
    if (const std::string owner = OwnerOf(object); !owner.empty()) return "counted with " + owner;
    if (object.kind == "Deployment" && successors_.contains(object.Key()))
      return "counted with " + successors_.at(object.Key());
    const std::string uid = object.json["metadata"]["uid"].String();
    return uid.empty() || uids_.insert(uid).second ? "" : "it is in the input twice";
  }

  void Add(const InputObject& object, Workload workload) {
    if (!workload.pod->priority && priorities_.contains(workload.priority_class)) {
      auto pod = std::make_shared<kube::Pod>(*workload.pod);
      pod->priority = priorities_.at(workload.priority_class);
      workload.pod = std::move(pod);
    }
    if (object.kind != "Pod") WarnOfNamesake(object.Key(), workload);
    if (workload.wanted > limits_.pods - pods_) Fail("the input has more than the limit of {} pods", limits_.pods);
    pods_ += workload.wanted;
    input_.workloads.push_back(std::move(workload));
  }

  void WarnOfNamesake(const std::string& key, Workload& workload) const {
    // Not by count(), which for many workloads of one name would take quadratic time.
    const auto second = std::next(owners_.lower_bound(key));
    if (second != owners_.end() && *second == key)
      workload.warnings.emplace_back("another in the input has the same name, and each is counted");
  }

  Workload WithItsAutoscaler(const InputObject& object, Workload workload) const {
    const auto least = object.kind == "Pod" ? least_replicas_.end() : least_replicas_.find(object.Key());
    if (least == least_replicas_.end()) return workload;
    workload.wanted = std::max(workload.wanted, least->second);
    workload.warnings.push_back(AutoscalerWarning(workload.wanted));
    return workload;
  }

  const InputLimits& limits_;
  Additions additions_;
  ExportedPods exported_pods_;
  std::multiset<std::string> owners_;
  std::map<std::string, JsonView> deployments_;    // Their specs, by key.
  std::map<std::string, int64_t> least_replicas_;  // By workload.
  std::map<std::string, int64_t> priorities_;      // By class.
  StringMap successors_;                           // By Deployment, the Rollout that scales it down.
  std::set<std::string> uids_;
  int64_t pods_ = 0;
  Input input_;
};

void InFile(std::string_view name, const std::function<void()>& work) {
  if (name.empty()) {
    work();
  } else {
    WithContext(name, work);
  }
}

// Its manifests stand between a heading and notes that are not YAML.
void RefuseHelmsReport(std::string_view text) {
  const std::string_view start = text.substr(0, 1024);
  if (start.find("\nLAST DEPLOYED: ") != std::string_view::npos && start.find("NAME: ") != std::string_view::npos)
    Fail({.cause = "this is the report of `helm install --dry-run`, which has more than manifests in it",
          .fix = "use `helm template` with the same arguments"});
}

[[noreturn]] void FailForLackOfWorkloads(const Input& input) {
  const auto maker = std::ranges::find_if(input.passed_over, &PassedOver::makes_pods);
  if (maker != input.passed_over.end())
    Fail("{} {} cannot be counted: {}", Excerpt(maker->kind), Excerpt(maker->name), maker->reason);
  Fail("the input has no Pod, Deployment or other workload{}",
       input.passed_over.empty() ? "" : fmt::format("; it begins with a {}", Excerpt(input.passed_over.front().kind)));
}

}  // namespace

std::string DaemonSetName(const kube::Pod& pod) {
  constexpr size_t kSuffix = 6;
  const size_t size = pod.name.size();
  return size > kSuffix && pod.name[size - kSuffix] == '-' ? pod.name.substr(0, size - kSuffix) : pod.name;
}

Input ReadWorkloads(std::string_view text, const InputLimits& limits, std::string_view default_namespace) {
  const ManifestFile file{.text = text};
  return ReadWorkloads(std::span(&file, 1), limits, default_namespace);
}

Input ReadWorkloads(std::span<const ManifestFile> files, const InputLimits& limits,
                    std::string_view default_namespace) {
  std::vector<std::vector<Json>> documents;  // By file.
  std::vector<InputObject> objects;
  size_t bytes_used = 0;
  for (const ManifestFile& file : files) {
    InFile(file.name, [&] {
      RefuseHelmsReport(file.text);
      std::vector<InputObject> more = ObjectsOf(
          documents.emplace_back(ParseDocuments(file.text, limits.bytes, bytes_used)), default_namespace, file.name);
      if (objects.empty()) {
        objects = std::move(more);
      } else {
        std::ranges::move(more, std::back_inserter(objects));
      }
    });
  }
  InputReader reader(limits);
  for (const auto step : {&InputReader::Note, &InputReader::Read}) {
    for (const InputObject& object : objects) {
      try {
        (reader.*step)(object);
      } catch (const std::runtime_error& error) {
        FailIn(object, error);  // The context is made only now, since an input may have a million objects.
      }
    }
  }
  Input input = std::move(reader).Finish();
  if (input.workloads.empty())
    InFile(files.size() == 1 ? files.front().name : "", [&] { FailForLackOfWorkloads(input); });
  return input;
}

void SetReplicas(int64_t replicas, const InputLimits& limits, Input& input) {
  int64_t pods = 0;
  for (Workload& workload : input.workloads) {
    if (workload.kind == "DaemonSet") continue;
    if (workload.is_one_of_several_roles) {
      Fail({.cause = fmt::format("{} is one of several roles of its object, so one count cannot be meant for all",
                                 workload.Title()),
            .fix = "set the counts in the file"});
    }
    std::erase(workload.warnings, AutoscalerWarning(workload.wanted));
    workload.wanted = replicas;
    pods += replicas;
    if (pods > limits.pods) Fail("that makes more than the limit of {} pods", limits.pods);
  }
  if (std::ranges::all_of(input.workloads, [](const Workload& one) { return one.kind == "DaemonSet"; }))
    Fail("a DaemonSet has one pod on each node, and the input has no other workload");
}

}  // namespace estimator
