#include "estimator/manifests/uncounted.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "kube/objects/names.h"

namespace estimator {
namespace {

struct OperatorKind {
  std::string_view group;
  std::string_view kind;
  std::string_view name_label;  // Its pods have the object's name under this key.
};

constexpr std::array<OperatorKind, 12> kOperatorKinds = {{
    {"postgresql.cnpg.io", "Cluster", "cnpg.io/cluster"},
    {"postgresql.cnpg.io", "Pooler", "cnpg.io/poolerName"},
    {"acid.zalan.do", "postgresql", "cluster-name"},
    {"scylla.scylladb.com", "ScyllaCluster", "scylla/cluster"},
    {"kafka.strimzi.io", "Kafka", "strimzi.io/cluster"},
    {"kafka.strimzi.io", "KafkaNodePool", "strimzi.io/pool-name"},
    {"kafka.strimzi.io", "KafkaConnect", "strimzi.io/cluster"},
    {"kafka.strimzi.io", "KafkaMirrorMaker2", "strimzi.io/cluster"},
    {"kafka.strimzi.io", "KafkaBridge", "strimzi.io/cluster"},
    {"kubevirt.io", "VirtualMachine", "vm.kubevirt.io/name"},
    {"kubevirt.io", "VirtualMachineInstance", "vm.kubevirt.io/name"},
    {"trainer.kubeflow.org", "TrainJob", "jobset.sigs.k8s.io/jobset-name"},
}};

// Empty if it is no well-known operator's.
std::string_view OperatorsLabelFor(const InputObject& object) {
  for (const OperatorKind& known : kOperatorKinds) {
    if (known.kind == object.kind && known.group == object.Group()) return known.name_label;
  }
  return {};
}

bool IsContainer(JsonView json) {
  return json.IsObject() && (json["image"].IsString() || json["resources"].IsObject());
}

bool HasContainers(JsonView json) {
  if (json.IsArray()) return std::ranges::any_of(json.Items(), HasContainers);
  if (!json.IsObject()) return false;
  const JsonView list = json["containers"];
  if (IsContainer(json["container"]) || (list.IsArray() && std::ranges::any_of(list.Items(), IsContainer))) return true;
  return std::ranges::any_of(json.Members(), [](const auto& member) { return HasContainers(member.second); });
}

// The command is meant to be pasted, so a name with which a shell could do anything gives way to a placeholder.
std::string SafeOr(const std::string& name, const char* placeholder) {
  return !name.empty() && kube::IsLabelValue(name) ? name : placeholder;
}

}  // namespace

void ExportedPods::Note(const InputObject& pod) {
  const JsonView metadata = pod.json["metadata"];
  for (const JsonView owner : metadata["ownerReferences"].Items())
    marks_.insert(pod.KeyOf(owner["kind"].String(), owner["name"].String()));
  if (!metadata["labels"].Exists()) return;
  for (const OperatorKind& known : kOperatorKinds) {
    if (const JsonView name = metadata["labels"][known.name_label]; name.IsString())
      marks_.insert(pod.KeyOf(known.kind, name.String()));
  }
}

bool ExportedPods::HasThoseOf(const InputObject& maker) const { return marks_.contains(maker.Key()); }

bool MakesPods(const InputObject& object) {
  // Kubernetes' own groups have no dot, or end in k8s.io, and their other kinds make no pods.
  const std::string group = object.Group();
  if (group.find('.') == std::string::npos || group.ends_with(".k8s.io")) return false;
  return !OperatorsLabelFor(object).empty() || HasContainers(object.json);
}

std::string CommandThatExportsPodsOf(const InputObject& maker) {
  const std::string_view label = OperatorsLabelFor(maker);
  return fmt::format("kubectl get pods -n {}{} -o yaml", SafeOr(maker.Namespace(), "NAMESPACE"),
                     label.empty() ? "" : fmt::format(" -l {}={}", label, SafeOr(maker.Name(), "NAME")));
}

}  // namespace estimator
