#include "base/format/merge_patch.h"

Json MakeMergePatch(JsonView from, JsonView to) {
  if (!from.IsObject() || !to.IsObject()) return Json(to);
  Json patch = Json::Object();
  for (const auto& [key, value] : to.Members()) {
    if (value.Exists() && from[key] != value) patch.Add(key, MakeMergePatch(from[key], value));
  }
  for (const auto& [key, value] : from.Members()) {
    if (value.Exists() && !to[key].Exists()) patch.Add(key, Json());
  }
  return patch;
}

Json ApplyMergePatch(JsonView target, JsonView patch) {
  if (!patch.IsObject()) return Json(patch);
  std::map<std::string_view, Json> members;
  if (target.IsObject()) {
    for (const auto& [key, value] : target.Members()) members[key] = Json(value);
  }
  for (const auto& [key, value] : patch.Members()) {
    if (value.Exists()) {
      members[key] = ApplyMergePatch(members[key].View(), value);
    } else {
      members.erase(key);
    }
  }
  Json merged = Json::Object();
  for (auto& [key, value] : members) merged.Add(key, std::move(value));
  return merged;
}
