// Works out who holds what from three sources that are each wrong alone: the state files keep pods that are gone,
// List has neither UIDs nor init containers, and the API server may lag, lead, or not know a pod at all.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "kube/kubelet/state_files.h"
#include "kube/pod.h"

namespace kube {

// Who a UID in the state files turned out to be.
struct Identity {
  PodName pod;
  std::string api_uid;
  bool in_api = false;  // The API server has shown it at some time.
};
using Identities = std::map<std::string, Identity>;

struct Evidence {
  const StateFiles& files;  // Read after `list`.
  const PodList& list;
  const Allocatable& allocatable;
  const Pods& api_pods;
  // The UIDs that the files had before `list` was asked for. Only their absence from it shows that they are gone.
  const std::set<std::string>& uids_before_list;
  // From the last reconciliation.
  const Identities& remembered;
  const std::set<std::string>& released;
};

struct Reconciliation {
  KubeletState state;
  Identities identities;           // Of the holders.
  std::set<std::string> released;  // The UIDs that are still in the files, but gone.
  bool disputed = false;           // The sources disagree, and what is in doubt counts as held. Ask again.
  bool torn = false;               // The files may have been read between two writes of one allocation.
};

// Pure. A holding is dropped only when the kubelet has confirmed its end.
Reconciliation Reconcile(const Evidence& evidence);

}  // namespace kube
