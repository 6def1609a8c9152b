#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "cli/commands/commands.h"
#include "cli/commands/doctor_checks.h"
#include "cli/commands/doctor_cluster.h"
#include "cli/commands/doctor_extender.h"
#include "cli/commands/doctor_schedulers.h"
#include "cli/observe_once.h"
#include "cli/output.h"
#include "cli/question.h"
#include "cli/settings_flags.h"
#include "cli/text/page.h"
#include "io/http/fetch.h"
#include "io/http/grpc.h"
#include "io/http/listeners.h"
#include "kube/client/blocking_client.h"
#include "kube/kubelet/state_check.h"
#include "kube/kubelet/wire/pod_resources_wire.h"
#include "reporters/composer.h"
#include "sources/kubelet/config_files.h"
#include "sources/kubelet/kubelet_files.h"
#include "topology/probe/probe.h"

namespace cli {
namespace {

std::string CheckHardware() {
  const topology::Machine machine = topology::Probe("/");
  return fmt::format("{}, {}, {}", Counted(std::ssize(machine.Cpus()), "CPU"),
                     Counted(std::ssize(machine.numa_nodes), "NUMA node"),
                     Counted(std::ssize(machine.devices), "device"));
}

std::string CheckKubeletSocket(const sources::KubeletSettings& kubelet) {
  const Path socket = sources::PodResourcesSocket(kubelet);
  try {
    const io::HttpReply reply = io::Fetch(io::GrpcRequest(socket, kube::kListMethod, ""));
    return "it lists " + Counted(std::ssize(kube::ParsePodList(io::GrpcMessage(reply))), "pod");
  } catch (const std::runtime_error& error) {
    FailUnavailable({.cause = fmt::format("cannot ask the kubelet at {}: {}", socket.string(), error.what()),
                     .fix = "check that it runs, set kubelet.rootDir to its --root-dir, and run as root"});
  }
}

// Nothing if there are none, or they cannot be read, which another check says.
std::optional<kube::KubeletConfig> ConfigInFiles(const sources::KubeletSettings& kubelet) {
  try {
    if (const auto files = sources::ReadConfigFiles(kubelet)) return kube::ReadKubeletConfig(files->merged.View());
    return std::nullopt;
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

void CheckStateFiles(const sources::KubeletSettings& kubelet, bool kubelet_runs, bool hardware_known, Checks& checks) {
  const char* const name = "state files";
  sources::StateReader reader(kubelet);
  if (Problem problem = reader.Read(false); !problem.empty()) {
    if (problem.fix.empty())
      problem.fix = "run as root, check kubelet.rootDir, and restart the kubelet if a file is damaged";
    checks.Add(name, Result::kFailed, std::move(problem));
    return;
  }
  const kube::StateFiles& files = *reader.files();
  // A kubelet that runs has accepted its settings, whatever its files say: its flags overrule them.
  const auto config = kubelet_runs ? std::nullopt : ConfigInFiles(kubelet);
  const Problem refusal =
      hardware_known ? kube::WhyStateWouldBeRefused(files, topology::Probe("/"), config) : Problem();
  if (!refusal.empty()) {
    checks.Add(name, kubelet_runs ? Result::kWarning : Result::kFailed, refusal);
  } else if (!files.prepared.problem.empty()) {
    checks.Add(name, Result::kWarning, files.prepared.problem.Within("who holds which DRA device is unknown"));
  } else {
    checks.Add(name, Result::kOk,
               {fmt::format("the CPU manager is {}, and the memory manager {}", files.cpu.is_static ? "static" : "off",
                            files.memory.is_static ? "static" : "off")});
  }
}

void CheckKubeletRelease(const snapshot::Snapshot& snapshot, Checks& checks) {
  std::string doubt = snapshot.kubelet ? kube::DoubtAboutStateFiles(*snapshot.kubelet) : "";
  if (doubt.empty() && snapshot.node) doubt = kube::DoubtAboutVersion(snapshot.node->kubelet_version);
  if (!doubt.empty())
    checks.Add("kubelet release", Result::kWarning,
               {doubt, "look for a release of the agent that is checked against this kubelet"});
}

void CheckKubeletConfig(const snapshot::Snapshot& snapshot, Checks& checks) {
  const char* const name = "kubelet configuration";
  const Health* source = HealthOf(snapshot, snapshot::Source::kKubeletConfig);
  const auto& config = snapshot.kubelet_config;
  if (source == nullptr) {
    checks.Add(name, Result::kFailed, {.cause = "there is no kubelet to ask", .fix = "fix the checks above"});
  } else if (!config) {
    checks.Add(name, Result::kFailed, source->error);
  } else if (!config->confirmed) {
    const std::string doubt = fmt::format("it is from {}, which the kubelet's flags may overrule", config->origin);
    const Problem not_asked{.cause = "the kubelet was not asked, since its Node is unknown",
                            .fix = "give --kubeconfig, and this node's name as --node-name"};
    checks.Add(name, Result::kWarning,
               (snapshot.configz_problem.empty() ? not_asked : snapshot.configz_problem).Within(doubt));
  } else {
    checks.Add(name, Result::kOk,
               {fmt::format("the topology policy is {}, from {}", config->topology_policy, config->origin)});
  }
}

void CheckDropIns(const agent::Settings& settings, const snapshot::Snapshot& snapshot, Checks& checks) {
  const char* const name = "drop-in files";
  const auto files = ReadDropInsOnce(settings, snapshot);
  reporters::Composer composer(settings.reporters);
  composer.Compose(snapshot, files);
  bool all_good = true;
  for (const reporters::Outcome& outcome : std::span(composer.outcomes()).last(files.size())) {
    if (outcome.health.error.empty()) continue;
    all_good = false;
    checks.Add(
        name, Result::kFailed,
        {.cause = fmt::format("{}: {}", outcome.name, outcome.health.error.Text()), .fix = "correct or remove it"});
  }
  if (all_good)
    checks.Add(name, Result::kOk,
               {fmt::format("{} in {}", Counted(std::ssize(files), "file"), settings.live.reports_dir.string())});
}

std::string CheckSocketFolder(const agent::Settings& settings) {
  const Path socket = agent::SocketOf(settings);
  io::CheckSocketPlace(socket);
  const Path folder = io::NearestFolder(socket.parent_path());
  if (access(folder.c_str(), W_OK) != 0)
    Fail({.cause = fmt::format("cannot write in {}", folder.string()), .fix = "choose another place with --socket"});
  return socket.string();
}

void CheckThisMachine(const agent::Settings& settings, bool in_cluster, Checks& checks) {
  const bool probed = checks.Run("hardware", CheckHardware, "give the agent the host's /sys and /proc, readable");
  checks.Run("socket", [&] { return CheckSocketFolder(settings); });
  const auto kubelet = agent::ToObserverSettings(settings).kubelet;
  const bool expected = kubelet && (in_cluster || sources::AnyTraceOfKubelet(*kubelet));
  if (expected) {
    const bool runs = checks.Run("kubelet socket", [&] { return CheckKubeletSocket(*kubelet); });
    CheckStateFiles(*kubelet, runs, probed, checks);
  } else {
    checks.Add("kubelet", Result::kSkipped,
               {kubelet ? "there is none in " + kubelet->root_dir.string() : "its reporter is off"});
  }
  if (!probed) return;
  try {
    const auto snapshot = ObserveOnce(settings);
    if (expected) CheckKubeletConfig(*snapshot, checks);
    CheckKubeletRelease(*snapshot, checks);
    CheckForSchedulers(settings, *snapshot, checks);
    if (settings.live.drop_ins) CheckDropIns(settings, *snapshot, checks);
  } catch (const std::runtime_error& error) {
    checks.Add("kubelet configuration", Result::kSkipped, ProblemOf(error));
  }
}

struct DoctorFlags {
  std::string output;
  bool scheduler = false;
  AgentFlags agent;
};

Flags DeclareDoctor(DoctorFlags& values) {
  const Flag scheduler{.names = "--scheduler",
                       .target = &values.scheduler,
                       .help = "Check that the cluster's cnr-scheduler is scheduling, in place of this node's checks."};
  return Together({{AnswerFormatFlag(values.output), scheduler},
                   Under("The flags of the agent to check, as you give them to `run`", FlagsOf(values.agent))});
}

void CheckThisNode(const DoctorFlags& flags, Checks& checks) {
  agent::Settings settings;
  std::string node_name;
  std::optional<kube::Cluster> cluster;
  const bool settled = checks.Run("settings", [&] {
    settings = SettingsFrom(flags.agent);
    node_name = agent::ToObserverSettings(settings).node_name;
    return "the node is " + node_name;
  });
  if (settled) {
    try {
      cluster = kube::FindCluster(settings.kubeconfig);
      if (!cluster)
        checks.Add("credentials", Result::kSkipped,
                   {.cause = "there are none, so the agent is standalone", .fix = "to publish, give --kubeconfig"});
    } catch (const std::runtime_error& error) {
      checks.Add("credentials", Result::kFailed, {.cause = error.what(), .fix = "correct the kubeconfig"});
    }
    CheckThisMachine(settings, cluster.has_value(), checks);
    if (cluster) CheckCluster(*cluster, settings, node_name, checks);
  }
}

int Examine(const DoctorFlags& flags) {
  Checks checks;
  if (flags.scheduler) {
    CheckOurScheduler(flags.agent.node, checks);
  } else {
    CheckThisNode(flags, checks);
  }
  if (IsDataFormat(flags.output)) {
    PrintData(checks.ToJson(), flags.output);
  } else {
    Print(checks.Text(OutputScreen()));
  }
  return checks.AllPassed() ? kExitDone : kExitFailed;
}

}  // namespace

Command DoctorCommand() {
  return MakeCommand(
      {.name = "doctor",
       .summary = "Check all that the agent needs, and say how to fix what fails",
       .details = "Give it the flags that you would give `run`.",
       .examples = {{"Check this node", "doctor --kubeconfig agent.kubeconfig"},
                    {"Check the cluster's scheduler", "doctor --scheduler"}},
       .statuses = {{kExitDone, "No check has failed, though some may warn."}, {kExitFailed, "A check has failed."}}},
      DeclareDoctor, Examine);
}

}  // namespace cli
