#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/log.h"
#include "cnr/upload/nrt.h"
#include "reporters/builtin/reporter.h"
#include "reporters/live/live.h"
#include "sources/observer.h"

namespace agent {

struct Settings {
  std::string node_name;  // Empty: the host's name.
  Path kubeconfig;
  Path socket;  // Empty: DefaultSocket().
  bool publish = true;
  bool publish_nrt = false;
  std::optional<cnr::InformerMode> nrt_informer;  // Nothing if nobody has said.
  bool katalyst_safe_policy = false;
  Path katalyst_socket = "/var/lib/katalyst/pod-resources/kubelet.sock";
  Severity log_level = Severity::kInfo;
  bool json_log = false;
  std::string metrics_address;  // Empty: no TCP port.
  Path sysroot = "/";           // Where the hardware is probed. No key of the file sets it.
  sources::KubeletSettings kubelet{.root_is_open = true};
  std::vector<reporters::Reporter> reporters{reporters::BuiltIn().begin(),
                                             reporters::BuiltIn().end()};  // Those that are on.
  reporters::LiveSettings live;
};

inline constexpr const char* kDefaultConfig = "/etc/cnr-agent/config.yaml";
inline constexpr const char* kSystemSocket = "/run/cnr-agent/agent.sock";
// Beside the socket. Its holder is the node's one writer.
inline constexpr const char* kPublisherLock = "publisher.lock";

// Relative paths are taken from `folder`. Fails on an unknown key.
Settings ParseSettings(std::string_view text, const Path& folder);
// An empty path means kDefaultConfig, which need not exist.
Settings LoadSettings(const Path& config);

// The socket under XDG_RUNTIME_DIR; empty if that is not set.
Path UserSocket();
// The system's for root, else the user's.
Path DefaultSocket();
// The absolute path on which an agent with these settings listens.
Path SocketOf(const Settings& settings);

// What the observer needs of the settings, with the node's name filled in and checked.
sources::ObserverSettings ToObserverSettings(const Settings& settings);

}  // namespace agent
