#pragma once

#include <string>
#include <string_view>

#include "cnr/report.h"

namespace cnr {

// Null if there is none of that type.
const Condition* GetCondition(const Conditions& conditions, std::string_view type);

// Whether they differ at most in their time.
bool SameContent(const Condition& a, const Condition& b);

// Leaves a condition of the same content alone, its time too. Returns whether anything changed.
bool SetCondition(Conditions& conditions, const std::string& type, Condition condition);

// Gives each condition the time that it had in `previous` if its content is the same, and else `now`.
void StampConditions(Conditions& conditions, const Conditions& previous, const std::string& now);

}  // namespace cnr
