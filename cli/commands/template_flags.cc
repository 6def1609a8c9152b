#include "cli/commands/template_flags.h"

#include <utility>

namespace cli {
namespace {

Flag CountFlag(const char* name, int64_t& count, const char* help) {
  return {.names = name, .value_name = "N", .target = &count, .help = help, .bounds = Bounds{1, 8192}};
}

Flags Under(const char* heading, Flags flags) {
  for (Flag& flag : flags) flag.heading = heading;
  return flags;
}

}  // namespace

Flags FlagsOf(TemplateFlags& values) {
  const Flags shape = {
      CountFlag("--sockets", values.sockets, "The default is 1, as for the next two"),
      CountFlag("--numa-per-socket", values.numa_per_socket, "NUMA nodes in each socket"),
      CountFlag("--threads", values.threads, "Threads in each core"),
      CountFlag("--cores-per-numa", values.cores_per_numa, "Cores in each NUMA node"),
      CountFlag("--cpus", values.cpus, "Or the threads of the whole machine"),
      {"--memory", "SIZE", &values.memory, "Of the whole machine"},
  };
  const Flags file = {
      {"--hwloc", "FILE", &values.hwloc, "XML from lstopo"},
      {"--sysroot", "DIR", &values.sysroot, "A copy of a machine's /sys and /proc"},
      {"--node", "FILE", &values.node, "A Node manifest"},
      {"--snapshot", "FILE", &values.snapshot, "From `cnr-agent snapshot`"},
  };
  const Flags gce = {
      {"--instance-template", "FILE", &values.instance_template, "From `gcloud compute instance-templates describe`"},
      {"--machine-type", "TYPE", &values.machine_type, "Such as n2-standard-16"},
      {"--zone", "ZONE", &values.zone, "Such as us-central1-a"},
      {"--machine-types", "FILE", &values.machine_types, "From `gcloud compute machine-types describe` or `list`"},
      {"--accelerator", "TYPE=N", &values.accelerators, "Such as nvidia-l4=2"},
  };
  const Flags amendments = {
      {"--name", "NAME", &values.name, "The template's name"},
      {"--price", "NUMBER", &values.price, "Of one node, in any unit"},
      {"--hugepages", "SIZE=N", &values.hugepages, "Pages of the whole machine, such as 1Gi=16"},
      {"--device", "NAME=N[@NUMA]", &values.devices, "Such as nvidia.com/gpu=8, spread evenly, or =4@0"},
      {"--dra-driver", "NAME", &values.dra_drivers, "A DRA driver that has devices on the node"},
      {"--disk", "SIZE", &values.disk, "Ephemeral storage"},
      {"--kubelet-config", "FILE", &values.kubelet_config, "A KubeletConfiguration"},
      {"--kubelet-version", "VERSION", &values.kubelet_version, "Such as v1.35"},
      {"--policy", "POLICY", &values.policy, "The topology manager's policy"},
      {"--scope", "SCOPE", &values.scope, "And its scope: container or pod"},
      CountFlag("--max-pods", values.max_pods, "The most pods on a node"),
      {"--label", "KEY=VALUE", &values.labels, "A label of the node"},
      {"--taint", "KEY[=VALUE]:EFFECT", &values.taints, "A taint of the node"},
  };
  return Together({Under("From a shape", shape),
                   Under("From a file", file),
                   Under("From Google Compute Engine", gce),
                   Under("With any origin", amendments),
                   {OutputFlag(values.output, {"yaml", "json"})},
                   FlagsOf(values.this_node)});
}

}  // namespace cli
