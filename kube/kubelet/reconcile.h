// Works out who holds what from three sources that are each wrong alone: the state files keep pods that are gone,
// List has neither UIDs nor init containers, and the API server may lag, lead, or not know a pod at all.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "kube/kubelet/state_files.h"
#include "kube/objects/pod.h"

namespace kube {

// The managers whose state files have an entry for a pod.
struct Managed {
  bool cpus = false;
  bool memory = false;
  bool devices = false;
};

// Who a UID in the state files turned out to be.
struct Identity {
  PodName pod;
  std::string api_uid;
  bool in_api = false;        // The API server has shown it at some time.
  bool finished = false;      // And then as ended for good, which a kubelet before 1.34 lists all the same.
  bool bound_by_api = false;  // We have seen it there ourselves, and it is no static pod. So it ends when it leaves.
  Managed held;
};
using Identities = std::map<std::string, Identity>;

Identity IdentityOf(const Pod& pod);

// A kubelet lists only the pods that it has heard of since it started: none at first, then the static ones, and the
// rest when it reaches the API server, which may be never. So absence from List needs one of these beside it.
struct Corroboration {
  std::set<std::string> listed_earlier;    // The UIDs that this same run of the kubelet has listed.
  std::set<std::string> prepared_earlier;  // Those that its DRA state file has had.
  bool remembered_is_of_last_run = false;  // No state of this run has been taken yet.
  bool had_time_to_start = false;
  bool had_time_for_api_pods = false;  // Since it last listed none. It takes them in one by one.
  bool api_is_current = false;         // Our watch on the pods works.
  // Sorted UIDs. The kubelet removes a pod's folder only when the pod has gone. Nothing if they are hidden from us.
  std::optional<std::vector<std::string>> pod_folders;
};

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
  bool has_api = false;  // There is an API server, though `api_pods` may lag behind it.
  const Corroboration& corroboration;
};

struct Reconciliation {
  KubeletState state;
  Identities identities;                 // Of the holders, and of the finished pods that are still in the files.
  std::set<std::string> released;        // The UIDs that are still in the files, but gone.
  bool disputed = false;                 // The sources disagree, and what is in doubt counts as held. Ask again.
  bool torn = false;                     // The files may have been read between two writes of one allocation.
  std::set<std::string> listed_earlier;  // These two are for the next Corroboration.
  std::set<std::string> prepared_earlier;
  bool lists_api_pods = false;
  // A running pod that a kubelet which has lost a state file has yet to admit again. If there is one, `state` shows
  // what it runs on as free, and must not be used.
  std::string awaited_pod;
};

// Pure. A holding is dropped only when the kubelet has confirmed its end.
Reconciliation Reconcile(const Evidence& evidence);

}  // namespace kube
