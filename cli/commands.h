// The commands, after their flags are parsed. Each prints its result and returns the exit status.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/settings.h"
#include "cli/commands/template_flags.h"
#include "estimator/manifests/workloads.h"

namespace cli {

inline constexpr int kExitDone = 0;
inline constexpr int kExitDoesNotFit = 1;
inline constexpr int kExitFailed = 2;  // Also bad input, and an answer that is unknown.

// An empty flag was not given.
struct Flags {
  std::string config;
  std::string kubeconfig;
  std::string node_name;
  std::string socket;
  std::string sysroot;
  std::string output;
  std::string reports_dir;
  std::string plugin_dir;
  bool no_publish = false;
  bool publish_nrt = false;
  std::string log_format;
  std::string metrics_address;
  bool all_nodes = false;
  bool dry_run = false;

  std::string file;
  std::string cpu;
  std::string memory;
  std::vector<std::string> resources;
  std::optional<int64_t> replicas;
  std::vector<std::string> templates;
  bool evict = false;
  std::optional<int64_t> priority;

  TemplateFlags node_template;
};

// The config file's settings, with the flags over them.
agent::Settings SettingsFrom(const Flags& flags);

// The workloads of -f, or the one pod of --cpu and --memory.
estimator::Input InputFrom(const Flags& flags);

// Several templates or a folder get an answer for each node, however many that turns out to be.
bool AsksAboutSeveral(const Flags& flags);

// Writes to standard output, and fails if that does.
void Print(const std::string& text);

int RunCommand(const Flags& flags);
int ReportCommand(const Flags& flags);
int StatusCommand(const Flags& flags);
int FitCommand(const Flags& flags);
int EstimateCommand(const Flags& flags);
int TemplateCommand(const Flags& flags);
int SnapshotCommand(const Flags& flags);
int DoctorCommand(const Flags& flags);
int PruneCommand(const Flags& flags);
int CopyCertificateCommand(const Flags& flags);
int VersionCommand(const Flags& flags);

}  // namespace cli
