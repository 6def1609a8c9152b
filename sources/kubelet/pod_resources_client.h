#pragma once

#include <functional>
#include <string_view>

#include "base/error.h"
#include "base/files.h"
#include "io/http/http.h"
#include "kube/kubelet/pod_resources.h"

namespace sources {

// Calls the kubelet's PodResources API. One call is open at a time, and it ends in its handler or in `on_failure`.
class PodResourcesClient {
 public:
  struct Failure {
    Problem problem;
    bool rate_limited = false;  // The limit that all of the kubelet's clients share is used up.
  };

  PodResourcesClient(io::Transport& transport, Path socket, std::function<void(const Failure&)> on_failure);

  void List(std::function<void(kube::PodList)> on_list);
  void GetAllocatable(std::function<void(kube::Allocatable)> on_allocatable);

 private:
  template <typename Answer>
  void Call(std::string_view method, Answer (*parse)(std::string_view), std::function<void(Answer)> on_answer);
  Failure FailureOfCall(const io::HttpReply& reply, const Problem& problem) const;

  io::Transport& transport_;
  Path socket_;
  std::function<void(const Failure&)> on_failure_;
  io::Pending call_;
};

}  // namespace sources
