// The few fields of a pod that the agent uses.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "kube/objects/constraints.h"
#include "kube/objects/resources.h"

namespace kube {

enum class QosClass : uint8_t { kBestEffort, kBurstable, kGuaranteed };

inline constexpr int64_t kCriticalPriority = 2'000'000'000;
inline constexpr const char* kQosLevelAnnotation = "katalyst.kubewharf.io/qos_level";
inline constexpr const char* kMemoryAnnotation = "katalyst.kubewharf.io/memory_enhancement";

struct RequestsAndLimits {
  ResourceList requests;
  ResourceList limits;

  auto operator<=>(const RequestsAndLimits&) const = default;
};

// What a pod's status says that the kubelet has made of some requests. Each is missing where the status has none.
struct GrantedRequests {
  std::optional<ResourceList> allocated;  // What it has promised.
  std::optional<ResourceList> actuated;   // What it runs with.

  auto operator<=>(const GrantedRequests&) const = default;
};

// What the kubelet has said to a resize that it has not granted.
enum class PendingResize : uint8_t { kNone, kDeferred, kInfeasible };

struct Container {
  enum class Role : uint8_t { kInit, kSidecar, kApp };

  std::string name;
  Role role = Role::kApp;
  RequestsAndLimits resources;
  GrantedRequests granted;  // Kept only during an in-place resize.

  auto operator<=>(const Container&) const = default;
};

// Constraints that the copies of a pod share, or none. It is used like a shared_ptr, but compares what it points to.
class SharedConstraints {
 public:
  SharedConstraints() = default;
  // NOLINTBEGIN(google-explicit-constructor): it stands in for the pointer.
  SharedConstraints(std::nullptr_t) {}
  SharedConstraints(std::shared_ptr<const Constraints> constraints) : constraints_(std::move(constraints)) {}
  SharedConstraints(std::shared_ptr<Constraints> constraints) : constraints_(std::move(constraints)) {}
  // NOLINTEND(google-explicit-constructor)

  explicit operator bool() const { return constraints_ != nullptr; }
  const Constraints& operator*() const { return *constraints_; }
  const Constraints* operator->() const { return constraints_.get(); }
  const Constraints* get() const { return constraints_.get(); }
  void reset() { constraints_.reset(); }

  bool operator==(const SharedConstraints& other) const;

 private:
  std::shared_ptr<const Constraints> constraints_;
};

struct HostPort {
  int64_t port = 0;
  std::string protocol;
  std::string address;

  auto operator<=>(const HostPort&) const = default;
};

struct Pod {
  std::string name_space;
  std::string name;
  std::string uid;
  std::string static_uid;  // For a mirror pod, the UID by which the kubelet knows the static pod.
  StringMap labels;
  std::string qos_level;      // Katalyst's; empty means shared_cores.
  bool numa_binding = false;  // It asks Katalyst's allocator to pin it.
  bool of_daemon_set = false;
  std::string controller;  // Such as "ReplicaSet/db-5d4f". Only of a pod that the kubelet has not admitted.

  std::vector<Container> containers;  // In the order in which they start.
  std::optional<RequestsAndLimits> pod_resources;
  ResourceList overhead;
  std::vector<HostPort> host_ports;
  std::vector<PodTerm> anti_affinity;  // Required terms, which also bind pods that come later.
  bool unread_terms = false;           // It has affinity or tolerations of a kind that we do not know.
  std::optional<int64_t> priority;
  // What an eviction would disturb.
  bool local_storage = false;
  bool volume_claims = false;
  bool resource_claims = false;
  bool is_bare = false;  // It has no controller. Known only with `constraints_for_moving`.
  // Null once the kubelet has acknowledged the pod.
  SharedConstraints constraints;
  SharedConstraints constraints_for_moving;  // Null unless a plan asks where a pod that runs could go.

  std::optional<QosClass> reported_qos;
  uint64_t arrival = 0;       // Rises with the order of binding to the node. Equal where that is unknown.
  bool acknowledged = false;  // The kubelet has seen it.
  bool admitted = false;
  bool started = false;   // Its phase has left Pending.
  std::string rejection;  // The kubelet's reason, if it did not admit it.
  bool terminating = false;
  bool finished = false;  // Succeeded or Failed.
  PendingResize pending_resize = PendingResize::kNone;
  GrantedRequests granted;                 // For the pod as a whole. Kept only during an in-place resize.
  std::vector<std::string> dra_resources;  // The extended resources for which the scheduler has made it a claim.

  const std::string& KubeletUid() const { return static_uid.empty() ? uid : static_uid; }
  std::string FullName() const { return name_space + "/" + name; }
  // Its controller, or else itself: "Pod/db". Good only where `controller` is kept.
  std::string Owner() const { return controller.empty() ? "Pod/" + name : controller; }
  // Mirrors IsCriticalPod in pkg/kubelet/types/pod_update.go.
  bool Critical() const { return !static_uid.empty() || priority >= kCriticalPriority; }
  bool HasPodLevelResources() const { return pod_resources && *pod_resources != RequestsAndLimits(); }
  bool operator==(const Pod&) const = default;
};

using Pods = std::vector<std::shared_ptr<const Pod>>;

// What the scheduler and the kubelet charge for a new pod: init containers, sidecars, pod-level resources and overhead
// all count. For a pod that may be in the middle of a resize, see kube/kubelet/placed_requests.h.
ResourceList EffectiveRequests(const Pod& pod);
// Likewise for limits. CPU or memory is left out where some container may use any amount of it.
ResourceList EffectiveLimits(const Pod& pod);
// The most that the containers alone request, or are limited to, at any one time.
ResourceList ContainerPeak(const Pod& pod, ResourceList RequestsAndLimits::* which);
// Likewise for any amounts that each container has.
ResourceList ContainerPeak(const Pod& pod, const std::function<ResourceList(const Container&)>& amounts_of);

QosClass QosOf(const Pod& pod);
std::string_view ToString(QosClass qos);
std::string_view ToString(Container::Role role);

}  // namespace kube
