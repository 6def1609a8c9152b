// What the kubelet's managers know, and the Node and its pods do not say. With it, anyone who can read the API server
// can judge a pod as the node's own agent would.
//
// It stands in attributes of the first Socket zone. Those survive Katalyst's CRDs, and are written in the same request
// as the allocations, so the two never disagree.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/format/fwd.h"
#include "cnr/report.h"
#include "snapshot/snapshot.h"

namespace cnr {

inline constexpr const char* kLayoutAttribute = "admission_layout";
inline constexpr const char* kConfigAttribute = "admission_config";
inline constexpr const char* kStateAttribute = "admission_state";

// `zones` must be all that is published, and the snapshot must have the kubelet's state and configuration.
void AddAdmissionState(const snapshot::Snapshot& snapshot, Zones& zones);

// As it was published. It is a tenth of the size that it has once decoded.
struct AdmissionState {
  std::string layout;
  std::string config;
  std::string state;
  std::vector<std::string> consumers;

  bool operator==(const AdmissionState&) const = default;
};

// Nothing if the CustomNodeResource has none.
std::optional<AdmissionState> FindAdmissionState(JsonView object);

// Nodes with the same layout get the same Machine. Any thread may use it.
class AdmissionDecoder {
 public:
  // Sets the snapshot's machine, its DRA drivers, and its kubelet's state and configuration. Fails as bad input on
  // damage, and as unavailable on what only a later release can read.
  void Decode(const AdmissionState& published, snapshot::Snapshot& snapshot);

 private:
  std::shared_ptr<const topology::Machine> MachineOf(const std::string& layout);

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const topology::Machine>> machines_;  // By layout.
};

}  // namespace cnr
