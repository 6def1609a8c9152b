// Reasons why an answer may not be exact.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "snapshot/snapshot.h"

namespace estimator {

// The names are public: docs/fit.md says what each means.
enum class CaveatCode : uint8_t {
  kAssumed,
  kStateStale,
  kConfigUnconfirmed,
  kClusterUnknown,
  kCpusOffline,
  kPodTermsUnread,
  kPinnedElsewhere,
  kSettingNotModelled,
  kVersionNotModelled,
  kTooManyNumaNodes,
  kPodLeftOut,
  kSearchCutShort,
  kDevicesGuessed,
  kPackingCutShort,
  kVersionNotRun,
  kStateFilesNewer,
  kNodeBehind,
  kDraUnknown,
  kUploadBehind,
  kNodeUnknown,
  kFarAboveBound,
  kNotCounted,
};

// As the JSON gives it, such as "SearchCutShort".
std::string_view NameOf(CaveatCode code);

struct Caveat {
  CaveatCode code = CaveatCode::kAssumed;
  std::string text;  // For people. Code looks at the code.

  bool operator==(const Caveat&) const = default;
};

// The two that any simulated admission can give rise to.
Caveat SearchCutShort();
Caveat DevicesGuessed();

// For a pod whose resource was left to DRA on a node whose DRA devices are unknown.
Caveat DraUnknown();

// For a node whose CNR lacks pods that are bound to it.
Caveat UploadBehind();

// Appends it unless the list has it.
void AddCaveat(Caveat caveat, std::vector<Caveat>& caveats);
std::vector<std::string> TextsOf(const std::vector<Caveat>& caveats);

// Each way in which the node is assumed, stale, or beyond the model. It must have the kubelet's state and
// configuration.
std::vector<Caveat> CaveatsOf(const snapshot::Snapshot& snapshot);

}  // namespace estimator
