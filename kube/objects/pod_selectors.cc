#include "kube/objects/pod_selectors.h"

#include <algorithm>
#include <cstdint>

namespace kube {
namespace {

// An empty namespace stands for any, and an empty key for the selectors that insist on no label.
std::string FileFor(std::string_view name_space, std::string_view key = {}, std::string_view value = {}) {
  return std::string(name_space).append(1, '\0').append(key).append(1, '\0').append(value);
}

}  // namespace

void PodSelectors::Add(size_t id, const Selector& selector, const std::vector<std::string>& namespaces) {
  static const std::vector<std::string> any = {""};
  for (const std::string& name_space : namespaces.empty() ? any : namespaces) {
    // The label under which the fewest are filed so far is likely the one that the fewest pods have.
    const auto crowd = [&](const LabelRule& rule) {
      if (rule.op != LabelRule::Operator::kIn || rule.values.empty()) return SIZE_MAX;
      const auto file = filed_.find(FileFor(name_space, rule.key, rule.values.front()));
      return file == filed_.end() ? 0 : file->second.size();
    };
    const auto rule = std::ranges::min_element(selector, {}, crowd);
    if (rule == selector.end() || crowd(*rule) == SIZE_MAX) {
      filed_[FileFor(name_space)].push_back(id);
      continue;
    }
    for (const std::string& value : rule->values) filed_[FileFor(name_space, rule->key, value)].push_back(id);
  }
}

std::vector<size_t> PodSelectors::MaySelect(const Pod& pod) const {
  std::vector<size_t> ids;
  if (empty()) return ids;
  const auto add = [&](const std::string& name) {
    if (const auto file = filed_.find(name); file != filed_.end())
      ids.insert(ids.end(), file->second.begin(), file->second.end());
  };
  for (const std::string_view name_space : {std::string_view(pod.name_space), std::string_view()}) {
    add(FileFor(name_space));
    for (const auto& [key, value] : pod.labels) add(FileFor(name_space, key, value));
  }
  std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
  return ids;
}

}  // namespace kube
