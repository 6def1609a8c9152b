// The parsers of single values, and of JSON and YAML.
#include <algorithm>

#include "base/format/yaml.h"
#include "base/text.h"
#include "kube/objects/quantity.h"
#include "tests/fuzz/targets.h"
#include "topology/id_set.h"

namespace fuzz {
namespace {

// JSON may, and YAML may not.
bool RepeatsAKey(JsonView json) {
  if (json.IsArray()) return std::ranges::any_of(json.Items(), RepeatsAKey);
  if (!json.IsObject()) return false;
  std::map<std::string_view, JsonView> members;
  return std::ranges::any_of(
      json.Members(), [&](const auto& member) { return !members.insert(member).second || RepeatsAKey(member.second); });
}

}  // namespace

void Quantities(std::string_view text) {
  const auto amount = kube::Quantity::Parse(text);
  Expect(MustSucceed([&] { return kube::Quantity::Parse(amount.ToString()); }) == amount, "a quantity reads back");
  const kube::Quantity rounded = amount.RoundedToMilli();
  Expect(rounded.MilliValue() == amount.MilliValue(), "both ways to round agree");
  if (amount >= kube::Quantity()) Expect(kube::Quantity::Count(amount.Value()) >= amount, "rounding goes up");
}

void CpuLists(std::string_view text) {
  const auto set = text.starts_with('x') ? topology::CpuSet::ParseMask(text.substr(1)) : topology::CpuSet::Parse(text);
  Expect(MustSucceed([&] { return topology::CpuSet::Parse(set.ToString()); }) == set, "a list reads back");
  Expect(std::distance(set.begin(), set.end()) == std::ssize(set), "the size is the number of ids");
}

void Documents(std::string_view text) {
  const std::string printable = Printable(text);
  Expect(Printable(printable) == printable, "escaped text needs no more escaping");
  ThroughText(printable);
  for (const Json& document : ParseDocuments(text, size_t{1} << 20U)) {
    if (RepeatsAKey(document.View())) continue;
    Expect(ThroughText(document) == document, "JSON reads back");
    Expect(MustSucceed([&] { return Json::Parse(document.View().DumpIndented()); }) == document,
           "indented JSON reads back");
    for (const auto style : {YamlStyle::kBlock, YamlStyle::kCompact}) {
      Expect(MustSucceed([&] { return ParseDocument(ToYaml(document.View(), style)); }) == document, "YAML reads back");
    }
  }
}

}  // namespace fuzz
