#include "cnr/patcher.h"

#include "kube/format/merge_patch.h"

namespace cnr {
namespace {

using kube::Json;
using kube::JsonView;

Part PartOf(std::string_view section) { return section == "status" ? Part::kStatus : Part::kObject; }

}  // namespace

Json Patcher::Patch(Part part, JsonView live, JsonView target) const {
  std::map<std::string_view, Json> sections;
  const auto add = [&](std::string_view section, std::string_view field, Json value) {
    sections.try_emplace(section, Json::Object()).first->second.Add(field, std::move(value));
  };
  for (const auto& [section, fields] : target.Members()) {
    if (PartOf(section) != part) continue;
    for (const auto& [field, wanted] : fields.Members()) {
      const JsonView current = live[section][field];
      if (current == wanted) continue;
      const auto known = alterations_.find({std::string(section), std::string(field)});
      if (known != alterations_.end() && known->second.sent.View() == wanted && known->second.stored.View() == current)
        continue;
      add(section, field, kube::MakeMergePatch(current, wanted));
    }
  }
  if (sections.empty()) return {};
  if (live.Exists()) add("metadata", "resourceVersion", Json(live["metadata"]["resourceVersion"]));
  Json patch = Json::Object();
  for (auto& [section, fields] : sections) patch.Add(section, std::move(fields));
  return patch;
}

void Patcher::Learn(Part part, JsonView target, JsonView stored) {
  for (const auto& [section, fields] : target.Members()) {
    if (PartOf(section) != part) continue;
    for (const auto& [field, sent] : fields.Members()) {
      const std::pair<std::string, std::string> key(section, field);
      if (sent == stored[section][field]) {
        alterations_.erase(key);
      } else {
        alterations_[key] = {Json(sent), Json(stored[section][field])};
      }
    }
  }
}

}  // namespace cnr
