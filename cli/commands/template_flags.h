#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/settings_flags.h"

namespace cli {

// Those of `cnr-agent template`. One that is empty or 0 was not given.
struct TemplateFlags {
  // At most one of these, or a shape, says where the machine comes from.
  std::string snapshot;
  std::string hwloc;
  std::string sysroot;
  std::string node;
  std::string instance_template;
  std::string machine_type;

  int64_t sockets = 0;
  int64_t numa_per_socket = 0;
  int64_t cores_per_numa = 0;
  int64_t threads = 0;
  int64_t cpus = 0;
  std::string memory;

  std::string zone;
  std::string machine_types;
  std::vector<std::string> accelerators;

  std::string name;
  std::optional<double> price;
  std::vector<std::string> hugepages;
  std::vector<std::string> devices;
  std::vector<std::string> dra_drivers;
  std::string disk;
  std::string kubelet_config;
  std::string kubelet_version;
  std::string policy;
  std::string scope;
  int64_t max_pods = 0;
  std::vector<std::string> labels;
  std::vector<std::string> taints;

  std::string output;
  NodeFlags this_node;  // The origin if no other is given.
};

Flags FlagsOf(TemplateFlags& values);

}  // namespace cli
