#pragma once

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
  std::string key;  // Empty matches any, as does an empty effect.
  bool any_value = false;
  std::string value;
  std::string effect;

  auto operator<=>(const Toleration&) const = default;
};

bool Tolerates(const std::vector<Toleration>& tolerations, const Taint& taint);

// "key=value:effect"
std::string ToString(const Taint& taint);
// From the same form. The value may be left out.
Taint ParseTaint(std::string_view text);

Taint ReadTaint(JsonView json);
Toleration ReadToleration(JsonView json);
Json ToJson(const Taint& taint);

}  // namespace kube
