// The few fields of a Node that the agent uses.
#pragma once

#include <string>

#include "kube/resources.h"

namespace kube {

struct Node {
  std::string name;
  std::string uid;
  ResourceList capacity;
  ResourceList allocatable;
  std::string hostname;
  std::string address;  // Of the kubelet: its internal IP address where it has one.
  int64_t kubelet_port = 0;

  bool operator==(const Node&) const = default;
};

Node ReadNode(JsonView json);

}  // namespace kube
