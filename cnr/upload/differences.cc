#include "cnr/upload/differences.h"

#include <fmt/format.h>

#include <map>
#include <utility>

#include "base/text.h"
#include "cnr/report_json.h"
#include "kube/objects/quantity.h"

namespace cnr {
namespace {

std::string Identity(JsonView item) {
  if (!item.IsObject()) return item.Dump();
  std::vector<std::string> parts;
  for (const char* key : {"kind", "type", "name", "consumer", "propertyName", "key", "effect", "qosLevel"}) {
    if (item[key].IsString()) parts.push_back(item[key].String());
  }
  return fmt::to_string(fmt::join(parts, "/"));
}

// Each part with the step that leads to it.
std::map<std::string, JsonView> Parts(JsonView value) {
  std::map<std::string, JsonView> parts;
  if (value.IsArray()) {
    for (const JsonView item : value.Items()) parts[fmt::format("[{}]", Identity(item))] = item;
  } else {
    for (const auto& [key, member] : value.Members()) {
      if (key != "lastHeartbeatTime" && key != kOwnedAnnotation) parts[fmt::format(".{}", key)] = member;
    }
  }
  return parts;
}

bool SameQuantity(JsonView a, JsonView b) {
  try {
    return kube::Quantity::Parse(a.Scalar()) == kube::Quantity::Parse(b.Scalar());
  } catch (const Error&) {
    return false;
  }
}

std::optional<std::string> Shown(JsonView value) {
  if (!value.Exists()) return std::nullopt;
  return Excerpt(value.IsString() ? value.String() : value.Dump(), 120);
}

// With `descend`, a mapping or list that only one side has is listed part by part.
void Compare(const std::string& path, JsonView live, JsonView ours, bool descend, std::vector<Difference>& found) {
  if (live == ours) return;
  const auto is_container = [](JsonView value) { return value.IsObject() || value.IsArray(); };
  const bool same_shape = (live.IsObject() && ours.IsObject()) || (live.IsArray() && ours.IsArray());
  const bool lone_container = (is_container(live) && !ours.Exists()) || (is_container(ours) && !live.Exists());
  if (!same_shape && !(descend && lone_container)) {
    if (!SameQuantity(live, ours)) found.push_back({path, Shown(live), Shown(ours)});
    return;
  }
  std::map<std::string, std::pair<JsonView, JsonView>> pairs;
  for (const auto& [step, part] : Parts(live)) pairs[step].first = part;
  for (const auto& [step, part] : Parts(ours)) pairs[step].second = part;
  for (const auto& [step, pair] : pairs) Compare(path + step, pair.first, pair.second, step.starts_with('.'), found);
}

}  // namespace

std::vector<Difference> Differences(JsonView live, JsonView target) {
  std::vector<Difference> found;
  for (const auto& [section, fields] : target.Members()) {
    if (!fields.IsObject()) {
      Compare(std::string(section), live[section], fields, true, found);
      continue;
    }
    for (const auto& [field, value] : fields.Members()) {
      Compare(fmt::format("{}.{}", section, field), live[section][field], value, true, found);
    }
  }
  return found;
}

}  // namespace cnr
