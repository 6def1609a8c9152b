#pragma once

#include <string_view>

#include "base/format/json.h"

namespace kube {

// The KubeletConfiguration keys that the kubelet's flags in `text` set, of those that the agent uses. The text has
// lines of flags, as microk8s keeps them, or of NAME=FLAGS, as a systemd unit's environment does.
Json ConfigOfFlags(std::string_view text);

}  // namespace kube
