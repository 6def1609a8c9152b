#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/format/fwd.h"

namespace kube {

inline constexpr const char* kNoSchedule = "NoSchedule";
inline constexpr const char* kPreferNoSchedule = "PreferNoSchedule";
inline constexpr const char* kNoExecute = "NoExecute";

struct Taint {
  std::string key;
  std::string value;
  std::string effect;

  auto operator<=>(const Taint&) const = default;
};

struct Toleration {
  // For the last two, the taint's value must be greater, or less, than the toleration's.
  enum class Operator : uint8_t { kEqual, kExists, kGt, kLt };

  std::string key;  // Empty matches any, as does an empty effect.
  Operator op = Operator::kEqual;
  std::string value;
  std::string effect;

  bool Compares() const { return op == Operator::kGt || op == Operator::kLt; }
  auto operator<=>(const Toleration&) const = default;
};

// Gt and Lt match nothing unless the cluster `compares_values`.
bool Tolerates(const std::vector<Toleration>& tolerations, const Taint& taint, bool compares_values = false);

// "key=value:effect"
std::string ToString(const Taint& taint);
// From the same form. The value may be left out.
Taint ParseTaint(std::string_view text);

Taint ReadTaint(JsonView json);
Toleration ReadToleration(JsonView json);
Json ToJson(const Taint& taint);
Json ToJson(const Toleration& toleration);

}  // namespace kube
