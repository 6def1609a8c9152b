#include "cnr/values.h"

#include <fmt/format.h>

#include "base/text.h"

namespace cnr {
namespace {

class Lister {
 public:
  void AddStrings(const std::string& path, const Strings& strings) {
    for (const auto& [key, value] : strings) values[fmt::format("{}[{}]", path, key)] = value;
  }

  // By value, since 1Ki and 1024 agree.
  void AddAmounts(const std::string& path, const std::optional<kube::ResourceList>& list) {
    for (const auto& [resource, amount] : list.value_or(kube::ResourceList()))
      values[fmt::format("{}[{}]", path, resource)] = Plain(amount);
  }

  void AddResources(const std::string& path, const Resources& resources) {
    AddAmounts(path + "capacity", resources.capacity);
    AddAmounts(path + "allocatable", resources.allocatable);
    for (const auto& [kind, bundles] : {std::pair("package", &resources.packages), {"pool", &resources.pools}}) {
      for (const auto& [name, bundle] : *bundles) {
        const std::string at = fmt::format("{}{}[{}].", path, kind, name);
        AddAmounts(at + "allocatable", bundle.allocatable);
        AddAmounts(at + "minAllocatable", bundle.least);
        AddAmounts(at + "maxAllocatable", bundle.most);
        AddStrings(at + "attribute", bundle.attributes);
      }
    }
  }

  void AddZones(const std::string& path, const Zones& zones) {
    for (const auto& [id, zone] : zones) {
      const std::string at = fmt::format("{}zone[{}/{}].", path, id.type, id.name);
      AddResources(at, zone.resources);
      AddStrings(at + "attribute", zone.attributes);
      for (const auto& [consumer, requests] : zone.allocations)
        AddAmounts(fmt::format("{}allocation[{}]", at, consumer), requests);
      for (const auto& [sibling, attributes] : zone.siblings)
        AddStrings(fmt::format("{}sibling[{}/{}].attribute", at, sibling.type, sibling.name), attributes);
      AddZones(at, zone.children);
    }
  }

  static std::string Plain(const kube::Quantity& amount) {
    return amount.IsWhole() ? std::to_string(amount.Value()) : fmt::format("{}m", amount.MilliValue());
  }

  std::map<std::string, std::string> values;
};

}  // namespace

std::map<std::string, std::string> ValuesOf(const Report& report) {
  Lister lister;
  auto& values = lister.values;
  lister.AddStrings("label", report.labels);
  lister.AddStrings("annotation", report.annotations);
  for (const auto& [name, property] : report.properties) {
    std::vector<std::string> parts = property.values;
    if (property.quantity) parts.push_back(Lister::Plain(*property.quantity));
    values[fmt::format("property[{}]", name)] = fmt::to_string(fmt::join(parts, ", "));
  }
  for (const auto& [id, value] : report.taints)
    values[fmt::format("taint[{}:{}:{}]", id.key, id.effect, id.qos_level)] = value;
  for (const auto& [type, condition] : report.conditions)
    values[fmt::format("condition[{}]", type)] =
        Trim(fmt::format("{} {} {}", condition.status, condition.reason, condition.message));
  if (report.topology_policy) values["topologyPolicy"] = *report.topology_policy;
  if (report.metrics) values["nodeMetricStatus"] = "as of " + report.metrics->updated_at;
  lister.AddResources("", report.resources);
  lister.AddZones("", report.zones);
  return std::move(values);
}

}  // namespace cnr
