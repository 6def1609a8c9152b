// The NodeResourceTopology that the scheduler-plugins project's NodeResourceTopologyMatch reads.
#pragma once

#include <set>
#include <string>

#include "cnr/upload/uploader.h"
#include "snapshot/snapshot.h"

namespace reporters {

extern const cnr::ObjectKind kNrtKind;

// By which the scheduler tells whether the object accounts for the pods that it has bound.
std::string PodFingerprint(const std::set<kube::PodName>& pods);

// `of_kubelet` is the kubelet reporter's report of that snapshot.
kube::Json NrtJson(const kube::Snapshot& snapshot, const cnr::Report& of_kubelet);

}  // namespace reporters
