#include "cli/commands/template_flags.h"

#include "kube/kubelet/config.h"

namespace cli {
namespace {

Flag CountFlag(const char* name, int64_t& count, const char* help) {
  return {.names = name, .value_name = "N", .target = &count, .help = help, .bounds = Bounds{1, 8192}};
}

}  // namespace

Flags FlagsOf(TemplateFlags& values) {
  const Flags shape = {
      CountFlag("--sockets", values.sockets, "The number of sockets. The default is 1."),
      CountFlag("--numa-per-socket", values.numa_per_socket, "The NUMA nodes in each socket. The default is 1."),
      CountFlag("--threads", values.threads, "The threads in each core. The default is 1."),
      CountFlag("--cores-per-numa", values.cores_per_numa, "The cores in each NUMA node."),
      CountFlag("--cpus", values.cpus, "The CPUs of the whole machine, in place of --cores-per-numa."),
      {"--memory", "SIZE", &values.memory, "The memory of the whole machine, such as 256Gi."},
  };
  const Flags file = {
      {"--hwloc", "FILE", &values.hwloc, "The XML that lstopo has written on such a machine."},
      {"--sysroot", "DIR", &values.sysroot, "A copy of such a machine's /sys and /proc."},
      {"--node", "FILE", &values.node, "The manifest of such a Node."},
      {"--snapshot", "FILE", &values.snapshot, "The output of `cnr-agent snapshot` on such a node."},
  };
  const Flags gce = {
      {"--instance-template", "FILE", &values.instance_template,
       "The output of `gcloud compute instance-templates describe`."},
      {"--machine-type", "TYPE", &values.machine_type, "The machine type, such as n2-standard-16."},
      {"--zone", "ZONE", &values.zone, "The zone, such as us-central1-a."},
      {"--machine-types", "FILE", &values.machine_types,
       "The output of `gcloud compute machine-types describe` or `list`."},
      {"--accelerator", "TYPE=N", &values.accelerators, "Attached GPUs, such as nvidia-l4=2."},
  };
  const Flags amendments = {
      {"--name", "NAME", &values.name, "The template's name."},
      {"--price", "NUMBER", &values.price, "The price of one node, in any unit."},
      {"--hugepages", "SIZE=N", &values.hugepages, "The hugepages of the whole machine, such as 1Gi=16."},
      {"--device", "NAME=N[@NUMA]", &values.devices,
       "Devices, such as nvidia.com/gpu=8. They are spread evenly, unless =4@0 puts 4 on NUMA node 0."},
      {"--dra-driver", "NAME", &values.dra_drivers, "A DRA driver that has devices on the node."},
      {"--disk", "SIZE", &values.disk, "The node's ephemeral storage."},
      {"--kubelet-config", "FILE", &values.kubelet_config, "The kubelet's KubeletConfiguration."},
      {"--kubelet-version", "VERSION", &values.kubelet_version, "The kubelet's version, such as v1.35."},
      {.names = "--policy",
       .target = &values.policy,
       .help = "The kubelet's topology policy.",
       .choices = {kube::kTopologyPolicies.begin(), kube::kTopologyPolicies.end()}},
      {.names = "--scope",
       .target = &values.scope,
       .help = "The scope of the topology policy.",
       .choices = {"container", "pod"}},
      CountFlag("--max-pods", values.max_pods, "The most pods that the node may have."),
      {"--label", "KEY=VALUE", &values.labels, "A label of the node."},
      {"--taint", "KEY[=VALUE]:EFFECT", &values.taints, "A taint of the node."},
  };
  return Together({Under("From a shape", shape), Under("From a file", file), Under("From Google Compute Engine", gce),
                   Under("From this node", FlagsOf(values.this_node)),
                   Under("With any of those", Together({amendments, {OutputFlag(values.output, {"yaml", "json"})}}))});
}

}  // namespace cli
