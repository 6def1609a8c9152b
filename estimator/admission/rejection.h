#pragma once

#include <string>

namespace estimator {

// Mirrors ErrorTopologyAffinity in pkg/kubelet/cm/topologymanager/topology_manager.go.
inline constexpr const char* kTopologyAffinityError = "TopologyAffinityError";
// Mirrors ErrorSMTAlignment in pkg/kubelet/cm/cpumanager/policy_static.go.
inline constexpr const char* kSmtAlignmentError = "SMTAlignmentError";

// Why the kubelet fails a pod.
struct Rejection {
  std::string reason;  // The pod's status.reason.
  std::string message;
};

// Mirrors GetPodAdmitResult in pkg/kubelet/cm/admission/errors.go, for an error that has no type of its own.
inline Rejection AllocationFailure(const std::string& cause) {
  return {.reason = "UnexpectedAdmissionError", .message = "Allocate failed due to " + cause + ", which is unexpected"};
}

}  // namespace estimator
