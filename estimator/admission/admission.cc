// The files named here are in pkg/kubelet/cm/topologymanager.
#include "estimator/admission/admission.h"

#include <string>
#include <utility>

#include "estimator/admission/cpu_manager.h"
#include "estimator/admission/device_manager.h"
#include "estimator/admission/memory_manager.h"
#include "estimator/admission/pod_pool.h"

namespace estimator {
namespace {

Rejection Misaligned(const PodRequest& pod) {
  if (!pod.at_pod_level) return {kTopologyAffinityError, "Resources cannot be allocated with Topology locality"};
  const std::string manager = pod.pool ? "under pod-scope" : "with a container-level";
  return {kTopologyAffinityError,
          "Pod Scope pod with pod-level resources failed admission " + manager + " topology manager"};
}

// The three managers, during the admission of one pod. They are always asked in the order in which NewContainerManager
// in pkg/kubelet/cm/container_manager_linux.go registers them: devices, CPUs, memory.
class Admitter {
 public:
  Admitter(const Managers& managers, FreeResources& free, Effort& effort)
      : managers_(managers),
        effort_(effort),
        devices_(managers, free, result_.held),
        cpus_(managers, free, result_.held),
        memory_(managers, free, result_.held) {}

  // Serves the first `count` containers, and stops at a rejection. Mirrors Admit in scope_pod.go and
  // scope_container.go, and admitPolicyNone in scope.go.
  void Serve(const PodRequest& pod, size_t count) {
    if (pod.pool) {
      result_.rejection = ServeFromPool(pod);
      return;
    }
    const Alignment of_pod = managers_.pod_scope ? AlignPod(pod) : Alignment();
    result_.containers.reserve(count);
    for (size_t i = 0; i < count; ++i) {
      const ContainerRequest& container = pod.containers[i];
      const Alignment alignment = managers_.pod_scope ? of_pod : AlignRequest(container);
      ContainerAllocation given{.aligned_to = container.empty() ? 0 : alignment.mask};
      result_.rejection = alignment.admitted ? Allocate(container, alignment, given) : Misaligned(pod);
      if (result_.rejection) return;
      result_.containers.push_back(std::move(given));
    }
  }

  Admission Finish() && {
    memory_.ReleaseInitContainers();
    result_.relied_on_guess = devices_.relied_on_guess();
    return std::move(result_);
  }

  Availability Available() const {
    Availability available;
    available.memory.resize(managers_.memory_types.size());
    available.devices.resize(managers_.device_resources.size());
    for (size_t node = 0; node < managers_.nodes(); ++node) {
      available.cpus.push_back(cpus_.Available(node));
      for (size_t type = 0; type < available.memory.size(); ++type)
        available.memory[type].push_back(memory_.Available(type, node));
      for (size_t resource = 0; resource < available.devices.size(); ++resource)
        available.devices[resource].push_back(devices_.Available(resource, node));
    }
    return available;
  }

 private:
  // Mirrors admitUsingPodResources in scope_pod.go.
  std::optional<Rejection> ServeFromPool(const PodRequest& pod) {
    std::optional<Rejection> no_memory = NoMemoryToShare(managers_, pod);
    // A manager that finds nothing to share offers no mask. Under best-effort it gets to say why.
    const bool offers_no_mask = no_memory || NoCpusToShare(pod);
    if (offers_no_mask && managers_.topology.policy != Policy::kBestEffort) return Misaligned(pod);
    const Alignment alignment = AlignRequest(pod.Combined());
    if (!alignment.admitted) return Misaligned(pod);

    std::vector<ContainerAllocation> given(pod.containers.size());
    if (auto rejection = cpus_.AllocatePool(pod, alignment.mask, effort_, given)) return rejection;
    if (no_memory) return no_memory;
    Mask memory_nodes = 0;
    if (auto rejection = memory_.Allocate(*pod.pool, alignment, effort_, memory_nodes)) return rejection;
    for (size_t i = 0; i < given.size(); ++i) {
      given[i].memory = memory_nodes;
      given[i].aligned_to = pod.empty() ? 0 : alignment.mask;
      // The kubelet gives devices only as each container starts, when a lack of them no longer rejects the pod.
      devices_.Allocate(pod.containers[i], alignment.mask, given[i]);
    }
    result_.containers = std::move(given);
    return std::nullopt;
  }

  Alignment AlignPod(const PodRequest& pod) {
    if (pod.containers.size() == 1) return AlignRequest(pod.containers.front());  // Spares a copy.
    return AlignRequest(pod.Combined());
  }

  // Mirrors calculateAffinity in scope_pod.go and scope_container.go.
  Alignment AlignRequest(const ContainerRequest& request) {
    if (managers_.topology.policy == Policy::kNone) return {};
    std::vector<Hints> hints;
    hints.reserve(request.devices.size() + 1 + request.memory.size());
    devices_.AddHints(request, effort_, hints);
    cpus_.AddHints(request, effort_, hints);
    memory_.AddHints(request, effort_, hints);
    return Align(managers_.topology, hints, effort_);
  }

  // Mirrors allocateAlignedResources in scope.go.
  std::optional<Rejection> Allocate(const ContainerRequest& container, const Alignment& alignment,
                                    ContainerAllocation& given) {
    if (auto rejection = devices_.Allocate(container, alignment.mask, given)) return rejection;
    if (auto rejection = cpus_.Allocate(container, alignment.mask, effort_, given.cpus)) return rejection;
    return memory_.Allocate(container, alignment, effort_, given.memory);
  }

  const Managers& managers_;
  Effort& effort_;
  Admission result_;
  DeviceManager devices_;
  CpuManager cpus_;
  MemoryManager memory_;
};

}  // namespace

Admission Admit(const Managers& managers, const PodRequest& pod, FreeResources& free, Effort& effort) {
  Admitter admitter(managers, free, effort);
  admitter.Serve(pod, pod.containers.size());
  return std::move(admitter).Finish();
}

Availability AvailableTo(const Managers& managers, const PodRequest& pod, size_t container, FreeResources free,
                         Effort& effort) {
  Admitter admitter(managers, free, effort);
  if (container > 0) admitter.Serve(pod, container);
  return admitter.Available();
}

}  // namespace estimator
