// The few fields of a Node that the agent uses.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "kube/objects/resources.h"
#include "kube/objects/taint.h"

namespace kube {

inline constexpr const char* kHostnameLabel = "kubernetes.io/hostname";
inline constexpr const char* kOsLabel = "kubernetes.io/os";
inline constexpr const char* kArchLabel = "kubernetes.io/arch";

struct Node {
  std::string name;
  std::string uid;
  ResourceList capacity;
  ResourceList allocatable;
  StringMap labels;
  std::vector<Taint> taints;
  bool unschedulable = false;
  std::vector<std::string> pressures;  // The conditions that are true, such as "MemoryPressure".
  std::string kubelet_version;
  std::vector<std::string> declared_features;
  std::string boot_id;
  std::string hostname;
  std::string address;  // Of the kubelet: its internal IP address where it has one.
  int64_t kubelet_port = 0;

  bool operator==(const Node&) const = default;
};

Node ReadNode(JsonView json);
// Empty unless the Node was booted at another time than this machine, as it is under a wrong name. An empty
// boot id, on either side, proves nothing.
Problem WhyAnotherMachine(const Node& node, std::string_view our_boot_id);

}  // namespace kube
