#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/health.h"
#include "kube/client/client.h"
#include "kube/kubelet/config.h"
#include "sources/kubelet/settings.h"

namespace sources {

// The kubelet's configuration: from its /configz, else from its files; the settings' overrides win over both.
// It keeps asking /configz until that answers. When nothing can be read, the last configuration stays, unconfirmed.
class ConfigSource {
 public:
  // `client` is null when standalone. `settings` must outlive this. The usual places of the files are under `root`.
  ConfigSource(io::Loop& loop, kube::ApiClient* client, const KubeletSettings& settings,
               std::function<void()> on_change, Path root = "/");

  // Reads anew. The configuration changes only when the kubelet restarts. Without a Node only the files can be read.
  void Refresh(const std::optional<kube::Node>& node);

  const std::optional<kube::KubeletConfig>& config() const { return config_; }
  const Health& health() const { return health_; }
  // Why /configz could not be used. Empty if it was, or if there is no Node to say where it is.
  const Problem& configz_problem() const { return configz_problem_; }

 private:
  // Each attempt is made only if the one before could not verify the kubelet.
  void Ask(std::vector<io::HttpRequest> attempts);
  void OnReply(const io::HttpReply& reply);
  Problem AdoptConfigz(const io::HttpReply& reply);
  void FallBackToFiles(const Problem& configz_problem);
  void AdoptFiles();
  void Adopt(JsonView base, std::string origin, bool from_configz);
  void RetryAfter(io::Backoff& backoff);
  bool PolicyIsOverridden() const;

  io::Loop& loop_;
  kube::ApiClient* client_;
  const KubeletSettings& settings_;
  std::function<void()> on_change_;
  Path root_;
  std::optional<kube::Node> node_;
  std::optional<kube::KubeletConfig> config_;
  Problem configz_problem_;
  Health health_;
  io::Backoff while_unreachable_{Duration(100), Duration(3000)};
  // A refusal costs the API server an access review, so it is tried again rarely.
  io::Backoff while_refused_{Duration(2000), Duration(120'000)};
  io::Pending step_;
};

}  // namespace sources
