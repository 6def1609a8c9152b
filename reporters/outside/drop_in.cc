#include "reporters/outside/drop_in.h"

#include <algorithm>

#include "base/error.h"
#include "base/format/json.h"
#include "base/format/yaml.h"
#include "cnr/report_reader.h"
#include "reporters/outside/allowance.h"

namespace reporters {
namespace {

// Both a pod's plain form and a label selector.
kube::Selector ReadNodeSelector(JsonView json) {
  if (json["matchLabels"].Exists() || json["matchExpressions"].Exists()) return kube::ReadSelector(json);
  kube::Selector selector;
  for (const auto& [key, value] : json.StringsByKey())
    selector.push_back({.key = key, .op = kube::LabelRule::Operator::kIn, .values = {value}});
  return selector;
}

}  // namespace

DropIn ParseDropIn(std::string_view text) {
  const Json json = ParseDocument(text, kMaxKeptBytes);
  json.View().RejectUnknownKeys(
      {"version", "apiVersion", "kind", "expires", "ttlSeconds", "nodeSelector", "metadata", "spec", "status"});
  if (json["version"].Integer(1) != 1) json["version"].Reject("this release reads version 1 only");
  json["kind"].OneOf({"CustomNodeResource"});
  DropIn drop_in{.node_name = json["metadata"]["name"].String(), .nodes = ReadNodeSelector(json["nodeSelector"])};
  if (json["expires"].Exists()) drop_in.expires = json["expires"].ParseWith(ParseTime);
  if (json["ttlSeconds"].Exists()) drop_in.lifetime = std::chrono::seconds(json["ttlSeconds"].Between(1, INT32_MAX));
  drop_in.contribution.origin = Origin::kFile;
  SetOutsideContent(cnr::ReadReport(json.View(), cnr::Author::kPerson), drop_in.contribution);
  return drop_in;
}

WallTime ExpiryOf(const DropIn& drop_in, WallTime written) {
  const WallTime expires = drop_in.expires.value_or(WallTime::max());
  if (!drop_in.lifetime) return expires;
  return std::min(written + *drop_in.lifetime, expires);
}

bool IsFor(const DropIn& drop_in, const snapshot::Snapshot& snapshot) {
  if (!drop_in.node_name.empty() && drop_in.node_name != snapshot.node_name) return false;
  if (snapshot.node) return kube::Matches(drop_in.nodes, snapshot.node->labels);
  const auto is_about_hostname = [](const kube::LabelRule& rule) { return rule.key == kube::kHostnameLabel; };
  if (!std::ranges::all_of(drop_in.nodes, is_about_hostname))
    FailUnavailable("it has a nodeSelector, and without the cluster's Node the labels are unknown");
  StringMap labels;
  labels[kube::kHostnameLabel] = snapshot.node_name;
  return kube::Matches(drop_in.nodes, labels);
}

}  // namespace reporters
