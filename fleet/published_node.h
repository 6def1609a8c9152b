// A node as the API server has it: a Node, a CustomNodeResource and pods, which arrive separately.
#pragma once

#include <optional>
#include <string>

#include "base/format/fwd.h"
#include "cnr/admission/admission_state.h"
#include "fleet/fleet.h"

namespace fleet {

// For these two, the readers never fail. What they cannot read is their `problem`.
struct PublishedNode {
  std::optional<kube::Node> node;  // Nothing if it cannot be read.
  Problem problem;                 // Or that it is not Ready.

  bool operator==(const PublishedNode&) const = default;
};

struct PublishedCnr {
  std::string node_uid;  // Of the Node that owns it. May be empty.
  snapshot::CnrFacts facts;
  std::optional<cnr::AdmissionState> state;
  Problem problem;  // Or that it has no state, that its agent has stopped, or that its sources fail.

  bool operator==(const PublishedCnr&) const = default;
};

PublishedNode ReadPublishedNode(JsonView object);
PublishedCnr ReadPublishedCnr(JsonView object);

struct NodeParts {
  std::string name;
  PublishedNode node;
  std::optional<PublishedCnr> cnr;
  kube::Pods pods;  // Each with its arrival.
  Problem unread_pod;
};

// Empty if the parts have a Node and an admission state, and nothing casts doubt on them.
Problem WhyUnknown(const NodeParts& parts);

// Like RecordOf, but it believes a state whatever the doubts. The parts must have one, and a Node.
NodeRecord LastKnownRecordOf(const NodeParts& parts, WallTime read_at, cnr::AdmissionDecoder& decoder);

// Never fails. `read_at` is when the parts were last known to be current.
NodeRecord RecordOf(const NodeParts& parts, WallTime read_at, cnr::AdmissionDecoder& decoder);

}  // namespace fleet
