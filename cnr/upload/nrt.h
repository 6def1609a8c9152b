// The NodeResourceTopology that the scheduler-plugins project's NodeResourceTopologyMatch reads.
#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "cnr/report.h"
#include "cnr/upload/object_kind.h"
#include "snapshot/snapshot.h"

namespace cnr {

extern const ObjectKind kNrtKind;

// The plugin's cache.informerMode. A dedicated informer also counts the pods that have ended.
enum class InformerMode : uint8_t { kShared, kDedicated };

// By which the scheduler tells whether the object accounts for the pods that it has bound.
std::string PodFingerprint(const std::set<kube::PodName>& pods);

// `of_kubelet` is the kubelet reporter's report of that snapshot.
Json NrtJson(const snapshot::Snapshot& snapshot, const Report& of_kubelet, InformerMode mode);

}  // namespace cnr
