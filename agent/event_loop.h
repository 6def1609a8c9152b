#pragma once

#include <functional>
#include <memory>

#include "kube/io/loop.h"

namespace agent {

// The loop that runs the sources and the uploader. It must outlive all that it was asked to call back.
class EventLoop final : public kube::Loop {
 public:
  EventLoop();
  ~EventLoop() override;

  kube::Instant Now() const override;
  kube::Pending After(kube::Duration delay, std::function<void()> callback) override;
  kube::Pending WhenReady(int fd, Direction direction, std::function<void()> callback) override;

  // Calls back at each SIGTERM or SIGINT.
  void OnStopSignal(const std::function<void()>& callback);

  // Returns after Stop, and may then be called again.
  void Run();
  void Stop();

 private:
  struct Asio;
  std::unique_ptr<Asio> asio_;
};

}  // namespace agent
