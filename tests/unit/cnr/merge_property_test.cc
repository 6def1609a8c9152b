// Properties of Merge over random reports. Each seed is a case, and a failure names it.
#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "cnr/merge.h"
#include "cnr/report_json.h"
#include "cnr/report_reader.h"
#include "tests/unit/support/values.h"

namespace cnr {
namespace {

using Leaves = std::map<std::string, std::string>;

constexpr unsigned kSeeds = 100;

// Draws names from small pools, so that reports overlap. A value follows from its place and the report's opinion, so
// reports of one opinion never conflict, and those of two conflict wherever they overlap.
class RandomReport {
 public:
  RandomReport(std::mt19937& random, int64_t opinion) : random_(random), opinion_(opinion) {}

  Report Make() {
    Report report{.labels = Texts("label"), .annotations = Texts("annotation")};
    for (const std::string& name : Some()) report.properties[name] = {{Text(name), "last"}, Amount(name)};
    for (const std::string& name : Some())
      report.taints[{"node.katalyst.kubewharf.io/" + name, kLevels.at(random_() % 2), "NoSchedule"}] = Text(name);
    for (const std::string& name : Some())
      report.conditions[name] = {opinion_ % 2 == 0 ? "True" : "False", Text(name), Text(name + " message")};
    if (Coin()) report.topology_policy = opinion_ % 2 == 0 ? "RestrictedPodLevel" : "BestEffortPodLevel";
    if (Coin()) report.metrics = {fmt::format("{}-01-01T00:00:00Z", 2030 + opinion_), {{{"cpu", Amount("use")}}}};
    report.resources = SomeResources("node");
    report.zones = SomeZones("", 3);
    return report;
  }

 private:
  bool Coin() { return random_() % 2 == 0; }

  std::vector<std::string> Some() {
    std::vector<std::string> names = {"2", "10", "a"};
    std::erase_if(names, [&](const std::string& /*name*/) { return Coin(); });
    return names;
  }

  int64_t Number(const std::string& at) const {
    return (static_cast<int64_t>(std::hash<std::string>()(at) % 90) * 10) + opinion_;
  }
  std::string Text(const std::string& at) const { return fmt::format("v{}", Number(at)); }
  kube::Quantity Amount(const std::string& at) const { return kube::Quantity::Count(Number(at)); }

  Strings Texts(const std::string& at) {
    Strings texts;
    for (const std::string& name : Some()) texts[name] = Text(at + name);
    return texts;
  }

  kube::ResourceList SomeAmounts(const std::string& at) {
    kube::ResourceList list;
    for (const std::string& name : Some()) list[name] = Amount(at + name);
    return list;
  }

  std::optional<kube::ResourceList> MaybeAmounts(const std::string& at) {
    return Coin() ? std::optional(SomeAmounts(at)) : std::nullopt;
  }

  Resources SomeResources(const std::string& at) {
    Resources resources{MaybeAmounts(at + "capacity"), MaybeAmounts(at + "allocatable")};
    if (Coin()) return resources;
    for (const std::string& name : Some())
      resources.packages[name] = {.allocatable = MaybeAmounts(at + name), .attributes = Texts(at + name)};
    for (const std::string& name : Some())
      resources.pools[name] = {.least = MaybeAmounts(at), .most = MaybeAmounts(at + name), .attributes = Texts(at)};
    return resources;
  }

  Zones SomeZones(const std::string& above, int levels) {
    Zones zones;
    if (levels == 0) return zones;
    for (const std::string& name : Some()) {
      const ZoneId id{random_() % 4 == 0 ? "Slot" : "Card", name};
      const std::string at = fmt::format("{}{}{}", above, id.type, name);
      Zone& zone = zones[id] = {SomeResources(at), Texts(at)};
      for (const std::string& pod : Some()) zone.allocations["default/pod/" + pod] = SomeAmounts(at + pod);
      for (const std::string& other : Some()) zone.siblings[{"Card", other}] = Texts(at + other);
      zone.children = SomeZones(at, levels - 1);
    }
    return zones;
  }

  std::mt19937& random_;
  int64_t opinion_;
};

enum class Opinions : uint8_t { kOne, kEachItsOwn };

template <typename Check>
void ForEachCase(Opinions opinions, const Check& check) {
  for (unsigned seed = 0; seed < kSeeds && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    std::mt19937 random(seed);
    std::vector<Report> reports(2 + (random() % 3));
    int64_t opinion = 0;
    for (Report& report : reports) report = RandomReport(random, opinions == Opinions::kOne ? 0 : opinion++).Make();
    check(reports, random);
  }
}

Report Merged(const std::vector<Report>& reports) {
  Report merged;
  for (const Report& report : reports) Merge(merged, report);
  return merged;
}

std::string Bytes(const Report& report) { return ToJson(report, "worker").Dump(); }

bool IsListOfItems(JsonView json) { return json.IsArray() && json.Items().at(0).IsObject(); }

// Works on the wire format, and so shares nothing with Merge. An empty mapping counts too.
void Flatten(JsonView json, const std::string& path, Leaves& leaves) {
  leaves[path] = json.IsObject() || IsListOfItems(json) ? "" : json.Dump();
  if (json.IsObject()) {
    for (const auto& [key, value] : json.Members()) Flatten(value, fmt::format("{}.{}", path, key), leaves);
  } else if (IsListOfItems(json)) {
    for (const JsonView item : json.Items()) {
      std::string identity;
      for (const char* key : {"type", "name", "propertyName", "key", "qosLevel", "consumer", "packageName", "poolName"})
        identity += item[key].String();
      Flatten(item, fmt::format("{}[{}]", path, identity), leaves);
    }
  }
}

Leaves LeavesOf(const Report& report) {
  Leaves leaves;
  Flatten(ToJson(report, "worker").View(), "", leaves);
  if (!report.topology_policy) leaves.erase(".status.topologyPolicy");
  return leaves;
}

Json Shuffled(JsonView json, std::mt19937& random) {
  const auto shuffled = [&](JsonView part) { return Shuffled(part, random); };
  if (json.IsObject()) {
    auto members = json.Members();
    std::ranges::shuffle(members, random);
    return Json::ObjectOf(members, shuffled);
  }
  if (!IsListOfItems(json)) return Json(json);
  auto items = json.Items();
  std::ranges::shuffle(items, random);
  return Json::ArrayOf(items, shuffled);
}

TEST(MergeProperty, MergingAnythingASecondTimeChangesNothing) {
  ForEachCase(Opinions::kEachItsOwn, [](const std::vector<Report>& reports, std::mt19937& /*random*/) {
    const Report merged = Merged(reports);
    EXPECT_EQ(Bytes(Merged({merged, merged})), Bytes(merged));
    for (const Report& report : reports) EXPECT_EQ(Bytes(Merged({merged, report})), Bytes(merged));
  });
}

TEST(MergeProperty, GroupingDoesNotMatter) {
  ForEachCase(Opinions::kEachItsOwn, [](const std::vector<Report>& reports, std::mt19937& /*random*/) {
    const Report rest = Merged({reports.begin() + 1, reports.end()});
    EXPECT_EQ(Bytes(Merged({reports.front(), rest})), Bytes(Merged(reports)));
  });
}

TEST(MergeProperty, TheOrderOfItemsAndKeysDoesNotChangeAByte) {
  ForEachCase(Opinions::kEachItsOwn, [](std::vector<Report> reports, std::mt19937& random) {
    const std::string expected = Bytes(Merged(reports));
    for (Report& report : reports) {
      const auto policy = report.topology_policy;  // The wire format cannot leave it out.
      report = ReadReport(Shuffled(ToJson(report, "worker").View(), random).View(), Author::kPerson);
      report.topology_policy = policy;
    }
    EXPECT_EQ(Bytes(Merged(reports)), expected);
  });
}

TEST(MergeProperty, TheOrderOfReportsThatAgreeDoesNotChangeAByte) {
  ForEachCase(Opinions::kOne, [](std::vector<Report> reports, std::mt19937& random) {
    const std::string expected = Bytes(Merged(reports));
    std::ranges::reverse(reports);
    EXPECT_EQ(Bytes(Merged(reports)), expected);
    std::ranges::shuffle(reports, random);
    EXPECT_EQ(Bytes(Merged(reports)), expected);
  });
}

TEST(MergeProperty, NothingIsLostOrInventedAndTheEarlierReportWins) {
  size_t conflicts = 0;
  ForEachCase(Opinions::kEachItsOwn, [&](const std::vector<Report>& reports, std::mt19937& /*random*/) {
    Leaves expected;
    for (const Report& report : reports) {
      for (const auto& [path, value] : LeavesOf(report))
        conflicts += expected.emplace(path, value).first->second == value ? 0U : 1U;
    }
    EXPECT_THAT(LeavesOf(Merged(reports)), testing::ContainerEq(expected));
  });
  EXPECT_GT(conflicts, 10 * kSeeds);
}

}  // namespace
}  // namespace cnr
