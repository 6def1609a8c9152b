#pragma once

#include "cli/commands/template_flags.h"
#include "estimator/templates/node_template.h"

namespace cli {

// The template of the machine that the flags name, or else of this node, before the flags that amend it.
estimator::NodeTemplate TemplateFromOrigin(const TemplateFlags& flags);

// The value of a flag that takes a size.
topology::Bytes SizeOfFlag(const char* flag, const std::string& text);
// The count of a flag's NAME=COUNT.
int64_t ParseCount(std::string_view text);

}  // namespace cli
