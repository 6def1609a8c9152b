#pragma once

#include <deque>
#include <functional>

#include "kube/client/client.h"
#include "kube/objects/rejection_event.h"

namespace agent {

// Writes Events, one request at a time. They are an aid: one that cannot be written is given up after a few tries.
class EventWriter {
 public:
  static constexpr size_t kMostWaiting = 128;

  // `on_problem` hears why Events cannot be written, and with an empty problem that they can again.
  EventWriter(io::Loop& loop, kube::ApiClient& client, std::function<void(const Problem&)> on_problem)
      : loop_(loop), client_(client), on_problem_(std::move(on_problem)) {}

  // It replaces an earlier state of the same Event that still waits.
  void Write(const kube::RejectionEvent& event, bool is_new);

 private:
  struct Waiting {
    kube::RejectionEvent event;
    bool create = false;
    int tries = 0;
  };

  void SendNext();
  void OnReply(Waiting sent, const io::HttpReply& reply);
  void Enqueue(Waiting waiting, bool is_newer);

  io::Loop& loop_;
  kube::ApiClient& client_;
  std::function<void(const Problem&)> on_problem_;
  std::deque<Waiting> waiting_;
  io::Backoff backoff_ = kube::ApiBackoff();
  io::Pending step_;  // The request, or the wait after one has failed.
};

}  // namespace agent
