#include <bit>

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

// /configz wraps it in one more mapping, and OpenShift's KubeletConfig in two.
JsonView KubeletConfigurationIn(const Json& document) {
  if (document.Empty()) Fail({.cause = "is empty", .fix = "give a KubeletConfiguration"});
  if (document["kubeletconfig"].Exists()) return document["kubeletconfig"];
  return document["kind"].String() == "KubeletConfig" ? document["spec"]["kubeletConfig"].Required() : document.View();
}

// All that a Node withholds of a resource stands in its template as one kubeReserved, eviction threshold included. So
// the file's reservations replace that whole, and where it has none, its thresholds must not count a second time.
void ReplaceNodesReservations(const kube::KubeletConfig& of_node, const kube::KubeletConfig& of_file,
                              kube::KubeletConfig& config) {
  std::tie(config.kube_reserved, config.system_reserved, config.eviction_hard) =
      std::tie(of_node.kube_reserved, of_file.system_reserved, of_node.eviction_hard);
  for (const auto& [resource, signal] :
       {std::pair(kube::kCpu, ""), {kube::kMemory, "memory.available"}, {kube::kStorage, "nodefs.available"}}) {
    if (!of_file.kube_reserved.contains(resource) && !of_file.system_reserved.contains(resource)) continue;
    config.kube_reserved.erase(resource);
    config.eviction_hard.erase(signal);
    if (of_file.kube_reserved.contains(resource)) config.kube_reserved[resource] = of_file.kube_reserved.at(resource);
    if (of_file.eviction_hard.contains(signal)) config.eviction_hard[signal] = of_file.eviction_hard.at(signal);
  }
}

// What the file does not say stays as the origin has it.
void ApplyKubeletFile(const std::string& text, const TemplateFlags& flags, kube::KubeletConfig& config) {
  const Json document = ParseDocument(text);
  const JsonView file = KubeletConfigurationIn(document);
  file["kind"].OneOf({"KubeletConfiguration"});
  kube::CheckKubeletPolicies(file);
  const kube::KubeletConfig alone = kube::ReadKubeletConfig(file);
  const kube::KubeletConfig of_origin = config;
  config = kube::ReadKubeletConfig(ApplyMergePatch(kube::ToJson(config).View(), file).View());
  if (file["evictionHard"].Exists()) config.eviction_hard = alone.eviction_hard;
  if (!flags.node.empty()) ReplaceNodesReservations(of_origin, alone, config);
}

void AddHugepagesFlag(const std::string& flag, topology::Machine& machine) {
  const auto [size, pages] = SplitPair(flag);
  const int64_t bytes = kube::Quantity::Parse(size).Value();
  if (bytes < 4096 || !std::has_single_bit(static_cast<uint64_t>(bytes)))
    Fail({.cause = fmt::format("no page has the size {}", Excerpt(size)),
          .fix = "give a power of two, as in 2Mi=512 or 1Gi=4"});
  estimator::SpreadHugepages(bytes, ParseCount(pages), machine);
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
  if (!flags.kubelet_config.empty())
    ReadWith(flags.kubelet_config, [&](const std::string& text) { ApplyKubeletFile(text, flags, spec.config); });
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
    PrintData(json, flags.output);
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
  return MakeCommand<TemplateFlags>(
      {.name = "template",
       .summary = "Describe a node that does not exist yet",
       .details = "Save the result in a file, and give that to `fit` or `estimate` as --template. Without flags, it "
                  "describes an empty node like this one.",
       .examples = {{"Describe a server with two sockets and 8 GPUs",
                     "template --sockets 2 --cpus 96 --threads 2 --memory 1Ti --device nvidia.com/gpu=8"},
                    {"Describe a machine type of Google's",
                     "template --machine-type n2-standard-16 --zone us-central1-a"}}},
      FlagsOf, PrintTemplate);
}

}  // namespace cli
