#include "kube/objects/taint.h"

#include <algorithm>

#include "base/error.h"
#include "base/format/json.h"
#include "base/text.h"

namespace kube {

// Mirrors TolerationsTolerateTaint in staging/src/k8s.io/component-helpers/scheduling/corev1/helpers.go, and
// Toleration.ToleratesTaint in staging/src/k8s.io/api/core/v1/toleration.go.
bool Tolerates(const std::vector<Toleration>& tolerations, const Taint& taint) {
  return std::ranges::any_of(tolerations, [&](const Toleration& one) {
    return (one.key.empty() || one.key == taint.key) && (one.effect.empty() || one.effect == taint.effect) &&
           (one.any_value || one.value == taint.value);
  });
}

std::string ToString(const Taint& taint) {
  return taint.key + (taint.value.empty() ? "" : "=") + taint.value + ":" + taint.effect;
}

// Mirrors parseTaint in pkg/util/taints/taints.go, but needs the effect and takes any key and value.
Taint ParseTaint(std::string_view text) {
  const size_t colon = std::min(text.rfind(':'), text.size());
  const size_t equals = std::min(text.find('='), colon);
  const std::string_view effect = colon < text.size() ? text.substr(colon + 1) : "";
  if (equals == 0 || (effect != kNoSchedule && effect != kPreferNoSchedule && effect != kNoExecute)) {
    Fail("\"{}\" is no taint: write KEY[=VALUE]:EFFECT, with NoSchedule, PreferNoSchedule or NoExecute", Excerpt(text));
  }
  const std::string_view value = equals < colon ? text.substr(equals + 1, colon - equals - 1) : "";
  return {.key = std::string(text.substr(0, equals)), .value = std::string(value), .effect = std::string(effect)};
}

Taint ReadTaint(JsonView json) {
  return {json["key"].Required().String(), json["value"].String(),
          json["effect"].Required().OneOf({kNoSchedule, kPreferNoSchedule, kNoExecute})};
}

// Mirrors the checks on the operator and the effect of ValidateTolerations in pkg/apis/core/validation/validation.go.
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
