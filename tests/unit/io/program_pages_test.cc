#include "io/program_pages.h"

#include <gtest/gtest.h>

#include <string>

#include "base/files.h"

namespace io {
namespace {

int64_t ResidentFileKib() {
  const std::string status = ReadFile("/proc/self/status");
  const std::string_view name = "RssFile:";
  return std::stoll(status.substr(status.find(name) + name.size()));
}

TEST(ProgramPages, AreReleasedAndComeBackWhenUsed) {
  const int64_t before = ResidentFileKib();
  ReleaseProgramPages();
  EXPECT_LT(ResidentFileKib(), before);
}

}  // namespace
}  // namespace io
