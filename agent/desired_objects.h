// What the agent wants the API server to hold. Pure.
#pragma once

#include <memory>
#include <span>

#include "cnr/report.h"
#include "cnr/upload/nrt.h"
#include "cnr/upload/object_kind.h"
#include "reporters/composer.h"
#include "snapshot/snapshot.h"

namespace agent {

// The CNR, as values and as it is sent. Both are null before the first report.
struct DesiredCnr {
  std::shared_ptr<const cnr::Report> report;
  std::shared_ptr<const cnr::DesiredObject> object;
};

// The value of the AgentReady condition.
cnr::Condition RunningCondition();
cnr::Condition StoppedCondition();

// The reporters' merged report with that AgentReady condition, and with `now` as the time of each condition that has
// changed. It is `last` itself, pointer for pointer, if nothing has.
DesiredCnr NextCnr(const DesiredCnr& last, cnr::Report merged, const cnr::Condition& agent_ready,
                   const snapshot::Snapshot& snapshot, WallTime now);

// The NodeResourceTopology. It is null without a Node to own it, and `last` itself if nothing has changed. It has no
// place for a condition, so it is `last` too while the kubelet's state is unknown or stale.
std::shared_ptr<const cnr::DesiredObject> NextNrt(const std::shared_ptr<const cnr::DesiredObject>& last,
                                                  std::span<const reporters::Outcome> outcomes,
                                                  const snapshot::Snapshot& snapshot, cnr::InformerMode mode);

}  // namespace agent
