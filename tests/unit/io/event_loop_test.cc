#include "io/event_loop.h"

#include <gtest/gtest.h>

#include <thread>

namespace io {
namespace {

TEST(EventLoop, WorksOnAnotherThreadAndCallsBackOnItsOwnUnlessCancelled) {
  EventLoop loop;
  std::thread::id worked_on;
  std::thread::id called_back_on;
  Pending cancelled = loop.InBackground([] {}, [] { ADD_FAILURE() << "it was cancelled"; });
  cancelled.reset();
  const Pending wanted = loop.InBackground([&] { worked_on = std::this_thread::get_id(); },
                                           [&] { called_back_on = std::this_thread::get_id(); });
  loop.Run();
  EXPECT_NE(worked_on, std::thread::id());
  EXPECT_NE(worked_on, std::this_thread::get_id());
  EXPECT_EQ(called_back_on, std::this_thread::get_id());
}

}  // namespace
}  // namespace io
