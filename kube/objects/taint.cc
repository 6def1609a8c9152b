#include "kube/objects/taint.h"

#include <algorithm>
#include <array>
#include <optional>

#include "base/error.h"
#include "base/format/json.h"
#include "base/text.h"

namespace kube {
namespace {

constexpr std::array<std::string_view, 4> kTolerationOperators = {"Equal", "Exists", "Gt", "Lt"};

// Only in its plainest form: no plus sign, and no leading zero. Mirrors IsDecimalInteger in
// staging/src/k8s.io/apimachinery/pkg/api/validate/content.
std::optional<int64_t> PlainInteger(const std::string& text) {
  const std::optional<int64_t> number = ParseInteger<int64_t>(text);
  return number && std::to_string(*number) == text ? number : std::nullopt;
}

bool MatchesValue(const Toleration& toleration, const std::string& value, bool compares_values) {
  if (!toleration.Compares()) return toleration.op == Toleration::Operator::kExists || toleration.value == value;
  const std::optional<int64_t> bound = PlainInteger(toleration.value);
  const std::optional<int64_t> of_taint = PlainInteger(value);
  if (!compares_values || !bound || !of_taint) return false;
  return toleration.op == Toleration::Operator::kGt ? *of_taint > *bound : *of_taint < *bound;
}

}  // namespace

// Mirrors TolerationsTolerateTaint in staging/src/k8s.io/component-helpers/scheduling/corev1/helpers.go, and
// Toleration.ToleratesTaint in staging/src/k8s.io/api/core/v1/toleration.go.
bool Tolerates(const std::vector<Toleration>& tolerations, const Taint& taint, bool compares_values) {
  return std::ranges::any_of(tolerations, [&](const Toleration& one) {
    return (one.key.empty() || one.key == taint.key) && (one.effect.empty() || one.effect == taint.effect) &&
           MatchesValue(one, taint.value, compares_values);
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
    Fail("\"{}\" is not a taint: write KEY[=VALUE]:EFFECT, with NoSchedule, PreferNoSchedule or NoExecute",
         Excerpt(text));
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
  const std::string op = json["operator"].OneOf({"Equal", "Exists", "Gt", "Lt"});
  Toleration toleration{.key = json["key"].String(),
                        .value = json["value"].String(),
                        .effect = json["effect"].OneOf({kNoSchedule, kPreferNoSchedule, kNoExecute})};
  if (!op.empty())
    toleration.op =
        static_cast<Toleration::Operator>(std::ranges::find(kTolerationOperators, op) - kTolerationOperators.begin());
  const bool any_value = toleration.op == Toleration::Operator::kExists;
  if (toleration.key.empty() && !any_value) json["operator"].Reject("must be Exists when there is no key");
  if (any_value && !toleration.value.empty()) json["value"].Reject("must be empty when the operator is Exists");
  if (toleration.Compares() && !PlainInteger(toleration.value))
    json["value"].Reject(fmt::format("must be a whole number without leading zeros when the operator is {}", op));
  return toleration;
}

Json ToJson(const Taint& taint) {
  return Json::Object().Add("key", taint.key).AddIfAny("value", taint.value).Add("effect", taint.effect);
}

Json ToJson(const Toleration& toleration) {
  return Json::Object()
      .AddIfAny("key", toleration.key)
      .Add("operator", kTolerationOperators.at(static_cast<size_t>(toleration.op)))
      .AddIfAny("value", toleration.value)
      .AddIfAny("effect", toleration.effect);
}

}  // namespace kube
