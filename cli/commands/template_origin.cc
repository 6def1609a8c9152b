#include "cli/commands/template_origin.h"

#include <algorithm>

#include "base/error.h"
#include "base/format/yaml.h"
#include "base/text.h"
#include "cli/node_source.h"
#include "estimator/templates/gce/gce.h"
#include "estimator/templates/origins.h"
#include "snapshot/format/machine_json.h"
#include "snapshot/format/snapshot_json.h"
#include "topology/probe/hwloc_xml.h"
#include "topology/probe/probe.h"

namespace cli {
namespace {

using estimator::NodeTemplate;

// Nothing if no flag says how the CPUs are laid out. The threads are 0 if no flag gives them.
std::optional<estimator::Shape> LayoutOf(const TemplateFlags& flags) {
  if (flags.sockets + flags.numa_per_socket + flags.threads == 0) return std::nullopt;
  const auto or_one = [](int64_t count) { return std::max<int64_t>(count, 1); };
  return estimator::Shape{or_one(flags.sockets), or_one(flags.numa_per_socket), 1, flags.threads};
}

NodeTemplate OfHardware(const TemplateFlags& flags, topology::Machine machine, std::string name) {
  NodeTemplate made = estimator::TemplateOf(std::move(machine), std::move(name));
  if (flags.kubelet_config.empty()) AssumeStaticManagers(made);
  return made;
}

NodeTemplate OfHwloc(const TemplateFlags& flags) {
  static const StringMap go_names = {{"x86_64", "amd64"}, {"aarch64", "arm64"}};
  topology::HwlocMachine read = ReadWith(flags.hwloc, topology::ReadHwlocXml);
  NodeTemplate made = OfHardware(flags, std::move(read.machine), Path(flags.hwloc).stem());
  const auto is_given = [](const std::string& label) { return label.starts_with(kube::kArchLabel); };
  if (!read.architecture.empty() && std::ranges::none_of(flags.labels, is_given)) {
    const auto known = go_names.find(read.architecture);
    made.spec.labels[kube::kArchLabel] = known == go_names.end() ? read.architecture : known->second;
  }
  return made;
}

NodeTemplate OfShape(const TemplateFlags& flags) {
  if ((flags.cpus > 0) == (flags.cores_per_numa > 0) || flags.memory.empty())
    Fail("a shape needs --memory, and either --cores-per-numa or --cpus");
  estimator::Shape shape = LayoutOf(flags).value_or(estimator::Shape());
  shape.threads = std::max<int64_t>(shape.threads, 1);
  shape.cores_per_numa = flags.cores_per_numa;
  if (flags.cpus > 0) FitCores(flags.cpus, shape);
  topology::Machine machine = MachineOf(shape);
  estimator::SpreadMemory(SizeOfFlag("--memory", flags.memory), machine);
  NodeTemplate made =
      OfHardware(flags, std::move(machine),
                 fmt::format("{}x{}x{}x{}", shape.sockets, shape.numa_per_socket, shape.cores_per_numa, shape.threads));
  made.assumptions.emplace_back("the memory is what the kernel reports, which is about 2% less than is installed");
  return made;
}

NodeTemplate OfGce(const TemplateFlags& flags) {
  // AWS writes m6i.32xlarge, and Azure Standard_D8s_v5.
  if (flags.machine_type.find_first_of("._") != std::string::npos) {
    Fail({.cause = fmt::format("\"{}\" is not a machine type of Google's, and --machine-type knows no others",
                               Excerpt(flags.machine_type)),
          .fix = "start from one of its Nodes with --node FILE, or from a shape with --cpus and --memory alone"});
  }
  estimator::GceInstance instance;
  if (!flags.instance_template.empty()) {
    instance = ReadWith(flags.instance_template, [](const std::string& text) {
      return estimator::ReadInstanceTemplate(ParseDocument(text).View());
    });
  } else if (flags.zone.empty()) {
    Fail("--machine-type needs --zone");
  }
  if (!flags.machine_type.empty()) instance.machine_type = flags.machine_type;
  if (!flags.name.empty()) instance.name = flags.name;
  instance.zone = flags.zone;
  if (!flags.disk.empty()) instance.file_system = SizeOfFlag("--disk", flags.disk);
  for (const std::string& accelerator : flags.accelerators) {
    WithContext("--accelerator", [&] {
      const auto [type, count] = SplitPair(accelerator);
      instance.accelerators[type] = ParseCount(count);
    });
  }
  std::optional<estimator::MachineType> size = estimator::CustomMachineType(instance.machine_type);
  if ((flags.cpus > 0) == flags.memory.empty()) Fail("--cpus and --memory go together");
  if (flags.cpus > 0) {
    size = {flags.cpus, SizeOfFlag("--memory", flags.memory)};
  } else if (!size && !flags.machine_types.empty()) {
    size = ReadWith(flags.machine_types,
                    [&](const std::string& text) { return estimator::FindMachineType(text, instance.machine_type); });
  }
  return TemplateOf(std::move(instance), size, LayoutOf(flags));
}

}  // namespace

NodeTemplate TemplateFromOrigin(const TemplateFlags& flags) {
  const bool gce = !flags.instance_template.empty() || !flags.machine_type.empty();
  const bool sized = flags.cpus + flags.cores_per_numa > 0 || !flags.memory.empty();
  const bool shaped = flags.cores_per_numa > 0 || (sized && !gce) || (LayoutOf(flags) && !gce && flags.node.empty());
  const auto origins = {
      gce, shaped, !flags.snapshot.empty(), !flags.hwloc.empty(), !flags.sysroot.empty(), !flags.node.empty()};
  if (std::ranges::count(origins, true) > 1)
    Fail("give one origin only: a shape, --hwloc, --sysroot, --node, --snapshot, or GCE's");
  if (!gce && (!flags.zone.empty() || !flags.machine_types.empty() || !flags.accelerators.empty()))
    Fail("--zone, --machine-types and --accelerator go with --machine-type or --instance-template");
  if (gce) return OfGce(flags);
  if (shaped) return OfShape(flags);
  if (!flags.hwloc.empty()) return OfHwloc(flags);
  if (!flags.sysroot.empty()) {
    const Path root = std::filesystem::weakly_canonical(std::filesystem::absolute(flags.sysroot));
    return OfHardware(flags, topology::Probe(root), root.has_filename() ? root.filename() : "node");
  }
  if (!flags.node.empty()) {
    return ReadWith(flags.node, [&](const std::string& text) {
      return estimator::TemplateOfNode(ParseDocument(text).View(), LayoutOf(flags));
    });
  }
  if (flags.snapshot.empty()) return estimator::TemplateOf(ThisNode(flags.this_node).description);
  return ReadWith(flags.snapshot, [](const std::string& text) {
    return estimator::TemplateOf(snapshot::ReadSnapshot(ParseDocument(text).View()));
  });
}

topology::Bytes SizeOfFlag(const char* flag, const std::string& text) {
  return WithContext(flag, [&] {
    const topology::Bytes size = snapshot::ReadSize(Json(text).View());
    if (size < 1 << 20) Fail({.cause = "is below 1Mi", .fix = "give a unit, as in 64Gi"});
    return size;
  });
}

int64_t ParseCount(std::string_view text) {
  const auto count = ParseInteger<uint32_t>(text);
  if (!count) Fail("\"{}\" is not a whole number", Excerpt(text));
  return *count;
}

}  // namespace cli
