#include "cli/progress_line.h"

#include <fmt/core.h>
#include <unistd.h>

#include <condition_variable>
#include <cstdio>

#include "base/text.h"

namespace cli {

ProgressLine::ProgressLine() {
  if (isatty(STDERR_FILENO) != 0) thread_ = std::jthread([this](const std::stop_token& stop) { Show(stop); });
}

void ProgressLine::Begin(std::string stage) {
  const std::scoped_lock lock(mutex_);
  stage_ = std::move(stage);
  percent_ = -1;
}

void ProgressLine::Show(const std::stop_token& stop) {
  constexpr const char* kWipe = "\r\033[K";
  std::condition_variable_any never;
  std::unique_lock lock(mutex_);
  const auto stops_within = [&](int milliseconds) {
    return never.wait_for(lock, stop, std::chrono::milliseconds(milliseconds), [&] { return stop.stop_requested(); });
  };
  if (stops_within(1000)) return;
  do {
    const int percent = percent_;
    const std::string line =
        kWipe + Printable(Excerpt(stage_, 60)) + (percent < 0 ? "..." : fmt::format(": {}%", percent));
    std::fputs(line.c_str(), stderr);
  } while (!stops_within(200));
  std::fputs(kWipe, stderr);
}

}  // namespace cli
