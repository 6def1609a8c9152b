// An event loop and a transport that do only what a test tells them to.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "io/http/http.h"
#include "io/loop.h"

class OnCancel final : public io::Operation {
 public:
  explicit OnCancel(std::function<void()> cancel) : cancel_(std::move(cancel)) {}
  ~OnCancel() override { cancel_(); }

 private:
  std::function<void()> cancel_;
};

// Its clock moves only in Advance and Skip, and a descriptor is ready only in Wake.
class FakeLoop final : public io::Loop {
 public:
  Instant Now() const override { return now_; }

  io::Pending After(Duration delay, std::function<void()> callback) override {
    const Key key(now_ + delay, ++last_id_);
    timers_[key] = std::move(callback);
    return std::make_unique<OnCancel>([this, key] { timers_.erase(key); });
  }

  io::Pending WhenReady(int /*fd*/, Direction /*direction*/, std::function<void()> callback) override {
    const uint64_t id = ++last_id_;
    waiters_[id] = std::move(callback);
    return std::make_unique<OnCancel>([this, id] { waiters_.erase(id); });
  }

  io::Pending InBackground(std::function<void()> work, std::function<void()> callback) override {
    return After({}, [work = std::move(work), callback = std::move(callback)] {
      work();
      callback();
    });
  }

  // Tells all who wait that their descriptor is ready.
  void Wake() {
    for (const auto& [id, callback] : std::map(waiters_)) {
      if (waiters_.contains(id)) callback();
    }
  }

  // Runs the timers that fall due within `span`, in order.
  void Advance(Duration span = {}) {
    const Instant end = now_ + span;
    while (!timers_.empty() && timers_.begin()->first.first <= end) {
      const auto timer = timers_.extract(timers_.begin());
      now_ = timer.key().first;
      timer.mapped()();
    }
    now_ = end;
  }

  // Advances to the next timer, and returns how far that was.
  Duration Skip() {
    if (timers_.empty()) throw std::logic_error("no timer is set");
    const auto span = std::chrono::ceil<Duration>(timers_.begin()->first.first - now_);
    Advance(span);
    return span;
  }

 private:
  using Key = std::pair<Instant, uint64_t>;

  Instant now_{std::chrono::hours(1)};
  uint64_t last_id_ = 0;
  std::map<Key, std::function<void()>> timers_;
  std::map<uint64_t, std::function<void()>> waiters_;
};

// One request, open until it is answered or cancelled.
struct Exchange {
  io::HttpRequest request;
  io::ReplyHandler on_reply;
  bool open = true;

  void Reply(io::HttpReply reply) {
    if (!std::exchange(open, false)) throw std::logic_error("nobody awaits a reply to " + request.url);
    on_reply(std::move(reply));
  }

  void Stream(std::string_view data) const {
    if (!open) throw std::logic_error("nobody reads " + request.url);
    request.on_data(data);
  }
};

struct FakeTransport final : io::Transport {
  io::Pending Send(io::HttpRequest request, io::ReplyHandler on_reply) override {
    sent.push_back({std::move(request), std::move(on_reply)});
    return std::make_unique<OnCancel>([&exchange = sent.back()] { exchange.open = false; });
  }

  Exchange& Last() { return sent.at(sent.size() - 1); }

  std::deque<Exchange> sent;
};
