#include "io/line_outlet.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>

#include "base/files.h"
#include "tests/unit/support/values.h"

namespace io {
namespace {

class LineOutletTest : public testing::Test {
 protected:
  LineOutletTest() {
    std::array<int, 2> ends{};
    EXPECT_EQ(pipe(ends.data()), 0);
    reading_ = UniqueFd(ends[0]);
    writing_ = UniqueFd(ends[1]);
  }

  // Waits for it.
  std::string ReadUpTo(std::string_view end) const {
    std::string text;
    for (char next = 0; !text.ends_with(end) && read(reading_.get(), &next, 1) == 1;) text += next;
    return text;
  }

  UniqueFd reading_;
  UniqueFd writing_;
};

TEST_F(LineOutletTest, QueuesAndThenDropsWhatIsNotReadAndSaysWhere) {
  const std::string filling(static_cast<size_t>(fcntl(writing_.get(), F_GETPIPE_SZ)), '.');
  ASSERT_EQ(write(writing_.get(), filling.data(), filling.size()), std::ssize(filling));
  LineOutlet outlet(writing_.get(), /*most_queued_bytes=*/50,
                    [](int64_t dropped) { return fmt::format("lost {}!\n", dropped); });
  constexpr int kLines = 1000;
  for (int i = 0; i < kLines; ++i) outlet.Write(fmt::format("{:04}\n", i));
  EXPECT_FALSE(outlet.Flush({}));
  // The thread holds one queue's worth, and another waits.
  const int64_t kept = kLines - outlet.dropped();
  EXPECT_THAT(kept, testing::AllOf(testing::Ge(10), testing::Le(20)));

  // Each line is there in its place, or counted by a notice in its place.
  EXPECT_EQ(ReadUpTo("0000\n"), filling + "0000\n");
  for (int64_t next = 1; next < kLines;) {
    const std::string line = ReadUpTo("\n");
    ASSERT_TRUE(line.starts_with("lost ") || line == fmt::format("{:04}\n", next)) << line;
    next += line.starts_with("lost ") ? std::stoi(line.substr(5)) : 1;
    ASSERT_LE(next, kLines);
  }
  EXPECT_TRUE(outlet.Flush(std::chrono::minutes(1)));
  outlet.Write("again\n");
  EXPECT_EQ(ReadUpTo("\n"), "again\n");
}

}  // namespace
}  // namespace io
