#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <thread>

namespace cli {

// One line on standard error that says how far the work is. It appears only on a terminal, after a second, and is
// wiped at the end.
class ProgressLine {
 public:
  ProgressLine();

  void Begin(std::string stage);
  void Advance(size_t done, size_t total) { percent_ = static_cast<int>(100 * done / total); }

 private:
  void Show(const std::stop_token& stop);

  std::mutex mutex_;
  std::string stage_;
  std::atomic<int> percent_ = -1;
  std::jthread thread_;
};

}  // namespace cli
