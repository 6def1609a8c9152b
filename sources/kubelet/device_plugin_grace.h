#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "base/time.h"
#include "kube/kubelet/state.h"

namespace sources {

// A new kubelet has no devices until their plugins register again: see readCheckpoint in
// pkg/kubelet/cm/devicemanager/manager.go. For 15 s those devices count as unknown, and not as gone.
class DevicePluginGrace {
 public:
  // For an agent that has started beside the kubelet, and so has no last good devices to keep. Names a resource that
  // the device checkpoint has as `registered` and that `allocatable` lacks, while the kubelet is young enough to get it
  // back.
  static Problem WhyTooEarly(const std::vector<std::string>& registered, const kube::DeviceMap& allocatable,
                             Duration kubelet_age);

  // A new kubelet has answered, and these were the healthy devices of the one before.
  void Begin(kube::DeviceMap last_devices, Instant now);

  // Adds to `allocatable` the last devices of each resource whose plugin is still awaited, and names one such resource.
  // Empty once all are back, or their time is up.
  Problem KeepAwaited(kube::DeviceMap& allocatable, Instant now);

 private:
  kube::DeviceMap awaited_;
  Instant until_;
};

}  // namespace sources
