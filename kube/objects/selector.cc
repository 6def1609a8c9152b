#include "kube/objects/selector.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/format/json.h"
#include "base/text.h"
#include "kube/objects/names.h"

namespace kube {
namespace {

using Operator = LabelRule::Operator;

constexpr std::array<std::string_view, 6> kOperators = {"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"};

std::optional<int64_t> Number(std::string_view text) {
  return ParseInteger<int64_t>(text.substr(text.starts_with('+') ? 1 : 0));
}

// Mirrors the checks on `values` of ValidateNodeSelectorRequirement in pkg/apis/core/validation/validation.go.
LabelRule ReadLabelRule(JsonView json) {
  const auto* name = std::ranges::find(kOperators, json["operator"].Required().String());
  if (name == kOperators.end()) json["operator"].Reject(fmt::format("must be one of {}", fmt::join(kOperators, ", ")));
  LabelRule rule{.key = json["key"].Required().String(),
                 .op = static_cast<Operator>(name - kOperators.begin()),
                 .values = json["values"].Strings()};
  const size_t count = rule.values.size();
  switch (rule.op) {
    case Operator::kIn:
    case Operator::kNotIn:
      if (count == 0) json["values"].Reject(fmt::format("{} needs at least one", *name));
      break;
    case Operator::kExists:
    case Operator::kDoesNotExist:
      if (count > 0) json["values"].Reject(fmt::format("{} takes none", *name));
      break;
    case Operator::kGt:
    case Operator::kLt:
      if (count != 1) json["values"].Reject(fmt::format("{} needs exactly one", *name));
      break;
  }
  return rule;
}

std::string RuleText(const LabelRule& rule) {
  const std::string values = fmt::to_string(fmt::join(rule.values, ","));
  switch (rule.op) {
    case Operator::kIn: return fmt::format("{} in ({})", rule.key, values);
    case Operator::kNotIn: return fmt::format("{} notin ({})", rule.key, values);
    case Operator::kExists: return rule.key;
    case Operator::kDoesNotExist: return "!" + rule.key;
    default: return fmt::format("{} {} {}", rule.key, rule.op == Operator::kGt ? ">" : "<", values);
  }
}

// The text of each rule. A comma inside parentheses separates values.
std::vector<std::string_view> SplitRules(std::string_view text) {
  std::vector<std::string_view> rules;
  size_t start = 0;
  bool in_values = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '(' || text[i] == ')') in_values = text[i] == '(';
    if (text[i] != ',' || in_values) continue;
    rules.push_back(Trim(text.substr(start, i - start)));
    start = i + 1;
  }
  rules.push_back(Trim(text.substr(start)));
  return rules;
}

// Nothing if it has none of the forms. The key and the values are not checked.
std::optional<LabelRule> SplitRule(std::string_view text) {
  if (text.starts_with('!')) return LabelRule{.key = std::string(Trim(text.substr(1))), .op = Operator::kDoesNotExist};
  const size_t key_end = std::min(text.find_first_of(" =!<>"), text.size());
  LabelRule rule{.key = std::string(text.substr(0, key_end)), .op = Operator::kExists};
  const std::string_view rest = Trim(text.substr(key_end));
  if (rest.empty()) return rule;
  constexpr auto kSigns = std::to_array<std::pair<std::string_view, Operator>>({{"==", Operator::kIn},
                                                                                {"=", Operator::kIn},
                                                                                {"!=", Operator::kNotIn},
                                                                                {">", Operator::kGt},
                                                                                {"<", Operator::kLt},
                                                                                {"in", Operator::kIn},
                                                                                {"notin", Operator::kNotIn}});
  for (const auto& [sign, op] : kSigns) {
    if (!rest.starts_with(sign)) continue;
    rule.op = op;
    const std::string_view values = Trim(rest.substr(sign.size()));
    if (!sign.ends_with("in")) {
      rule.values.emplace_back(values);
      return rule;
    }
    if (!values.starts_with('(') || !values.ends_with(')')) return std::nullopt;
    for (const std::string_view value : SplitRules(values.substr(1, values.size() - 2)))
      rule.values.emplace_back(value);
    return rule;
  }
  return std::nullopt;
}

}  // namespace

// Mirrors Requirement.Matches in staging/src/k8s.io/apimachinery/pkg/labels/selector.go.
bool LabelRule::Matches(const StringMap& labels) const {
  const auto label = labels.find(key);
  if (label == labels.end()) return op == Operator::kNotIn || op == Operator::kDoesNotExist;
  switch (op) {
    case Operator::kIn: return std::ranges::count(values, label->second) > 0;
    case Operator::kNotIn: return std::ranges::count(values, label->second) == 0;
    case Operator::kExists: return true;
    case Operator::kDoesNotExist: return false;
    case Operator::kGt:
    case Operator::kLt: break;
  }
  const auto have = Number(label->second);
  const auto bound = Number(values.front());
  if (!have || !bound) return false;
  return op == Operator::kGt ? *have > *bound : *have < *bound;
}

bool Matches(const Selector& selector, const StringMap& labels) {
  return std::ranges::all_of(selector, [&](const LabelRule& rule) { return rule.Matches(labels); });
}

std::string ToString(const Selector& selector) {
  std::vector<std::string> parts(selector.size());
  std::ranges::transform(selector, parts.begin(), RuleText);
  return fmt::to_string(fmt::join(parts, ", "));
}

// Mirrors Parse in staging/src/k8s.io/apimachinery/pkg/labels/selector.go.
Selector ParseSelector(std::string_view text) {
  Selector selector;
  if (Trim(text).empty()) return selector;
  for (const std::string_view one : SplitRules(text)) {
    std::optional<LabelRule> rule = SplitRule(one);
    const bool compares = rule && (rule->op == Operator::kGt || rule->op == Operator::kLt);
    if (!rule || !IsQualifiedName(rule->key) || !std::ranges::all_of(rule->values, IsLabelValue) ||
        (compares && !Number(rule->values.front()))) {
      Fail({.cause = fmt::format("\"{}\" is not a rule about a label", Excerpt(one)),
            .fix = "write KEY=VALUE, KEY!=VALUE, \"KEY in (A,B)\", \"KEY notin (A,B)\", KEY or !KEY"});
    }
    selector.push_back(std::move(*rule));
  }
  return selector;
}

Selector ReadLabelRules(JsonView list) { return list.Map(ReadLabelRule); }

// Mirrors LabelSelectorAsSelector in staging/src/k8s.io/apimachinery/pkg/apis/meta/v1/helpers.go.
Selector ReadSelector(JsonView json) {
  json.RejectUnknownKeys({"matchLabels", "matchExpressions"});
  Selector selector = ReadLabelRules(json["matchExpressions"]);
  for (const auto& [key, value] : json["matchLabels"].StringsByKey())
    selector.push_back({.key = key, .op = Operator::kIn, .values = {value}});
  return selector;
}

Json ToJson(const Selector& selector) {
  return Json::Object().AddIfAny("matchExpressions", Json::ArrayOf(selector, [](const LabelRule& rule) {
                                   return Json::Object()
                                       .Add("key", rule.key)
                                       .Add("operator", kOperators.at(static_cast<size_t>(rule.op)))
                                       .AddIfAny("values", Json::ArrayOf(rule.values));
                                 }));
}

}  // namespace kube
