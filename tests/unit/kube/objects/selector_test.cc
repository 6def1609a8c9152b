#include "kube/objects/selector.h"

#include "base/error.h"
#include "tests/unit/support/values.h"

namespace kube {
namespace {

TEST(ParseSelector, TakesEachFormThatKubectlDoes) {
  EXPECT_EQ(ToString(ParseSelector("a=b, c == d,e!=f,example.com/g in (h, i),j notin (k),l,!m,n>3,o=")),
            "a in (b), c in (d), e notin (f), example.com/g in (h,i), j notin (k), l, !m, n > 3, o in ()");
  EXPECT_TRUE(ParseSelector(" ").empty());
}

TEST(ParseSelector, RefusesTheRest) {
  for (const char* text : {"a=b,", "=b", "a b", "a in b", "a in (b", "a=b=c", "a>x", "!a=b", "a:b"})
    EXPECT_THROW(ParseSelector(text), Error) << text;
}

}  // namespace
}  // namespace kube
