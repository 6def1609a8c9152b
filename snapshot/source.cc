#include "snapshot/source.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace snapshot {
namespace {

constexpr std::array<std::string_view, 5> kSourceNames = {"hardware", "node", "pods", "kubelet", "kubelet-config"};

}  // namespace

std::string_view NameOf(Source source) { return kSourceNames.at(static_cast<size_t>(source)); }

Source ParseSource(std::string_view name) {
  const auto* found = std::ranges::find(kSourceNames, name);
  if (found == kSourceNames.end()) Fail("must be one of {}", fmt::join(kSourceNames, ", "));
  return static_cast<Source>(found - kSourceNames.begin());
}

}  // namespace snapshot
