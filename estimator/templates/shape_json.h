// The `machine` of a template's file: a shape where one describes it exactly, and else every CPU, as in a snapshot.
#pragma once

#include "base/format/fwd.h"
#include "topology/machine.h"

namespace estimator {

// Its PCI devices are left out.
Json TemplateMachineJson(topology::Machine machine);
topology::Machine ReadTemplateMachine(JsonView json);

}  // namespace estimator
