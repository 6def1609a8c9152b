#include "estimator/manifests/custom_kinds.h"

#include <algorithm>
#include <array>
#include <cctype>

namespace estimator {
namespace {

using PodSets = std::vector<PodSet>;

// Its labels tell it from the others.
PodSet SetOf(std::string part, JsonView pod, int64_t count, StringMap labels) {
  PodSet set{.part = std::move(part), .pod = pod.Required(), .count = count, .labels = std::move(labels)};
  for (const auto& [key, value] : set.labels) set.of_set.push_back({.key = key, .values = {value}});
  return set;
}

PodSets OfJobSet(JsonView spec) {
  return spec["replicatedJobs"].Map([](JsonView one) {
    const std::string name = one["name"].Required().String();
    const JsonView job = one["template"]["spec"];
    const int64_t jobs = CountOr(one["replicas"], 1);
    PodSet set = SetOf(name, job["template"], jobs * PodsOfJob(job), {{"jobset.sigs.k8s.io/replicatedjob-name", name}});
    set.groups = jobs;
    set.group_number_label = "jobset.sigs.k8s.io/job-index";
    set.group_name_labels = {"job-name", "batch.kubernetes.io/job-name", "jobset.sigs.k8s.io/job-key"};
    set.group_infix = "-" + name + "-";
    return set;
  });
}

// Each replica is a group of `size` pods, its leader included.
PodSets OfLeaderWorkerSet(JsonView spec) {
  constexpr const char* kIndex = "leaderworkerset.sigs.k8s.io/worker-index";
  const JsonView group = spec["leaderWorkerTemplate"];
  const JsonView worker = group["workerTemplate"];
  const int64_t groups = CountOr(spec["replicas"], 1);
  const int64_t workers_in_each = std::max<int64_t>(CountOr(group["size"], 1) - 1, 0);
  PodSets sets = {
      SetOf("leader", group["leaderTemplate"].Exists() ? group["leaderTemplate"] : worker, groups, {{kIndex, "0"}}),
      SetOf("worker", worker, groups * workers_in_each, {{kIndex, "1"}})};
  sets.back().of_set = {{.key = kIndex, .op = kube::LabelRule::Operator::kNotIn, .values = {"0"}}};
  sets.front().for_each_replica = 1;
  sets.back().for_each_replica = workers_in_each;
  for (PodSet& set : sets) {
    set.groups = groups;
    set.group_number_label = "leaderworkerset.sigs.k8s.io/group-index";
    set.group_name_labels = {"leaderworkerset.sigs.k8s.io/group-key"};
  }
  return sets;
}

std::string InLowerCase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

// Each framework has its own key, such as pytorchReplicaSpecs.
PodSets OfReplicaSpecs(JsonView spec, const char* role_label, int64_t default_workers) {
  PodSets sets;
  for (const auto& [key, roles] : spec.Members()) {
    if (!key.ends_with("ReplicaSpecs")) continue;
    for (const auto& [name, one] : roles.Members()) {
      const std::string role = InLowerCase(name);
      const int64_t count = CountOr(one["replicas"], role == "worker" ? default_workers : 1);
      sets.push_back(SetOf(role, one["template"], count, {{role_label, role}}));
      if (role == "worker") sets.back().for_each_replica = 1;
    }
  }
  return sets;
}

PodSets OfTrainingJob(JsonView spec) { return OfReplicaSpecs(spec, "training.kubeflow.org/replica-type", 1); }
PodSets OfMpiJob(JsonView spec) { return OfReplicaSpecs(spec, "training.kubeflow.org/job-role", 0); }

// Mirrors GetWorkerGroupDesiredReplicas in ray-operator/controllers/ray/utils/util.go of KubeRay.
int64_t RayWorkers(JsonView group) {
  if (group["suspend"].Bool()) return 0;
  const int64_t wanted = std::min(CountOr(group["replicas"], 0), CountOr(group["maxReplicas"], INT32_MAX));
  return std::max(wanted, CountOr(group["minReplicas"], 0)) * CountOr(group["numOfHosts"], 1);
}

PodSets OfRayCluster(JsonView spec) {
  constexpr const char* kType = "ray.io/node-type";
  if (!spec.Exists()) return {};
  PodSets sets = {SetOf("head", spec["headGroupSpec"]["template"], 1, {{kType, "head"}})};
  if (spec["enableInTreeAutoscaling"].Bool())
    sets.front().warning = "its autoscaler's sidecar, and the workers that it may add, are not counted";
  for (const JsonView group : spec["workerGroupSpecs"].Items()) {
    const std::string name = group["groupName"].Required().String();
    sets.push_back(SetOf(name, group["template"], RayWorkers(group), {{kType, "worker"}, {"ray.io/group", name}}));
  }
  return sets;
}

PodSets OfRayJob(JsonView spec) {
  PodSets sets = OfRayCluster(spec["rayClusterSpec"]);
  if (sets.empty() || spec["submissionMode"].String("K8sJobMode") != "K8sJobMode") return sets;
  // As GetDefaultSubmitterTemplate in ray-operator/controllers/ray/common/job.go makes it.
  static const Json default_submitter = Json::Parse(R"({"spec": {"containers": [{"name": "ray-job-submitter",
      "resources": {"requests": {"cpu": "500m", "memory": "200Mi"}, "limits": {"cpu": "1", "memory": "1Gi"}}}]}})");
  const JsonView own = spec["submitterPodTemplate"];
  sets.push_back(SetOf("submitter", own.Exists() ? own : default_submitter.View(), 1, {}));
  return sets;
}

PodSets OfRayService(JsonView spec) { return OfRayCluster(spec["rayClusterConfig"]); }

PodSets OfVolcanoJob(JsonView spec) {
  PodSets sets;
  for (const JsonView task : spec["tasks"].Items()) {
    const std::string name = task["name"].String("default" + std::to_string(sets.size()));
    sets.push_back(SetOf(name, task["template"], CountOr(task["replicas"], 0), {{"volcano.sh/task-spec", name}}));
  }
  return sets;
}

PodSets OfRollout(JsonView spec) { return OneSet(spec["template"], spec, kRolloutsHashLabel); }
PodSets OfDeploymentConfig(JsonView spec) { return OneSet(spec["template"], spec, "deployment"); }

constexpr std::string_view kTrainingJobName = "training.kubeflow.org/job-name";

constexpr std::array<CustomKind, 15> kCustomKinds = {{
    {"jobset.x-k8s.io", "JobSet", "jobset.sigs.k8s.io/jobset-name", OfJobSet},
    {"leaderworkerset.x-k8s.io", "LeaderWorkerSet", "leaderworkerset.sigs.k8s.io/name", OfLeaderWorkerSet},
    {"kubeflow.org", "PyTorchJob", kTrainingJobName, OfTrainingJob},
    {"kubeflow.org", "TFJob", kTrainingJobName, OfTrainingJob},
    {"kubeflow.org", "XGBoostJob", kTrainingJobName, OfTrainingJob},
    {"kubeflow.org", "PaddleJob", kTrainingJobName, OfTrainingJob},
    {"kubeflow.org", "JAXJob", kTrainingJobName, OfTrainingJob},
    {"kubeflow.org", "MXJob", kTrainingJobName, OfTrainingJob},
    {"kubeflow.org", "MPIJob", kTrainingJobName, OfMpiJob},
    {"ray.io", "RayCluster", "ray.io/cluster", OfRayCluster},
    {"ray.io", "RayJob", "", OfRayJob},
    {"ray.io", "RayService", "", OfRayService},
    {"batch.volcano.sh", "Job", "volcano.sh/job-name", OfVolcanoJob},
    {"argoproj.io", "Rollout", "", OfRollout},
    {"apps.openshift.io", "DeploymentConfig", "deploymentconfig", OfDeploymentConfig},
}};

}  // namespace

std::span<const CustomKind> CustomKinds() { return kCustomKinds; }

const CustomKind* CustomKindOf(const InputObject& object) {
  for (const CustomKind& known : kCustomKinds) {
    if (known.kind != object.kind) continue;
    // OpenShift's templates still give its kinds the bare "v1".
    const std::string group = object.Group();
    if (group == known.group || (group.empty() && known.kind != "Job")) return &known;
  }
  return nullptr;
}

std::vector<PodSet> OneSet(JsonView pod, JsonView spec, const std::string& revision_label) {
  if (!pod.Exists()) return {};
  return {
      {.pod = pod, .count = CountOr(spec["replicas"], 1), .labels = {{revision_label, "new"}}, .for_each_replica = 1}};
}

// Mirrors wantActive in manageJob in pkg/controller/job/job_controller.go.
int64_t PodsOfJob(JsonView spec) {
  return std::min(CountOr(spec["parallelism"], 1), CountOr(spec["completions"], INT32_MAX));
}

}  // namespace estimator
