#include "reporters/contribution.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "cnr/report_json.h"

namespace reporters {
namespace {

// Its own annotations, and what its entries add to the one that lists what is ours.
size_t AnnotationBytes(const cnr::Report& report) {
  constexpr size_t kPunctuation = 3;
  size_t bytes = 0;
  const auto count_name = [&](const std::string& name) { bytes += Json(name).Dump().size() + kPunctuation; };
  for (const auto& [key, value] : report.annotations) bytes += (2 * key.size()) + value.size() + kPunctuation;
  for (const auto& [key, value] : report.labels) count_name(key);
  for (const auto& [name, property] : report.properties) count_name(name);
  for (const auto& [type, condition] : report.conditions) count_name(type);
  for (const auto& [id, value] : report.taints) count_name(id.key + id.effect + id.qos_level);
  return bytes;
}

// The server's record of who wrote what repeats each name of the node's resources.
size_t StoredBytes(const cnr::Report& report) {
  const Json object = cnr::ToJson(report, "");
  const std::string text = object.Dump();
  // It also writes each of these as a six-byte escape.
  const auto escaped = std::ranges::count_if(text, [](char c) { return c == '<' || c == '>' || c == '&'; });
  return text.size() + (5 * static_cast<size_t>(escaped)) + (2 * object["status"]["resources"].Dump().size());
}

}  // namespace

Contribution Failing(std::string name, Origin origin, const Problem& problem) {
  Contribution contribution{.name = std::move(name), .origin = origin};
  contribution.health.Failed(problem);
  return contribution;
}

void SetOutsideContent(cnr::Report report, Contribution& contribution) {
  Weight weight{.annotations = AnnotationBytes(report)};
  weight.all = StoredBytes(report) + (2 * weight.annotations);
  if (weight.all > kMaxOutsideBytes) Fail("its content is larger than the limit of {} KiB", kMaxOutsideBytes >> 10U);
  if (weight.annotations > kMaxAnnotationBytes)
    Fail("its annotations and the names of its entries are larger than the limit of {} KiB",
         kMaxAnnotationBytes >> 10U);
  contribution.report = std::make_shared<const cnr::Report>(std::move(report));
  contribution.weight = weight;
}

}  // namespace reporters
