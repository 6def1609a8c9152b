#include "cnr/upload/patcher.h"

#include <fmt/core.h>

#include <string_view>
#include <utility>
#include <vector>

#include "base/format/merge_patch.h"

namespace cnr {
namespace {

Part PartOf(std::string_view section) { return section == "status" ? Part::kStatus : Part::kObject; }

// What is compared and patched as a whole: a member of a section such as `status`, or all of a top-level list.
struct TargetField {
  std::string_view section;
  std::string_view name;  // Empty for a top-level list.
  JsonView value;

  std::string Path() const { return fmt::format("{}.{}", section, name); }
  JsonView In(JsonView object) const { return name.empty() ? object[section] : object[section][name]; }
};

std::vector<TargetField> FieldsOf(Part part, JsonView target) {
  std::vector<TargetField> fields;
  for (const auto& [section, content] : target.Members()) {
    if (PartOf(section) != part) continue;
    if (!content.IsObject()) {
      fields.push_back({.section = section, .value = content});
      continue;
    }
    for (const auto& [name, value] : content.Members())
      fields.push_back({.section = section, .name = name, .value = value});
  }
  return fields;
}

}  // namespace

Json Patcher::Patch(Part part, JsonView live, JsonView target) const {
  std::map<std::string_view, Json> sections;
  const auto section = [&](std::string_view name) -> Json& {
    return sections.try_emplace(name, Json::Object()).first->second;
  };
  for (const TargetField& field : FieldsOf(part, target)) {
    const JsonView current = field.In(live);
    if (current == field.value || WouldStoreAgain(field.Path(), field.value, current)) continue;
    Json change = MakeMergePatch(current, field.value);
    if (field.name.empty()) {
      section(field.section) = std::move(change);
    } else {
      section(field.section).Add(field.name, std::move(change));
    }
  }
  if (sections.empty()) return {};
  if (live.Exists()) section("metadata").Add("resourceVersion", Json(live["metadata"]["resourceVersion"]));
  Json patch = Json::Object();
  for (auto& [name, content] : sections) patch.Add(name, std::move(content));
  return patch;
}

void Patcher::Learn(Part part, JsonView target, JsonView stored) {
  for (const TargetField& field : FieldsOf(part, target)) {
    const JsonView kept = field.In(stored);
    if (kept == field.value) {
      alterations_.erase(field.Path());
    } else {
      alterations_[field.Path()] = {.sent = Json(field.value), .stored = Json(kept)};
    }
  }
}

void Patcher::LeaveOwners(JsonView live, JsonView target) {
  const TargetField owners{.section = "metadata", .name = "ownerReferences"};
  alterations_[owners.Path()] = {.sent = Json(owners.In(target)), .stored = Json(owners.In(live))};
}

bool Patcher::WouldStoreAgain(const std::string& path, JsonView wanted, JsonView current) const {
  const auto known = alterations_.find(path);
  return known != alterations_.end() && known->second.sent.View() == wanted && known->second.stored.View() == current;
}

}  // namespace cnr
