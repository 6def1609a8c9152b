#include "io/event_loop.h"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <map>
#include <optional>

namespace io {
namespace {

namespace asio = boost::asio;
using Callback = std::function<void()>;

// Asio may have queued a handler already when its operation is cancelled, so handlers share the state
// and look at its flag.
template <typename State>
struct Owner final : Operation {
  explicit Owner(std::shared_ptr<State> owned) : state(std::move(owned)) {}
  // NOLINTNEXTLINE(bugprone-exception-escape): cancelling a timer has no way to fail.
  ~Owner() override {
    state->cancelled = true;
    state->Release();
  }
  std::shared_ptr<State> state;
};

struct Timer {
  void Release() { timer.cancel(); }

  asio::steady_timer timer;
  Callback callback;
  bool cancelled = false;
};

struct Completion {
  void Release() {}

  Callback callback;
  bool cancelled = false;
};

// Asio takes each descriptor once, however many wait on it, and must not close what it does not own.
struct Descriptor {
  Descriptor(asio::io_context& context, int fd) : stream(context, fd) {}
  ~Descriptor() { stream.release(); }
  asio::posix::stream_descriptor stream;
};

struct Readiness {
  void Release() { descriptor.reset(); }

  std::shared_ptr<Descriptor> descriptor;
  asio::posix::descriptor_base::wait_type direction;
  Callback callback;
  bool cancelled = false;
};

void Await(const std::shared_ptr<Readiness>& state) {
  state->descriptor->stream.async_wait(state->direction, [state](const boost::system::error_code& /*error*/) {
    if (!state->cancelled) state->callback();
    if (!state->cancelled) Await(state);
  });
}

}  // namespace

struct EventLoop::Asio {
  void AwaitSignal(asio::signal_set& set, const std::function<void(int)>& callback) {
    set.async_wait([this, &set, callback](const boost::system::error_code& error, int signal) {
      if (error) return;
      AwaitSignal(set, callback);
      callback(signal);
    });
  }

  asio::io_context context{1};
  std::optional<asio::signal_set> signals;
  std::map<int, std::weak_ptr<Descriptor>> descriptors;
  std::optional<asio::thread_pool> background;  // Started by its first work.
};

EventLoop::EventLoop() : asio_(std::make_unique<Asio>()) {}

EventLoop::~EventLoop() = default;

Instant EventLoop::Now() const { return std::chrono::steady_clock::now(); }

Pending EventLoop::After(Duration delay, Callback callback) {
  auto state = std::make_shared<Timer>(Timer{asio::steady_timer(asio_->context, delay), std::move(callback)});
  const auto fire = [state] {
    if (!state->cancelled) state->callback();
  };
  if (delay <= Duration::zero()) {
    asio::post(asio_->context, fire);
  } else {
    state->timer.async_wait([fire](const boost::system::error_code& /*error*/) { fire(); });
  }
  return std::make_unique<Owner<Timer>>(std::move(state));
}

Pending EventLoop::WhenReady(int fd, Direction direction, Callback callback) {
  std::shared_ptr<Descriptor> descriptor = asio_->descriptors[fd].lock();
  if (!descriptor) asio_->descriptors[fd] = descriptor = std::make_shared<Descriptor>(asio_->context, fd);
  const auto wait = direction == Direction::kRead ? asio::posix::descriptor_base::wait_read
                                                  : asio::posix::descriptor_base::wait_write;
  auto state = std::make_shared<Readiness>(Readiness{std::move(descriptor), wait, std::move(callback)});
  Await(state);
  return std::make_unique<Owner<Readiness>>(std::move(state));
}

Pending EventLoop::InBackground(Callback work, Callback callback) {
  auto state = std::make_shared<Completion>(Completion{std::move(callback)});
  if (!asio_->background) asio_->background.emplace(1);
  // The guard keeps Run from returning for want of anything to wait for.
  asio::post(*asio_->background,
             [work = std::move(work), state, guard = asio::make_work_guard(asio_->context)]() mutable {
               work();
               asio::post(guard.get_executor(), [state = std::move(state)] {
                 if (!state->cancelled) state->callback();
               });
             });
  return std::make_unique<Owner<Completion>>(std::move(state));
}

void EventLoop::OnSignals(std::initializer_list<int> signals, const std::function<void(int)>& callback) {
  asio::signal_set& set = asio_->signals.emplace(asio_->context);
  for (const int signal : signals) set.add(signal);
  asio_->AwaitSignal(set, callback);
}

void EventLoop::Post(Callback task) { asio::post(asio_->context, std::move(task)); }

void EventLoop::Run() {
  asio_->context.restart();
  asio_->context.run();
}

void EventLoop::Stop() { asio_->context.stop(); }

}  // namespace io
