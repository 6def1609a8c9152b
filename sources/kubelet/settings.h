#pragma once

#include <string>

#include "base/files.h"
#include "base/format/json.h"

namespace sources {

// Where to find the kubelet.
struct KubeletSettings {
  Path root_dir = "/var/lib/kubelet";
  Path device_plugin_dir = "/var/lib/kubelet/device-plugins";  // The kubelet's --root-dir does not move it.
  Path certificate;  // Its self-signed serving certificate. Empty: the distribution's.
  Path config_file;  // With both empty, the usual places are searched.
  Path config_dir;
  Json overrides;             // KubeletConfiguration keys that win over every other source.
  std::string distribution;   // Empty: found by its files.
  bool root_is_open = false;  // Nobody has named `root_dir`, so a distribution's may take its place.
};

}  // namespace sources
