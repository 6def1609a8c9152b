#include "io/line_outlet.h"

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <condition_variable>
#include <mutex>
#include <string_view>
#include <thread>
#include <utility>

namespace io {
namespace {

// Also true for a descriptor on which a write would fail at once.
bool AwaitRoom(int fd, int timeout_ms) {
  pollfd watched{.fd = fd, .events = POLLOUT};
  return poll(&watched, 1, timeout_ms) > 0;
}

// What cannot be written is lost: there is nowhere to say so.
void WriteWhole(int fd, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(fd, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(static_cast<size_t>(written));
    } else if (errno == EAGAIN) {
      AwaitRoom(fd, -1);
    } else if (errno != EINTR) {
      return;
    }
  }
}

}  // namespace

struct LineOutlet::Queue {
  // Runs on the thread, which ends when the reader has caught up.
  void Drain() {
    std::unique_lock lock(mutex);
    while (!waiting.empty() || dropped_unsaid > 0) {
      const std::string lines = std::exchange(waiting, {});
      const int64_t dropped_after = std::exchange(dropped_unsaid, 0);
      lock.unlock();
      WriteWhole(fd, lines);
      if (dropped_after > 0) WriteWhole(fd, notice(dropped_after));
      lock.lock();
    }
    draining = false;
    drained.notify_all();
  }

  int fd = -1;
  size_t most_bytes = 0;
  Notice notice;

  std::mutex mutex;  // For all below.
  std::condition_variable drained;
  std::string waiting;
  bool draining = false;
  int64_t dropped = 0;
  int64_t dropped_unsaid = 0;
};

LineOutlet::LineOutlet(int fd, size_t most_queued_bytes, Notice notice) : queue_(std::make_shared<Queue>()) {
  queue_->fd = fd;
  queue_->most_bytes = most_queued_bytes;
  queue_->notice = std::move(notice);
}

void LineOutlet::Write(const std::string& line) {
  Queue& queue = *queue_;
  const std::scoped_lock lock(queue.mutex);
  // A pipe that has any room has this much.
  if (!queue.draining && line.size() <= PIPE_BUF && AwaitRoom(queue.fd, 0)) {
    WriteWhole(queue.fd, line);
    return;
  }
  // Once one is dropped all are, so that the notice stands where the gap is.
  if (queue.dropped_unsaid > 0 || queue.waiting.size() + line.size() > queue.most_bytes) {
    ++queue.dropped;
    ++queue.dropped_unsaid;
  } else {
    queue.waiting += line;
  }
  if (queue.draining) return;
  std::thread([shared = queue_] { shared->Drain(); }).detach();
  queue.draining = true;
}

bool LineOutlet::Flush(Duration patience) {
  std::unique_lock lock(queue_->mutex);
  return queue_->drained.wait_for(lock, patience, [this] { return !queue_->draining; });
}

int64_t LineOutlet::dropped() const {
  const std::scoped_lock lock(queue_->mutex);
  return queue_->dropped;
}

}  // namespace io
