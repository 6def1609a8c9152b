// The files named here are in cluster-autoscaler/cloudprovider/gce of kubernetes/autoscaler.
#include "estimator/templates/gce/gce.h"

#include <algorithm>

#include "base/error.h"
#include "base/format/merge_patch.h"
#include "base/format/yaml.h"
#include "base/text.h"
#include "estimator/templates/origins.h"

namespace estimator {
namespace {

using kube::Quantity;

constexpr const char* kGpu = "nvidia.com/gpu";

// Types may be given by URL.
std::string LastPart(const std::string& path) { return path.substr(path.rfind('/') + 1); }

bool IsOfFamily(std::string_view type, std::initializer_list<std::string_view> families) {
  return std::ranges::count(families, type.substr(0, type.find('-'))) > 0;
}

bool IsArm(std::string_view type) { return IsOfFamily(type, {"t2a", "c4a", "n4a", "a4x"}); }

void ReadMetadata(JsonView items, KubeEnv& env) {
  Json file;
  for (const JsonView item : items.Items()) {
    const std::string key = item["key"].String();
    WithContext("the metadata item " + Excerpt(key), [&] {
      if (key == "kube-env") env = ParseKubeEnv(item["value"].Required().String());
      if (key == "kubelet-config") file = ParseDocument(item["value"].String());
    });
  }
  env.kubelet = ApplyMergePatch(file.View(), env.kubelet.View());
}

MachineType SizeOf(const std::string& type, std::vector<std::string>& assumptions) {
  if (auto custom = CustomMachineType(type)) return *custom;
  if (auto common = CommonMachineType(type)) {
    assumptions.push_back(fmt::format("{} is taken from its name to have {} CPUs and {} of memory", type, common->cpus,
                                      Quantity::Bytes(common->memory).ToString()));
    return *common;
  }
  Fail({.cause = fmt::format("the size of the machine type \"{}\" is unknown", Excerpt(type)),
        .fix = fmt::format("give --machine-types FILE with the output of `gcloud compute machine-types describe {}`, "
                           "or --cpus and --memory",
                           Excerpt(type))});
}

void LayOut(const GceInstance& instance, int64_t cpus, std::optional<Shape> shape, NodeTemplate& made) {
  const bool whole_cores = instance.one_thread_per_core || cpus % 2 == 1 || IsArm(instance.machine_type) ||
                           IsOfFamily(instance.machine_type, {"t2d", "h3"});
  if (instance.one_thread_per_core) cpus = std::max<int64_t>(cpus / 2, 1);
  if (instance.visible_cores > 0) cpus = instance.visible_cores * (whole_cores ? 1 : 2);
  if (!shape) {
    shape = {.threads = 0};
    made.assumptions.emplace_back("one NUMA node; a large machine has several, which matters if pods are pinned");
  }
  if (shape->threads == 0) shape->threads = whole_cores ? 1 : 2;
  FitCores(cpus, *shape);
  made.spec.machine = MachineOf(*shape);
}

// Mirrors BuildCapacity in templates.go.
void SetMemoryAndDisk(const GceInstance& instance, topology::Bytes memory, NodeTemplate& made) {
  const KubeEnv& env = instance.env;
  if (env.os == "linux") {
    memory = MemoryAfterKernel(memory, env.distribution, env.arch);
    made.assumptions.push_back(
        fmt::format("memory and disk are as sold, less an estimate of what the {} image takes", env.distribution));
  } else {
    made.assumptions.emplace_back("the system is not Linux, so what it takes of memory and disk is not known");
  }
  SpreadMemory(memory, made.spec.machine);
  if (instance.boot_disk > 0)
    made.spec.more_capacity[kube::kStorage] = Quantity::Bytes(DiskAfterImage(instance.boot_disk, env.distribution));
  if (env.local_ssds)
    made.assumptions.emplace_back("ephemeral storage is the boot disk's; it is really on local SSDs, so correct it");
}

// Mirrors BuildAllocatableFromKubeEnv in templates.go, and ParseEvictionHardOrGetDefault in reserved.go, which gives
// each missing threshold its default. Where no reservation is stated, the autoscaler reserves nothing.
void Reserve(const GceInstance& instance, const MachineType& size, NodeTemplate& made) {
  const KubeEnv& env = instance.env;
  const Json config =
      ApplyMergePatch(env.kubelet.View(), Json::Object().Add("mergeDefaultEvictionSettings", true).View());
  made.spec.config = WithContext("kube-env", [&] { return kube::ReadKubeletConfig(config.View()); });
  if (!made.spec.config.kube_reserved.empty()) return;
  kube::ResourceList& reserved = made.spec.config.kube_reserved = ReservedByBrackets(size);
  if (HasSharedCores(instance.machine_type)) reserved[kube::kCpu] = Quantity::Milli(1060);
  const topology::Bytes disk =
      instance.file_system > 0 ? DiskAsSold(instance.file_system, env.distribution) : instance.boot_disk;
  if (disk > 0) reserved[kube::kStorage] = Quantity::Bytes(ReservedOfDisk(disk));
  made.assumptions.emplace_back(
      "no reservation was stated, so kubeReserved is from GKE's marginal brackets, with steps of 1000 MiB");
}

// Mirrors BuildGenericLabels in templates.go, without the deprecated keys.
void AddGenericLabels(const GceInstance& instance, NodeTemplate& made) {
  made.spec.labels = instance.env.labels;
  StringMap& labels = made.spec.labels;
  AddLabel(kube::kArchLabel, instance.env.arch, labels);
  AddLabel(kube::kOsLabel, instance.env.os, labels);
  AddLabel(kube::kHostnameLabel, made.spec.name, labels);
  AddLabel("node.kubernetes.io/instance-type", instance.machine_type, labels);
  if (instance.zone.empty()) {
    made.assumptions.emplace_back("no zone was given, so there are no zone and region labels");
    return;
  }
  const std::vector<std::string_view> parts = Split(instance.zone, '-');
  if (parts.size() < 3) Fail("\"{}\" is not a zone, such as us-central1-a", Excerpt(instance.zone));
  AddLabel("topology.kubernetes.io/region", instance.zone.substr(0, instance.zone.rfind('-')), labels);
  AddLabel("topology.kubernetes.io/zone", instance.zone, labels);
  AddLabel("topology.gke.io/zone", instance.zone, labels);
}

// With GKE's GPU sharing, the plugin offers each GPU several times.
int64_t ClientsPerGpu(const StringMap& labels) {
  const auto sharing = labels.find("cloud.google.com/gke-max-shared-clients-per-gpu");
  return sharing == labels.end() ? 1 : ParseInteger<uint8_t>(sharing->second).value_or(1);
}

// With multi-instance GPUs, the plugin offers each partition. A GPU has seven slices of compute and eight of memory,
// and a size such as 2g.10gb names how many of the first it takes.
int64_t PartitionsPerGpu(const std::string& type, const StringMap& labels) {
  const auto label = labels.find("cloud.google.com/gke-gpu-partition-size");
  if (label == labels.end()) return 1;
  const std::string& size = label->second;
  static const std::map<std::string_view, int64_t> bound_by_memory = {{"1g.20gb", 4}, {"1g.24gb", 4}, {"1g.35gb", 4},
                                                                      {"1g.45gb", 4}, {"1g.47gb", 4}, {"2g.48gb", 2}};
  if (bound_by_memory.contains(size)) return bound_by_memory.at(size);
  if (size == "1g.10gb" && type == "nvidia-tesla-a100") return 4;
  const int64_t slices = ParseInteger<uint8_t>(size.substr(0, size.find("g."))).value_or(0);
  if (slices < 1 || slices > 7) Fail("\"{}\" is no GPU partition size: they read like 1g.5gb", Excerpt(size));
  return 7 / slices;
}

// Like getAcceleratorCount in templates.go, it counts NVIDIA's alone.
void AddAccelerators(const Accelerators& accelerators, NodeTemplate& made) {
  for (const auto& [type, count] : accelerators) {
    if (!type.starts_with("nvidia-")) {
      made.assumptions.push_back(fmt::format("the accelerator {} is left out; add its resource under capacity", type));
      continue;
    }
    const int64_t offered = count * PartitionsPerGpu(type, made.spec.labels) * ClientsPerGpu(made.spec.labels);
    if (made.spec.machine.numa_nodes.size() > 1) {
      SpreadDevices(kGpu, offered, made);
    } else {
      made.spec.more_capacity[kGpu] += Quantity::Count(offered);
    }
    made.spec.labels.emplace("cloud.google.com/gke-accelerator", type);
  }
  if (std::ranges::count(made.spec.taints, kGpu, &kube::Taint::key) > 0)
    made.assumptions.emplace_back(
        "GPU pods must tolerate the GPU taint in their manifests; GKE would add that for them");
}

}  // namespace

GceInstance ReadInstanceTemplate(JsonView json) {
  const JsonView properties = json["properties"].Required();
  GceInstance instance{.name = json["name"].String(),
                       .machine_type = LastPart(properties["machineType"].Required().String()),
                       .one_thread_per_core = properties["advancedMachineFeatures"]["threadsPerCore"].Integer() == 1};
  for (const JsonView one : properties["guestAccelerators"].Items())
    instance.accelerators[LastPart(one["acceleratorType"].String())] += one["acceleratorCount"].Between(0, 1024);
  instance.visible_cores = properties["advancedMachineFeatures"]["visibleCoreCount"].Between(0, 4096);
  ReadMetadata(properties["metadata"]["items"], instance.env);
  for (const JsonView disk : properties["disks"].Items()) {
    if (!disk["boot"].Bool()) continue;
    const JsonView parameters = disk["initializeParams"];
    instance.boot_disk = std::clamp<int64_t>(kube::ReadQuantity(parameters["diskSizeGb"]).Value(), 0, 1 << 20) << 30U;
    if (instance.env.distribution.empty() && parameters["sourceImage"].String().find("ubuntu") != std::string::npos)
      instance.env.distribution = "ubuntu";
  }
  return instance;
}

// Mirrors BuildNodeFromTemplate in templates.go.
NodeTemplate TemplateOf(GceInstance instance, std::optional<MachineType> size, std::optional<Shape> shape) {
  KubeEnv& env = instance.env;
  NodeTemplate made{.spec = {.name = instance.name.empty() ? instance.machine_type : instance.name,
                             .taints = env.taints,
                             .more_capacity = env.extended_resources}};
  std::erase_if(made.spec.taints, IsPassing);
  if (env.os.empty()) env.os = "linux";
  if (env.arch.empty()) env.arch = IsArm(instance.machine_type) ? "arm64" : "amd64";
  if (env.distribution.empty()) env.distribution = "cos";
  if (!size) size = SizeOf(instance.machine_type, made.assumptions);
  LayOut(instance, size->cpus, shape, made);
  SetMemoryAndDisk(instance, size->memory, made);
  Reserve(instance, *size, made);
  AddGenericLabels(instance, made);
  AddAccelerators(instance.accelerators.empty() ? size->accelerators : instance.accelerators, made);
  return made;
}

}  // namespace estimator
