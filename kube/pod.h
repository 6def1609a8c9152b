// The few fields of a pod that the agent uses.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kube/resources.h"

namespace kube {

enum class QosClass : uint8_t { kBestEffort, kBurstable, kGuaranteed };

struct Requirements {
  ResourceList requests;
  ResourceList limits;

  bool operator==(const Requirements&) const = default;
};

struct Container {
  enum class Role : uint8_t { kInit, kSidecar, kApp };

  std::string name;
  Role role = Role::kApp;
  Requirements resources;
  // During an in-place resize: the larger of what it runs with and what the kubelet has granted.
  std::optional<ResourceList> granted_requests;

  bool operator==(const Container&) const = default;
};

struct Pod {
  std::string name_space;
  std::string name;
  std::string uid;
  std::string static_uid;             // For a mirror pod, the UID by which the kubelet knows the static pod.
  std::vector<Container> containers;  // In the order in which they start.
  std::optional<Requirements> pod_resources;
  ResourceList overhead;

  std::optional<QosClass> reported_qos;
  bool acknowledged = false;  // The kubelet has seen it.
  bool finished = false;      // Succeeded or Failed.
  bool resize_infeasible = false;

  const std::string& KubeletUid() const { return static_uid.empty() ? uid : static_uid; }
  bool operator==(const Pod&) const = default;
};

using Pods = std::vector<std::shared_ptr<const Pod>>;

// What the scheduler and the kubelet charge for the pod: init containers, sidecars, pod-level resources, overhead and
// a resize in progress all count.
ResourceList EffectiveRequests(const Pod& pod);

QosClass QosOf(const Pod& pod);
std::string_view ToString(QosClass qos);

}  // namespace kube
