#include "base/error.h"
#include "base/format/merge_patch.h"
#include "base/format/yaml.h"
#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/commands/template_origin.h"
#include "cli/output.h"
#include "estimator/templates/gce/kube_env.h"
#include "estimator/templates/shape.h"
#include "estimator/templates/template_json.h"

namespace cli {
namespace {

using estimator::NodeTemplate;

// What the file does not say stays as the origin has it. /configz wraps it in one more mapping.
void ApplyKubeletFile(const std::string& text, kube::KubeletConfig& config) {
  const Json document = ParseDocument(text);
  if (document.Empty()) Fail({.cause = "is empty", .fix = "give a KubeletConfiguration"});
  const JsonView file = document["kubeletconfig"].Exists() ? document["kubeletconfig"] : document.View();
  file["kind"].OneOf({"KubeletConfiguration"});
  kube::CheckKubeletPolicies(file);
  const kube::KubeletConfig alone = kube::ReadKubeletConfig(file);
  config = kube::ReadKubeletConfig(ApplyMergePatch(kube::ToJson(config).View(), file).View());
  if (file["evictionHard"].Exists()) config.eviction_hard = alone.eviction_hard;
}

void AddHugepagesFlag(const std::string& flag, topology::Machine& machine) {
  const auto [size, pages] = SplitPair(flag);
  estimator::SpreadHugepages(kube::Quantity::Parse(size).Value(), ParseCount(pages), machine);
}

// RESOURCE=COUNT spreads them over the NUMA nodes that have CPUs, and RESOURCE=COUNT@NODE puts them on one.
void AddDeviceFlag(const std::string& flag, NodeTemplate& made) {
  const auto [resource, amount] = SplitPair(flag);
  estimator::NodeSpec& spec = made.spec;
  if (amount.find('@') != std::string::npos) {
    const auto [count, nodes] = SplitPair(amount, '@');
    estimator::AddDevices(resource, ParseCount(count),
                          nodes == "none" ? topology::NumaSet() : topology::NumaSet::Parse(nodes), spec.devices);
    return;
  }
  SpreadDevices(resource, ParseCount(amount), made);
}

// The flags' devices stand in place of the origin's of the same resource.
void ReplaceDevices(const std::vector<std::string>& flags, NodeTemplate& made) {
  kube::DeviceMap kept = std::exchange(made.spec.devices, {});
  for (const std::string& flag : flags) {
    const std::string resource = SplitPair(flag).first;
    std::erase_if(kept, [&](const auto& device) { return device.first.resource == resource; });
    made.spec.more_capacity.erase(resource);
    AddDeviceFlag(flag, made);
  }
  made.spec.devices.merge(kept);
}

// It is always written down, so that the template means the same to a release that knows newer kubelets.
void SetVersion(const std::string& flag, NodeTemplate& made) {
  if (!flag.empty()) {
    WithContext("--kubelet-version", [&] { kube::CheckVersion(flag); });
    made.kubelet_version = flag.starts_with('v') ? flag : "v" + flag;
  }
  if (made.kubelet_version.empty()) made.kubelet_version = fmt::format("v1.{}", kube::kNewestCheckedMinor);
}

void Amend(const TemplateFlags& flags, NodeTemplate& made) {
  estimator::NodeSpec& spec = made.spec;
  if (!flags.name.empty()) spec.name = flags.name;
  made.price = flags.price;
  SetVersion(flags.kubelet_version, made);
  const kube::KubeletConfig of_origin = spec.config;
  if (!flags.kubelet_config.empty())
    ReadWith(flags.kubelet_config, [&](const std::string& text) { ApplyKubeletFile(text, spec.config); });
  // A Node's allocatable has its configuration's reservations in it already.
  if (!flags.node.empty()) {
    std::tie(spec.config.kube_reserved, spec.config.system_reserved, spec.config.eviction_hard) =
        std::tie(of_origin.kube_reserved, of_origin.system_reserved, of_origin.eviction_hard);
  }
  if (!flags.policy.empty()) spec.config.topology_policy = flags.policy;
  if (!flags.scope.empty()) spec.config.topology_scope = flags.scope;
  if (flags.max_pods > 0) spec.config.max_pods = flags.max_pods;
  if (!flags.disk.empty()) spec.more_capacity[kube::kStorage] = kube::Quantity::Bytes(SizeOfFlag("--disk", flags.disk));
  for (const std::string& flag : flags.hugepages)
    WithContext("--hugepages", [&] { AddHugepagesFlag(flag, spec.machine); });
  WithContext("--device", [&] { ReplaceDevices(flags.devices, made); });
  if (!flags.dra_drivers.empty()) made.dra_drivers = flags.dra_drivers;
  for (const std::string& flag : flags.labels) {
    const auto [key, value] = WithContext("--label", [&] { return SplitPair(flag); });
    estimator::AddLabel(key, value, spec.labels);
  }
  for (const std::string& flag : flags.taints) estimator::AddTaint(kube::ParseTaint(flag), spec.taints);
  if (spec.labels.emplace(kube::kArchLabel, "amd64").second) made.assumptions.emplace_back("the architecture is amd64");
  if (spec.config.topology_policy != "none" && !spec.config.static_cpus && !spec.config.static_memory)
    made.assumptions.emplace_back("the CPU and memory managers are off, so the topology policy aligns only devices");
  if (spec.config.static_memory && spec.config.reserved_memory.empty())
    made.assumptions.emplace_back("without reservedMemory, what is reserved comes from the lowest NUMA node");
}

int PrintTemplate(const TemplateFlags& flags) {
  NodeTemplate made = TemplateFromOrigin(flags);
  Amend(flags, made);
  const Json json = ToJson(made);
  WithContext("the template would not be valid", [&] { estimator::ReadTemplate(json.View()); });
  if (flags.output == "json") {
    PrintJson(json);
    return kExitDone;
  }
  kube::ResourceList allocatable = NodeFor(made.spec).allocatable;
  std::erase_if(allocatable, [](const auto& entry) { return entry.second.IsZero() && kube::IsHugepages(entry.first); });
  Print(fmt::format(
      "# A node for `cnr-agent fit` and `cnr-agent estimate` to take as --template.\n# Allocatable, as written: {}\n{}",
      Printable(kube::AmountsText(allocatable)), ToYaml(json.View(), YamlStyle::kCompact)));
  return kExitDone;
}

}  // namespace

Command TemplateCommand() {
  return MakeCommand<TemplateFlags>("template", "Describe a node that does not exist yet; by default, one like this",
                                    FlagsOf, PrintTemplate);
}

}  // namespace cli
