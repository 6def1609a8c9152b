// Label selectors and node selector terms.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/format/fwd.h"

namespace kube {

// One condition on one label. Kubernetes calls it a requirement.
struct LabelRule {
  enum class Operator : uint8_t { kIn, kNotIn, kExists, kDoesNotExist, kGt, kLt };

  std::string key;
  Operator op = Operator::kIn;
  std::vector<std::string> values;

  bool Matches(const StringMap& labels) const;
  auto operator<=>(const LabelRule&) const = default;
};

// All must match, so an empty one matches everything.
using Selector = std::vector<LabelRule>;

bool Matches(const Selector& selector, const StringMap& labels);
// As kubectl writes it: "tier in (a,b), !spot".
std::string ToString(const Selector& selector);

// From what kubectl takes after -l: "a=b,c!=d,e in (f,g),h,!i". Fails with the part that it cannot read.
Selector ParseSelector(std::string_view text);

// From a list of {key, operator, values}. Fails on what the API server would refuse.
Selector ReadLabelRules(JsonView list);
// From {matchLabels, matchExpressions}.
Selector ReadSelector(JsonView json);
Json ToJson(const Selector& selector);

}  // namespace kube
