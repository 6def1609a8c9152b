#pragma once

#include <functional>
#include <memory>

#include "io/loop.h"

namespace io {

// The loop that runs the sources and the uploader. It must outlive all that it was asked to call back.
class EventLoop final : public Loop {
 public:
  EventLoop();
  ~EventLoop() override;

  Instant Now() const override;
  Pending After(Duration delay, std::function<void()> callback) override;
  Pending WhenReady(int fd, Direction direction, std::function<void()> callback) override;
  Pending InBackground(std::function<void()> work, std::function<void()> callback) override;

  // Calls back at each of these signals. Call it once.
  void OnSignals(std::initializer_list<int> signals, const std::function<void(int signal)>& callback);
  // The one call that other threads may make.
  void Post(std::function<void()> task);

  // Returns after Stop, and may then be called again.
  void Run();
  void Stop();

 private:
  struct Asio;
  std::unique_ptr<Asio> asio_;
};

}  // namespace io
