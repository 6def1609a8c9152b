// The checks on outside content that need to see the other reporters'.
#pragma once

#include <span>
#include <vector>

#include "reporters/contribution.h"

namespace reporters {

// The positions of the contributions that must be set aside for the rest to fit the object: the largest.
std::vector<size_t> TooMuchTogether(std::span<const Contribution> contributions);

// The report with each Numa zone where `built_in` has it, so that it may be given at the root. Fails on a Socket or
// Numa zone that the machine lacks or has elsewhere, since Katalyst's scheduler would crash on it.
cnr::Report Aligned(cnr::Report report, const cnr::Zones& built_in);

}  // namespace reporters
