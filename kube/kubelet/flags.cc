// Mirrors AddKubeletConfigFlags in cmd/kubelet/app/options/options.go.
#include "kube/kubelet/flags.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/text.h"

namespace kube {
namespace {

enum class FlagForm : uint8_t { kText, kNumber, kList, kPairs, kThresholds };

struct ConfigFlag {
  std::string_view name;
  std::string_view key;
  FlagForm form;
};

constexpr std::array<ConfigFlag, 14> kConfigFlags = {{
    {"--topology-manager-policy", "topologyManagerPolicy", FlagForm::kText},
    {"--topology-manager-scope", "topologyManagerScope", FlagForm::kText},
    {"--topology-manager-policy-options", "topologyManagerPolicyOptions", FlagForm::kPairs},
    {"--cpu-manager-policy", "cpuManagerPolicy", FlagForm::kText},
    {"--cpu-manager-policy-options", "cpuManagerPolicyOptions", FlagForm::kPairs},
    {"--memory-manager-policy", "memoryManagerPolicy", FlagForm::kText},
    {"--feature-gates", "featureGates", FlagForm::kPairs},
    {"--allowed-unsafe-sysctls", "allowedUnsafeSysctls", FlagForm::kList},
    {"--max-pods", "maxPods", FlagForm::kNumber},
    {"--pods-per-core", "podsPerCore", FlagForm::kNumber},
    {"--reserved-cpus", "reservedSystemCPUs", FlagForm::kText},
    {"--kube-reserved", "kubeReserved", FlagForm::kPairs},
    {"--system-reserved", "systemReserved", FlagForm::kPairs},
    {"--eviction-hard", "evictionHard", FlagForm::kThresholds},
}};

// No value that we read has a space in it, so quotes can simply go.
std::vector<std::string> WordsOfFlags(std::string text) {
  std::ranges::replace(text, '\r', '\n');
  std::vector<std::string> words;
  for (const std::string_view whole : Split(text, '\n')) {
    std::string line(Trim(whole));
    if (line.starts_with('#')) continue;
    std::erase_if(line, [](char c) { return c == '"' || c == '\'' || c == '\\'; });
    std::ranges::replace(line, '\t', ' ');
    const size_t after_name = line.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789");
    if (after_name != std::string::npos && line[after_name] == '=') line.erase(0, after_name + 1);
    for (const std::string_view word : Split(line, ' ')) {
      if (!word.empty()) words.emplace_back(word);
    }
  }
  return words;
}

Json PairsOfFlag(const std::vector<std::string_view>& values, char between) {
  StringMap pairs;
  for (const std::string_view value : values) {
    for (const std::string_view pair : Split(value, ',')) {
      if (pair.empty()) continue;
      const size_t at = pair.find(between);
      if (at == std::string_view::npos) Fail("\"{}\" is not of the form NAME{}VALUE", Excerpt(pair), between);
      pairs[std::string(pair.substr(0, at))] = pair.substr(at + 1);
    }
  }
  return Json::ObjectOf(pairs);
}

// Of a flag that stands several times, pairs add up, and otherwise the last counts.
Json ValueOfFlag(FlagForm form, const std::vector<std::string_view>& values) {
  if (form == FlagForm::kPairs) return PairsOfFlag(values, '=');
  if (form == FlagForm::kThresholds) return PairsOfFlag(values, '<');
  if (form == FlagForm::kList) return Json::ArrayOf(Split(values.back(), ','));
  if (form == FlagForm::kText) return values.back();
  const auto number = ParseInteger<int64_t>(values.back());
  if (!number) Fail("\"{}\" is not a number", Excerpt(values.back()));
  return *number;
}

}  // namespace

Json ConfigOfFlags(std::string_view text) {
  const std::vector<std::string> words = WordsOfFlags(std::string(text));
  Json config = Json::Object();
  for (const ConfigFlag& flag : kConfigFlags) {
    std::vector<std::string_view> values;
    for (size_t i = 0; i < words.size(); ++i) {
      const std::string_view word = words[i];
      if (word == flag.name && i + 1 < words.size()) values.emplace_back(words[i + 1]);
      if (word.starts_with(flag.name) && word.substr(flag.name.size()).starts_with('='))
        values.push_back(word.substr(flag.name.size() + 1));
    }
    if (!values.empty())
      config.Add(flag.key, WithContext(std::string(flag.name), [&] { return ValueOfFlag(flag.form, values); }));
  }
  return config;
}

}  // namespace kube
