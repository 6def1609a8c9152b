#include "base/error.h"

#include "tests/unit/support/values.h"

namespace {

TEST(Error, ReadsAsItsCauseAndThenItsFix) {
  EXPECT_EQ(FailureOf([] { Fail({.cause = "it is empty", .fix = "fill it"}); }), "it is empty; fill it");
  EXPECT_EQ(FailureOf([] { Fail("{} is empty", "it"); }), "it is empty");
}

TEST(Error, KeepsItsKindAndFixWhenContextIsAdded) {
  try {
    WithContext("a.yaml", [] { FailUnavailable({.cause = "gone; for good", .fix = "restore it; or not"}); });
    FAIL() << "expected a failure";
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), ErrorKind::kUnavailable);
    EXPECT_EQ(error.problem(), (Problem{"a.yaml: gone; for good", "restore it; or not"}));
  }
}

TEST(Error, AnyOtherExceptionIsInternal) {
  EXPECT_EQ(KindOf(std::out_of_range("at")), ErrorKind::kInternal);
  EXPECT_EQ(KindOfFailure([] { WithContext("x", [] { throw std::runtime_error("odd"); }); }), ErrorKind::kInternal);
}

}  // namespace
