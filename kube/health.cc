#include "kube/health.h"

#include <fmt/chrono.h>

namespace kube {

std::string FormatTime(WallTime time) {
  return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::chrono::system_clock::to_time_t(time)));
}

}  // namespace kube
