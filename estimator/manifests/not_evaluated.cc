#include "estimator/manifests/not_evaluated.h"

#include "base/error.h"

namespace estimator {
namespace {

// It follows the resource's name, where there is one.
const char* WordsFor(Unchecked what) {
  switch (what) {
    case Unchecked::kSpreadConstraints: return "topology spread constraints: they depend on the other nodes";
    case Unchecked::kNumaBinding: return "numa_binding: what Katalyst's own allocator would give it";
    case Unchecked::kVolumes: return "volumes: whether its claims are bound, and can be attached here";
    case Unchecked::kVolumeClaimTemplates:
      return "volume claim templates: whether their volumes can be made and attached here";
    case Unchecked::kResourceClaims: return "resource claims: whether they can be allocated here";
    case Unchecked::kRuntimeClass: return "runtime class: the overhead, node selector and tolerations that it adds";
    case Unchecked::kMultusNetworks: return "Multus networks: the requests that a webhook may add for them";
    case Unchecked::kSchedulingGates: return "scheduling gates: the pod is not scheduled until they are removed";
    case Unchecked::kOwnScheduler: return "its own scheduler: any filters beyond the default ones";
    case Unchecked::kSupplementalGroupsPolicy: return "supplementalGroupsPolicy: whether the runtime supports it";
    case Unchecked::kAppArmor: return "AppArmor: whether the node can enforce the profile";
    case Unchecked::kExclusiveTopology: return "exclusive topology: the affinity that its controller adds for it";
    case Unchecked::kSpreadBeyondHostname:
      return "spread constraints beyond the hostname: they depend on how the nodes are spread over zones";
    case Unchecked::kPreferencesInCluster: return "preferred affinity: no node is added for a preference";
    case Unchecked::kPodAffinity:
      return "pod affinity: it depends on other nodes' pods, or on the labels of namespaces";
    case Unchecked::kPodAntiAffinity:
      return "pod anti-affinity: it depends on other nodes' pods, or on the labels of namespaces";
    case Unchecked::kOthersAntiAffinity: return "other pods' anti-affinity: it depends on the labels of namespaces";
    case Unchecked::kPreferredPodTerms:
      return "a preferred pod affinity or anti-affinity: it depends on other nodes' pods, or on the labels of "
             "namespaces";
    case Unchecked::kNodeSelection: return "node selector and affinity: the node's labels are unknown";
    case Unchecked::kHostPorts: return "host ports: those of the other pods are unknown";
    case Unchecked::kCnrTaints: return "the CNR's taints: the CNR has not been read";
    case Unchecked::kResourceAmount: return ": how much the node has is unknown";
    case Unchecked::kDraResource: return ": no device plugin offers it, but DRA may, through a DeviceClass and a claim";
    case Unchecked::kNodeFeatures: return "node features: which ones the node declares is unknown";
    case Unchecked::kSchedulingGroup: return "its scheduling group: whether the other pods of the group fit too";
    case Unchecked::kPodTermsBeyondHostname:
      return "pod affinity or anti-affinity beyond the hostname: it depends on how the nodes are spread over zones";
  }
  FailInternal("something that was not evaluated has no name");
}

}  // namespace

std::vector<std::string> TextsOf(const std::vector<NotEvaluated>& list) {
  std::vector<std::string> texts;
  texts.reserve(list.size());
  for (const NotEvaluated& one : list) texts.push_back(one.resource + WordsFor(one.what));
  return texts;
}

}  // namespace estimator
