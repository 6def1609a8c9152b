// The search for smaller requests with which a pod passes a trial.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "estimator/judge/demand.h"

namespace estimator {

// Whether a pod of that size fits for certain.
using SizeTrial = std::function<bool(const kube::Pod&)>;

struct ShrinkingRules {
  bool drops_nothing = false;             // Devices stay as they are, and some is left of everything else.
  std::map<std::string, int64_t> floors;  // By resource, an amount below which no container's request is cut.
};

// The pod with its requests cut as little as was found to pass, and its QoS class and pinning kept. One resource is cut
// if that is enough. The result has passed the trial. Nothing if smaller requests would not help.
std::optional<kube::Pod> Shrink(const NodeModel& model, const Demand& demand, const ShrinkingRules& rules,
                                const SizeTrial& passes);

// The least by which this pod's request for the resource can change on this node, such as a core or a page.
int64_t StepOf(const NodeModel& model, const Demand& demand, const std::string& resource);

// A limit that equals the request follows it, so that the QoS class stays. The resource must be requested.
void SetRequest(const std::string& resource, int64_t amount, kube::RequestsAndLimits& resources);

}  // namespace estimator
