#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/time.h"
#include "io/http/http.h"
#include "kube/client/cluster.h"

namespace kube {

struct Credential {
  std::string token;
  io::Tls tls;
  Problem failure;  // If set, there is no credential, and this says why without quoting any.
};

// Hands out the cluster's current credential, running its exec plugin when the last answer has expired.
class Credentials {
 public:
  using Handler = std::function<void(Credential)>;

  // `cluster` must outlive this.
  Credentials(io::Loop& loop, const Cluster& cluster) : loop_(loop), cluster_(cluster) {}

  [[nodiscard]] io::Pending Get(Handler on_ready);
  // The server refused the last one.
  void Discard() { issued_.reset(); }

 private:
  struct Issued {
    Credential credential;
    WallTime expiry = WallTime::max();
  };
  class Waiter;

  static Issued ReadIssued(const ExecPlugin& plugin, const io::CommandResult& result);
  Credential Current() const;
  void OnPluginExit(const ExecPlugin& plugin, const io::CommandResult& result);

  io::Loop& loop_;
  const Cluster& cluster_;
  std::optional<Issued> issued_;
  io::Pending plugin_;
  std::vector<Waiter*> waiters_;
};

}  // namespace kube
