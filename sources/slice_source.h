#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "base/files.h"
#include "kube/client/watch.h"
#include "kube/objects/resource_slice.h"

namespace sources {

// The devices of this node's ResourceSlices. The agent does without them where it lacks the right or the API.
class SliceSource {
 public:
  // `on_change` is for the devices and the health.
  SliceSource(io::Loop& loop, kube::ApiClient& client, const std::string& node_name, Path sysroot,
              std::function<void()> on_change);

  // Null until they have been listed. Where sysfs knows a device's PCI address, its NUMA node is from there.
  std::shared_ptr<const kube::DraDevices> DevicesOn(const std::shared_ptr<const topology::Machine>& machine);
  const Health& health() const { return watch_.health(); }
  // Something suggests that the API server may now answer.
  void RetryNow() { watch_.RetryNow(); }

 private:
  using SlicesByName = std::map<std::string, kube::ResourceSlice>;

  kube::Watch::Handlers WatchHandlers();
  void OnSlices();

  Path sysroot_;
  std::function<void()> on_change_;
  SlicesByName slices_;
  bool listed_ = false;
  std::shared_ptr<const kube::DraDevices> devices_;      // Null when they must be worked out again,
  std::shared_ptr<const topology::Machine> located_on_;  // as they must for another machine than this.
  kube::Watch watch_;
};

}  // namespace sources
