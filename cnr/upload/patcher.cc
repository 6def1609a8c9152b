#include "cnr/upload/patcher.h"

#include "base/format/merge_patch.h"

namespace cnr {
namespace {

Part PartOf(std::string_view section) { return section == "status" ? Part::kStatus : Part::kObject; }

// Calls back with each field of that part of the target, and the same field of `object`. A NodeResourceTopology has
// lists where a CNR has sections, and each is then a field without a name.
template <typename Visit>
void ForEachField(Part part, JsonView target, JsonView object, const Visit& visit) {
  for (const auto& [section, fields] : target.Members()) {
    if (PartOf(section) != part) continue;
    if (!fields.IsObject()) {
      visit({std::string(section), ""}, fields, object[section]);
      continue;
    }
    for (const auto& [field, value] : fields.Members())
      visit({std::string(section), std::string(field)}, value, object[section][field]);
  }
}

}  // namespace

Json Patcher::Patch(Part part, JsonView live, JsonView target) const {
  std::map<std::string, Json> sections;
  const auto add = [&](const Field& field, Json value) {
    Json& section = sections.try_emplace(field.first, Json::Object()).first->second;
    field.second.empty() ? section = std::move(value) : section.Add(field.second, std::move(value));
  };
  ForEachField(part, target, live, [&](const Field& field, JsonView wanted, JsonView current) {
    if (current == wanted) return;
    const auto known = alterations_.find(field);
    if (known == alterations_.end() || known->second.sent.View() != wanted || known->second.stored.View() != current)
      add(field, MakeMergePatch(current, wanted));
  });
  if (sections.empty()) return {};
  if (live.Exists()) add({"metadata", "resourceVersion"}, Json(live["metadata"]["resourceVersion"]));
  Json patch = Json::Object();
  for (auto& [section, fields] : sections) patch.Add(section, std::move(fields));
  return patch;
}

void Patcher::Learn(Part part, JsonView target, JsonView stored) {
  ForEachField(part, target, stored, [&](const Field& field, JsonView sent, JsonView kept) {
    if (sent == kept) {
      alterations_.erase(field);
    } else {
      alterations_[field] = {Json(sent), Json(kept)};
    }
  });
}

}  // namespace cnr
