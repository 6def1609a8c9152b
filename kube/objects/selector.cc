#include "kube/objects/selector.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/format/json.h"
#include "base/text.h"

namespace kube {
namespace {

using Operator = Requirement::Operator;

constexpr std::array<std::string_view, 6> kOperators = {"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"};

std::optional<int64_t> Number(std::string_view text) {
  return ParseInteger<int64_t>(text.substr(text.starts_with('+') ? 1 : 0));
}

Requirement ReadRequirement(JsonView json) {
  const auto* name = std::ranges::find(kOperators, json["operator"].Required().String());
  if (name == kOperators.end()) json["operator"].Reject("must be one of " + Join(kOperators, ", "));
  Requirement requirement{json["key"].Required().String(), static_cast<Operator>(name - kOperators.begin()),
                          json["values"].Strings()};
  const size_t count = requirement.values.size();
  if (requirement.op <= Operator::kNotIn) {
    if (count == 0) json["values"].Reject(fmt::format("{} needs at least one", *name));
  } else if (requirement.op >= Operator::kGt) {
    if (count != 1) json["values"].Reject(fmt::format("{} needs exactly one", *name));
  } else if (count > 0) {
    json["values"].Reject(fmt::format("{} takes none", *name));
  }
  return requirement;
}

std::string Describe(const Requirement& requirement) {
  const std::string values = Join(requirement.values, ",");
  switch (requirement.op) {
    case Operator::kIn: return fmt::format("{} in ({})", requirement.key, values);
    case Operator::kNotIn: return fmt::format("{} notin ({})", requirement.key, values);
    case Operator::kExists: return requirement.key;
    case Operator::kDoesNotExist: return "!" + requirement.key;
    default: return fmt::format("{} {} {}", requirement.key, requirement.op == Operator::kGt ? ">" : "<", values);
  }
}

}  // namespace

bool Requirement::Matches(const StringMap& labels) const {
  const auto label = labels.find(key);
  if (label == labels.end()) return op == Operator::kNotIn || op == Operator::kDoesNotExist;
  if (op == Operator::kExists || op == Operator::kDoesNotExist) return op == Operator::kExists;
  if (op == Operator::kIn || op == Operator::kNotIn)
    return (std::ranges::count(values, label->second) > 0) == (op == Operator::kIn);
  const auto have = Number(label->second);
  const auto bound = Number(values.front());
  return have && bound && (op == Operator::kGt ? *have > *bound : *have < *bound);
}

bool Matches(const Selector& selector, const StringMap& labels) {
  return std::ranges::all_of(selector, [&](const Requirement& requirement) { return requirement.Matches(labels); });
}

std::string ToString(const Selector& selector) {
  std::vector<std::string> parts(selector.size());
  std::ranges::transform(selector, parts.begin(), Describe);
  return Join(parts, ", ");
}

Selector ReadRequirements(JsonView list) { return list.Map(ReadRequirement); }

Selector ReadSelector(JsonView json) {
  json.RejectUnknownKeys({"matchLabels", "matchExpressions"});
  Selector selector = ReadRequirements(json["matchExpressions"]);
  for (const auto& [key, value] : json["matchLabels"].StringsByKey()) selector.push_back({key, Operator::kIn, {value}});
  return selector;
}

Json ToJson(const Selector& selector) {
  return Json::Object().AddIfAny("matchExpressions", Json::ArrayOf(selector, [](const Requirement& requirement) {
                                   return Json::Object()
                                       .Add("key", requirement.key)
                                       .Add("operator", kOperators.at(static_cast<size_t>(requirement.op)))
                                       .AddIfAny("values", Json::ArrayOf(requirement.values));
                                 }));
}

}  // namespace kube
