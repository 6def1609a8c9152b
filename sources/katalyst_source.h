#pragma once

#include <functional>
#include <set>
#include <string>

#include "base/error.h"
#include "base/files.h"
#include "io/http/http.h"
#include "io/pacing.h"
#include "kube/kubelet/katalyst_allocations.h"

namespace sources {

// What Katalyst's own allocator has given to the pods that ask for numa_binding. Without such a pod it asks nothing.
class KatalystSource {
 public:
  KatalystSource(io::Loop& loop, io::Transport& transport, Path socket, std::function<void()> on_change);

  // Call with the node's pods whenever they change.
  void Follow(const kube::Pods& pods);

  // Whether such pods have been asked about for the first time, if there are any.
  bool ready() const { return bound_.empty() || asked_; }
  // The allocator has a socket here.
  bool present() const { return MayExist(socket_); }
  const kube::KatalystAllocations& allocations() const { return allocations_; }
  // Why it could not be asked the last time.
  const Problem& problem() const { return problem_; }

 private:
  void Ask();
  void OnReply(const io::HttpReply& reply);

  io::Loop& loop_;
  io::Transport& transport_;
  Path socket_;
  std::function<void()> on_change_;
  kube::Pods bound_;
  std::set<std::string> bound_uids_;
  bool asked_ = false;
  kube::KatalystAllocations allocations_;
  Problem problem_;
  io::Backoff while_incomplete_;
  io::Pending step_;
};

}  // namespace sources
