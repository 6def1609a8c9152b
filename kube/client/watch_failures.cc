#include "kube/client/watch_failures.h"

#include <algorithm>
#include <chrono>

namespace kube {
namespace {

constexpr int kPassingFailures = 2;
constexpr int kPassingDenials = 10;

}  // namespace

bool WatchFailures::CountRefusal(long status) {
  longest_in_vain_ = {};
  if (status != 429) return true;
  // A healthy server answers 429 too, while it fills its cache after a start or for a new CRD.
  ++throttled_;
  return throttled_ > kPassingFailures;
}

bool WatchFailures::CountErrorEvent(Duration open_in_vain) {
  longest_in_vain_ = std::max(longest_in_vain_, open_in_vain);
  ++failed_streams_;
  return failed_streams_ > kPassingFailures;
}

bool WatchFailures::CountDenial() { return ++denials_ > kPassingDenials; }

void WatchFailures::OnSuccess() {
  denials_ = 0;
  failed_streams_ = 0;
  longest_in_vain_ = {};
}

Duration WatchFailures::ProbationTime() const { return (2 * longest_in_vain_) + std::chrono::seconds(1); }

}  // namespace kube
