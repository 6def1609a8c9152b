// The commands, after their flags are parsed. Each prints its result and returns the exit status.
#pragma once

#include <string>

#include "agent/settings.h"

namespace agent {

inline constexpr int kExitDone = 0;
inline constexpr int kExitFailed = 2;  // Also bad input, and an answer that is unknown.

// An empty flag was not given.
struct Flags {
  std::string config;
  std::string kubeconfig;
  std::string node_name;
  std::string socket;
  std::string sysroot;
  std::string output;
  bool no_publish = false;
};

// The config file's settings, with the flags over them.
Settings SettingsFrom(const Flags& flags);

// Writes to standard output, and fails if that does.
void Print(const std::string& text);

int RunCommand(const Flags& flags);
int ReportCommand(const Flags& flags);
int StatusCommand(const Flags& flags);
int VersionCommand(const Flags& flags);

}  // namespace agent
