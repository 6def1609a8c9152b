#pragma once

#include "base/time.h"

namespace kube {

// Counts a watch's failures, to tell those that a healthy server has now and then from those that last.
class WatchFailures {
 public:
  // A list or watch has got no stream, but this HTTP status, or 0. Returns whether that is to be reported.
  bool CountRefusal(long status);
  // An open stream has ended in an ERROR event, after it had brought nothing for `open_in_vain`. Returns whether such
  // errors are lasting.
  bool CountErrorEvent(Duration open_in_vain);
  // The server has answered 403 or 404. Returns whether it has for longer than one that is starting does.
  bool CountDenial();
  void CountUnreadableEvent() { ++failed_streams_; }

  void OnStreamOpened() { throttled_ = 0; }
  void OnSuccess();

  // Streams have opened and then failed, so that one more which opens proves nothing.
  bool on_probation() const { return failed_streams_ > 0; }
  // How long that one must stay open, to show that their error is over.
  Duration ProbationTime() const;

 private:
  int throttled_ = 0;           // Refusals with 429 since a stream last opened.
  int denials_ = 0;             // Since the last success.
  int failed_streams_ = 0;      // In a row.
  Duration longest_in_vain_{};  // That one of those was open without bringing anything.
};

}  // namespace kube
