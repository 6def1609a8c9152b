// What a running agent would answer from.
#pragma once

#include <memory>
#include <string>

#include "agent/api/view.h"
#include "cnr/report_json.h"

namespace agent {

inline View ViewOf(const snapshot::SourceHealth& source) {
  return {.node_name = "worker",
          .snapshot = std::make_shared<const snapshot::Snapshot>(snapshot::Snapshot{.sources = {source}}),
          .cnr = std::make_shared<const cnr::DesiredObject>(cnr::DesiredObject{cnr::ToJson({}, "worker"), "node-uid"})};
}

inline View Healthy() { return ViewOf({snapshot::Source::kKubelet, {.last_success = WallTime()}}); }

inline View BesideAnotherAgent(const std::string& its_policy) {
  View view = Healthy();
  view.cluster = std::make_shared<const kube::Cluster>(kube::Cluster{.server = "https://api.test"});
  view.upload = {.listed = true,
                 .live = std::make_shared<const Json>(cnr::ToJson({.topology_policy = its_policy}, "worker")),
                 .desired = view.cnr};
  return view;
}

}  // namespace agent
