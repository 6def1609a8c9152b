#include "kube/taint.h"

#include <algorithm>

#include "kube/format/json.h"

namespace kube {

bool Tolerates(const std::vector<Toleration>& tolerations, const Taint& taint) {
  return std::ranges::any_of(tolerations, [&](const Toleration& one) {
    return (one.key.empty() || one.key == taint.key) && (one.effect.empty() || one.effect == taint.effect) &&
           (one.any_value || one.value == taint.value);
  });
}

std::string ToString(const Taint& taint) {
  return taint.key + (taint.value.empty() ? "" : "=") + taint.value + ":" + taint.effect;
}

Taint ReadTaint(JsonView json) {
  return {json["key"].Required().String(), json["value"].String(),
          json["effect"].Required().OneOf({kNoSchedule, kPreferNoSchedule, kNoExecute})};
}

Toleration ReadToleration(JsonView json) {
  Toleration toleration{.key = json["key"].String(),
                        .any_value = json["operator"].OneOf({"Equal", "Exists"}) == "Exists",
                        .value = json["value"].String(),
                        .effect = json["effect"].OneOf({kNoSchedule, kPreferNoSchedule, kNoExecute})};
  if (toleration.key.empty() && !toleration.any_value) json["operator"].Reject("must be Exists when there is no key");
  if (toleration.any_value && !toleration.value.empty())
    json["value"].Reject("must be empty when the operator is Exists");
  return toleration;
}

Json ToJson(const Taint& taint) {
  return Json::Object().Add("key", taint.key).AddIfAny("value", taint.value).Add("effect", taint.effect);
}

}  // namespace kube
