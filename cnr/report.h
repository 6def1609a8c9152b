// The content of a CustomNodeResource, or a part of it. Every list of the wire format is a map here, keyed by what
// identifies its items, so there are no duplicates and equal content gives equal bytes.
#pragma once

#include <array>
#include <compare>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kube/objects/resources.h"

namespace cnr {

using Strings = std::map<std::string, std::string, std::less<>>;

// A resource package, which has `allocatable`, or a resource pool, which has bounds.
struct Bundle {
  std::optional<kube::ResourceList> allocatable;
  std::optional<kube::ResourceList> least;
  std::optional<kube::ResourceList> most;
  Strings attributes;

  bool operator==(const Bundle&) const = default;
};

using Bundles = std::map<std::string, Bundle>;  // By name.

// An absent list differs from an empty one: Katalyst's scheduler crashes on a Numa zone without both.
struct Resources {
  std::optional<kube::ResourceList> capacity;
  std::optional<kube::ResourceList> allocatable;
  Bundles packages;
  Bundles pools;

  bool operator==(const Resources&) const = default;
};

// Sums amounts, which a merge never does.
void AddTo(Resources& total, const Resources& more);

// Ordered as text, "10" before "2", like Katalyst's.
struct ZoneId {
  std::string type;
  std::string name;

  auto operator<=>(const ZoneId&) const = default;
};

struct Zone;
using Zones = std::map<ZoneId, Zone>;

struct Zone {
  Resources resources;
  Strings attributes;
  std::map<std::string, kube::ResourceList> allocations;  // By consumer: "namespace/name/uid".
  std::map<ZoneId, Strings> siblings;                     // With their attributes.
  Zones children;

  bool operator==(const Zone&) const = default;
};

// The one that carries what is said of the node as a whole. Null if there is no Socket zone at the root.
Zone* FirstSocket(Zones& zones);

inline constexpr std::string_view kUnknownPart = "unknown";

// Consumers split it in three, so a part that is empty stands as kUnknownPart.
std::string ConsumerName(std::string_view name_space, std::string_view name, std::string_view uid);

// Allocatable less the allocations, and never negative.
kube::ResourceList FreeIn(const Zone& zone);

struct Property {
  std::vector<std::string> values;
  std::optional<kube::Quantity> quantity;

  bool operator==(const Property&) const = default;
};

struct TaintId {
  std::string key;
  std::string qos_level;
  std::string effect;

  auto operator<=>(const TaintId&) const = default;
};

using Taints = std::map<TaintId, std::string>;  // To the value.

struct Condition {
  std::string status;  // "True", "False" or "Unknown".
  std::string reason;
  std::string message;
  std::string changed_at;  // RFC 3339; may be empty. Published as lastHeartbeatTime.

  bool operator==(const Condition&) const = default;
};

using Conditions = std::map<std::string, Condition, std::less<>>;  // By type.

struct Usage {
  kube::ResourceList total;
  std::map<int64_t, kube::ResourceList> by_numa;
  std::vector<std::string> pods;  // Of a QoS level.

  bool operator==(const Usage&) const = default;
};

// nodeMetricStatus.
struct Metrics {
  std::string updated_at;
  Usage node;
  std::map<std::string, Usage> by_level;

  bool operator==(const Metrics&) const = default;
};

struct Report {
  Strings labels;
  Strings annotations;
  std::map<std::string, Property> properties;
  Taints taints;
  std::optional<std::string> topology_policy;
  Resources resources;
  Zones zones;
  Conditions conditions;
  std::optional<Metrics> metrics;
  // Who holds what has never been read. What the API server has of zones, resources and policy is then the last
  // good value, and stays.
  bool allocations_unknown = false;

  bool operator==(const Report&) const = default;
};

inline constexpr const char* kSocketZone = "Socket";
inline constexpr const char* kNumaZone = "Numa";
inline constexpr const char* kL3Zone = "L3CacheGroup";
inline constexpr const char* kDraZone = "DRADevice";

inline constexpr const char* kReclaimedLevel = "reclaimed_cores";
// In Katalyst's order.
inline constexpr std::array kLevels = {"dedicated_cores", "shared_cores", kReclaimedLevel, "system_cores"};

}  // namespace cnr
