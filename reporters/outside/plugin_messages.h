// What plugins say, and are told. Each parser fails on what it cannot take.
#pragma once

#include <string>
#include <string_view>

#include "base/error.h"
#include "cnr/report.h"

namespace reporters {

struct PluginInfo {
  std::string name;
  std::string endpoint;  // Empty: the same socket.
  Problem refusal;       // Why it cannot be registered; empty if it can.
  bool foreign = false;  // Of a type that is another agent's to register.
};

PluginInfo ParsePluginInfo(std::string_view message);
std::string RegistrationStatus(const std::string& refusal);

// Content of another kind than the CNR is skipped.
cnr::Report ParsePluginContent(std::string_view message);

}  // namespace reporters
