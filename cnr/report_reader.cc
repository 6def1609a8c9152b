#include "cnr/report_reader.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "base/time.h"
#include "cnr/merge.h"
#include "cnr/report_json.h"
#include "cnr/taints.h"
#include "kube/objects/names.h"
#include "kube/objects/taint.h"

namespace cnr {
namespace {

// The stored object, inside a list, must stay within what a parser takes.
constexpr int kMaxZoneDepth = 16;

std::string NonEmpty(JsonView json) {
  std::string text = json.Required().String();
  if (text.empty()) json.Reject("must not be empty");
  return text;
}

std::string ReadLevel(JsonView json) { return json.OneOf({kLevels[0], kLevels[1], kLevels[2], kLevels[3]}); }

std::string ReadPolicy(JsonView json) {
  return json.OneOf({"None", "none", "SingleNUMANodeContainerLevel", "SingleNUMANodePodLevel",
                     "RestrictedContainerLevel", "RestrictedPodLevel", "BestEffortContainerLevel", "BestEffortPodLevel",
                     "NumericContainerLevel", "NumericPodLevel"});
}

std::string ReadTime(JsonView json) { return json.Exists() ? FormatTime(json.ParseWith(ParseTime)) : ""; }

std::optional<kube::ResourceList> ReadAmounts(JsonView json) {
  for (const auto& [resource, amount] : json.Members()) {
    if (!kube::IsQualifiedName(resource)) amount.Reject("needs a resource's name as its key, such as example.com/fpga");
    if (kube::ReadQuantity(amount.Required()) < kube::Quantity()) amount.Reject("must not be negative");
  }
  return json.Exists() ? std::optional(kube::ReadResourceList(json)) : std::nullopt;
}

// The members of one mapping. For a plugin they are found as Go's encoding/json finds them, which is what
// parseReportFieldToCNR uses, in pkg/agent/resourcemanager/reporter/cnr/cnrreporter.go of katalyst-core.
class Fields {
 public:
  Fields(JsonView json, Author author, std::initializer_list<std::string_view> known) : json_(json), author_(author) {
    if (author == Author::kPerson) json.RejectUnknownKeys(known);
  }

  JsonView operator[](std::string_view key) const {
    const JsonView exact = json_[key];
    if (exact.Exists() || author_ == Author::kPerson) return exact;
    const auto lower = [](unsigned char c) { return std::tolower(c); };
    for (const auto& [name, value] : json_.Members()) {
      if (std::ranges::equal(name, key, {}, lower, lower)) return value;
    }
    return exact;
  }

 private:
  JsonView json_;
  Author author_;
};

class ReportReader {
 public:
  explicit ReportReader(Author author) : author_(author) {}

  Report Read(JsonView object) const {
    Report report;
    ReadMetadata(object["metadata"], report);
    const Fields spec(object["spec"], author_, {"nodeResourceProperties", "taints"});
    report.properties = List<decltype(report.properties)>(spec["nodeResourceProperties"], &ReportReader::ReadProperty);
    report.properties.erase("");
    report.taints = List<Taints>(spec["taints"], &ReportReader::ReadTaint);
    const Fields status(object["status"], author_,
                        {"topologyPolicy", "resources", "topologyZone", "conditions", "nodeMetricStatus"});
    if (std::string policy = ReadPolicy(status["topologyPolicy"]); !policy.empty())
      report.topology_policy = std::move(policy);
    report.resources = ReadResources(status["resources"]);
    report.zones = ReadZones(status["topologyZone"]);
    report.conditions = List<Conditions>(status["conditions"], &ReportReader::ReadOneCondition);
    if (status["nodeMetricStatus"].Exists()) report.metrics = ReadMetrics(status["nodeMetricStatus"]);
    return report;
  }

 private:
  template <typename Map, typename ReadItem>
  Map List(JsonView list, ReadItem read) const {
    Map map;
    for (const JsonView item : list.Items()) {
      if (!item.Exists()) continue;
      const bool fresh = map.insert((this->*read)(item)).second;
      if (!fresh && author_ == Author::kPerson) item.Reject("repeats an earlier item of this list");
    }
    return map;
  }

  void ReadMetadata(JsonView json, Report& report) const {
    const Fields fields(json, author_, {"name", "labels", "annotations"});
    for (const char* kind : {"labels", "annotations"}) {
      for (const auto& [key, value] : fields[kind].Members()) {
        if (!kube::IsQualifiedName(key)) value.Reject("the key is not of the form [DOMAIN/]NAME");
        if (key == kOwnedAnnotation) value.Reject("is the agent's own");
      }
    }
    for (const auto& [key, value] : fields["labels"].Members()) {
      if (!kube::IsLabelValue(value.String())) value.Reject("must be up to 63 letters and digits, with - _ . between");
    }
    report.labels = fields["labels"].StringsByKey();
    report.annotations = fields["annotations"].StringsByKey();
  }

  std::pair<std::string, Property> ReadProperty(JsonView json) const {
    const Fields fields(json, author_, {"propertyName", "propertyValues", "propertyQuantity"});
    Property property{fields["propertyValues"].Strings()};
    if (fields["propertyQuantity"].Exists()) property.quantity = kube::ReadQuantity(fields["propertyQuantity"]);
    // Katalyst's own plugin sends one without a name in place of each that is switched off.
    return {author_ == Author::kPlugin ? fields["propertyName"].String() : NonEmpty(fields["propertyName"]), property};
  }

  std::pair<TaintId, std::string> ReadTaint(JsonView json) const {
    const Fields fields(json, author_, {"key", "value", "effect", "qosLevel", "timeAdded"});
    NonEmpty(fields["effect"]);
    const TaintId id = InTodaysForm({.key = NonEmpty(fields["key"]),
                                     .qos_level = ReadLevel(fields["qosLevel"]),
                                     .effect = fields["effect"].OneOf({kube::kNoSchedule, kube::kPreferNoSchedule,
                                                                       kube::kNoExecute, kOldReclaimedEffect})});
    if (!id.key.starts_with(kTaintPrefix)) fields["key"].Reject("must begin with " + std::string(kTaintPrefix));
    if (!kube::IsQualifiedName(id.key)) fields["key"].Reject("is not of the form DOMAIN/NAME");
    if (id.qos_level.empty()) fields["qosLevel"].Reject("is missing", "it is such as reclaimed_cores");
    ReadTime(fields["timeAdded"]);
    return {id, fields["value"].String()};
  }

  std::pair<std::string, Condition> ReadOneCondition(JsonView json) const {
    const Fields fields(json, author_, {"type", "status", "reason", "message", "lastHeartbeatTime"});
    const JsonView status = fields["status"].Required();
    ReadTime(fields["lastHeartbeatTime"]);
    // Unquoted in YAML, True and False are no text.
    Condition condition{.status = "False", .reason = fields["reason"].String(), .message = fields["message"].String()};
    if (status.IsString()) {
      NonEmpty(status);
      condition.status = status.OneOf({"True", "False", "Unknown"});
    } else if (status.Bool()) {
      condition.status = "True";
    }
    return {NonEmpty(fields["type"]), condition};
  }

  std::pair<std::string, std::string> ReadAttribute(JsonView json) const {
    const Fields fields(json, author_, {"name", "value"});
    return {NonEmpty(fields["name"]), fields["value"].Required().String()};
  }

  Strings ReadAttributes(JsonView list) const { return List<Strings>(list, &ReportReader::ReadAttribute); }

  std::pair<std::string, Bundle> ReadPackage(JsonView json) const {
    const Fields fields(json, author_, {"packageName", "allocatable", "attributes"});
    std::string name = NonEmpty(fields["packageName"]);
    Bundle package{.allocatable = ReadAmounts(fields["allocatable"]),
                   .attributes = ReadAttributes(fields["attributes"])};
    return {std::move(name), std::move(package)};
  }

  std::pair<std::string, Bundle> ReadPool(JsonView json) const {
    const Fields fields(json, author_, {"poolName", "minAllocatable", "maxAllocatable", "attributes"});
    std::string name = NonEmpty(fields["poolName"]);
    Bundle pool{.least = ReadAmounts(fields["minAllocatable"]),
                .most = ReadAmounts(fields["maxAllocatable"]),
                .attributes = ReadAttributes(fields["attributes"])};
    return {std::move(name), std::move(pool)};
  }

  Resources ReadResources(JsonView json) const {
    const Fields fields(json, author_, {"capacity", "allocatable", "resourcePackages", "resourcePools"});
    return {.capacity = ReadAmounts(fields["capacity"]),
            .allocatable = ReadAmounts(fields["allocatable"]),
            .packages = List<Bundles>(fields["resourcePackages"], &ReportReader::ReadPackage),
            .pools = List<Bundles>(fields["resourcePools"], &ReportReader::ReadPool)};
  }

  std::pair<std::string, kube::ResourceList> ReadAllocation(JsonView json) const {
    const Fields fields(json, author_, {"consumer", "requests"});
    const std::string consumer = NonEmpty(fields["consumer"]);
    if (Split(consumer, '/').size() != 3) fields["consumer"].Reject("must be NAMESPACE/NAME/UID");
    return {consumer, ReadAmounts(fields["requests"]).value_or(kube::ResourceList())};
  }

  // People write a NUMA node's name as a number.
  static ZoneId ReadZoneId(const Fields& fields) {
    const JsonView name = fields["name"];
    return {NonEmpty(fields["type"]), name.IsNumber() ? std::to_string(name.Integer()) : NonEmpty(name)};
  }

  std::pair<ZoneId, Strings> ReadSibling(JsonView json) const {
    const Fields fields(json, author_, {"type", "name", "attributes"});
    return {ReadZoneId(fields), ReadAttributes(fields["attributes"])};
  }

  // Katalyst's plugins repeat a socket for each thing that they put in it.
  Zones ReadZones(JsonView list, int depth = 1) const {
    Zones zones;
    if (depth > kMaxZoneDepth && !list.Items().empty()) list.Reject("zones are nested deeper than the limit of 16");
    for (const JsonView json : list.Items()) {
      if (!json.Exists()) continue;
      const Fields fields(json, author_,
                          {"type", "name", "resources", "attributes", "allocations", "siblings", "children"});
      Zone zone{.resources = ReadResources(fields["resources"]),
                .attributes = ReadAttributes(fields["attributes"]),
                .allocations = List<decltype(Zone::allocations)>(fields["allocations"], &ReportReader::ReadAllocation),
                .siblings = List<decltype(Zone::siblings)>(fields["siblings"], &ReportReader::ReadSibling),
                .children = ReadZones(fields["children"], depth + 1)};
      const auto [entry, fresh] = zones.try_emplace(ReadZoneId(fields));
      if (!fresh && author_ == Author::kPerson) json.Reject("repeats an earlier item of this list");
      if (fresh) {
        entry->second = std::move(zone);
      } else {
        Merge(entry->second, zone);
      }
    }
    return zones;
  }

  std::pair<int64_t, kube::ResourceList> ReadNumaUsage(JsonView json) const {
    const Fields fields(json, author_, {"numaId", "usage"});
    return {fields["numaId"].Required().Between(0, INT32_MAX), *ReadAmounts(fields["usage"].Required())};
  }

  Usage ReadUsage(const Fields& fields) const {
    return {.total = ReadAmounts(fields["genericUsage"]).value_or(kube::ResourceList()),
            .by_numa = List<decltype(Usage::by_numa)>(fields["numaUsage"], &ReportReader::ReadNumaUsage),
            .pods = fields["podList"].Strings()};
  }

  std::pair<std::string, Usage> ReadGroup(JsonView json) const {
    const Fields fields(json, author_, {"QoSLevel", "genericUsage", "numaUsage", "podList"});
    NonEmpty(fields["QoSLevel"]);
    return {ReadLevel(fields["QoSLevel"]), ReadUsage(fields)};
  }

  Metrics ReadMetrics(JsonView json) const {
    const Fields fields(json, author_, {"updateTime", "nodeMetric", "groupMetric"});
    Metrics metrics{.updated_at = ReadTime(fields["updateTime"].Required())};
    metrics.node = ReadUsage(Fields(fields["nodeMetric"], author_, {"genericUsage", "numaUsage"}));
    metrics.by_level = List<decltype(Metrics::by_level)>(fields["groupMetric"], &ReportReader::ReadGroup);
    return metrics;
  }

  Author author_;
};

}  // namespace

Report ReadReport(JsonView object, Author author) { return ReportReader(author).Read(object); }

}  // namespace cnr
