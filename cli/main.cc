#include <malloc.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <iostream>

#include "base/text.h"
#include "cli/commands.h"

namespace cli {
namespace {

template <typename Value>
CLI::Option* Option(CLI::App& command, const char* name, const char* type, Value& value, const char* description) {
  CLI::Option* option = command.add_option(name, value, description)->type_name(type);
  return std::is_same_v<Value, int64_t> ? option->check(CLI::Range(1, 8192).description("")) : option;
}

void TemplateOrigins(CLI::App& command, TemplateFlags& flags) {
  command.option_defaults()->group("From a shape");
  Option(command, "--sockets", "N", flags.sockets, "The default is 1, as for the next two");
  Option(command, "--numa-per-socket", "N", flags.numa_per_socket, "NUMA nodes in each socket");
  Option(command, "--threads", "N", flags.threads, "Threads in each core");
  Option(command, "--cores-per-numa", "N", flags.cores_per_numa, "Cores in each NUMA node");
  Option(command, "--cpus", "N", flags.cpus, "Or the threads of the whole machine");
  Option(command, "--memory", "SIZE", flags.memory, "Of the whole machine");
  command.option_defaults()->group("From a file");
  Option(command, "--hwloc", "FILE", flags.hwloc, "XML from lstopo");
  Option(command, "--sysroot", "DIR", flags.sysroot, "A copy of a machine's /sys and /proc");
  Option(command, "--node", "FILE", flags.node, "A Node manifest");
  Option(command, "--snapshot", "FILE", flags.snapshot, "From `cnr-agent snapshot`");
  command.option_defaults()->group("From Google Compute Engine");
  Option(command, "--instance-template", "FILE", flags.instance_template,
         "From `gcloud compute instance-templates describe`");
  Option(command, "--machine-type", "TYPE", flags.machine_type, "Such as n2-standard-16");
  Option(command, "--zone", "ZONE", flags.zone, "Such as us-central1-a");
  Option(command, "--machine-types", "FILE", flags.machine_types,
         "From `gcloud compute machine-types describe` or `list`");
  Option(command, "--accelerator", "TYPE=N", flags.accelerators, "Such as nvidia-l4=2");
}

void TemplateAmendments(CLI::App& command, TemplateFlags& flags) {
  command.option_defaults()->group("With any origin");
  Option(command, "--name", "NAME", flags.name, "The template's name");
  Option(command, "--price", "NUMBER", flags.price, "Of one node, in any unit");
  Option(command, "--hugepages", "SIZE=N", flags.hugepages, "Pages of the whole machine, such as 1Gi=16");
  Option(command, "--device", "NAME=N[@NUMA]", flags.devices, "Such as nvidia.com/gpu=8, spread evenly, or =4@0");
  Option(command, "--disk", "SIZE", flags.disk, "Ephemeral storage");
  Option(command, "--kubelet-config", "FILE", flags.kubelet_config, "A KubeletConfiguration");
  Option(command, "--policy", "POLICY", flags.policy, "The topology manager's policy");
  Option(command, "--scope", "SCOPE", flags.scope, "And its scope: container or pod");
  Option(command, "--max-pods", "N", flags.max_pods, "The most pods on a node");
  Option(command, "--label", "KEY=VALUE", flags.labels, "A label of the node");
  Option(command, "--taint", "KEY[=VALUE]:EFFECT", flags.taints, "A taint of the node");
  command.option_defaults()->group("Options");
}

class CommandLine {
 public:
  CommandLine() {
    app_.require_subcommand(0, 1);
    app_.set_version_flag("--version", "cnr-agent " CNR_AGENT_VERSION);

    CLI::App& report = Add("report", "Print this node's CustomNodeResource once, and write it nowhere", ReportCommand);
    Output(report, {"tree", "yaml", "json"});
    report.add_option("--sysroot", flags_.sysroot, "Read the hardware from this copy of a machine's /sys and /proc")
        ->type_name("DIR");
    Sources(report);
    ReportsDir(report);

    CLI::App& run = Add("run", "Keep this node's CustomNodeResource true, and answer on the socket", RunCommand);
    RunFlags(run);

    CLI::App& fit = Add("fit", "Say whether a workload would be admitted, and on which CPUs", FitCommand);
    Question(fit);
    fit.add_flag("--evict", flags_.evict, "If it does not fit, name the fewest pods that would have to go");
    fit.add_option("--priority", flags_.priority, "The pod's priority, for --evict")->type_name("N");

    Question(
        Add("estimate", "Say how many nodes like this one, or like a template, a workload needs", EstimateCommand));

    CLI::App& node_template =
        Add("template", "Describe a node that does not exist yet; by default, one like this", TemplateCommand);
    TemplateOrigins(node_template, flags_.node_template);
    TemplateAmendments(node_template, flags_.node_template);
    Output(node_template, {"yaml", "json"});
    Sources(node_template);
    Socket(node_template);

    CLI::App& snapshot = Add("snapshot", "Print this node's state, for use as a --template elsewhere", SnapshotCommand);
    Output(snapshot, {"json", "yaml"});
    Sources(snapshot);
    Socket(snapshot);

    CLI::App& status =
        Add("status", "Show how the running agent's sources, reporters and uploads are doing", StatusCommand);
    Output(status, {"text", "json"});
    Config(status);
    Socket(status);

    CLI::App& doctor =
        Add("doctor", "Check each thing that the agent needs, and say how to mend what fails", DoctorCommand);
    Output(doctor, {"text", "json"});
    RunFlags(doctor);

    CLI::App& prune = Add("prune", "Withdraw what the agent has published, and nothing else", PruneCommand);
    Sources(prune);
    Socket(prune);
    prune.add_flag("--all", flags_.all_nodes, "For every node of the cluster, and not just this one");
    prune.add_flag("--dry-run", flags_.dry_run, "Only say what would be done");

    // For the DaemonSet's init container, whose image has no cp. The empty group keeps it out of the help.
    CLI::App& copy =
        *Add("copy-certificate", "Copy the kubelet's certificate, if it has one", CopyCertificateCommand).group("");
    copy.add_option("from", flags_.file)->required();
    copy.add_option("to", flags_.output)->required();

    Add("version", "Print the version", VersionCommand);
  }

  int Run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& help) {
      return app_.exit(help);
    } catch (const CLI::ParseError& error) {
      throw std::runtime_error(std::string(error.what()) + " (see --help)");
    }
    if (command_ != nullptr) return command_(flags_);
    std::cerr << app_.help();
    return kExitFailed;
  }

 private:
  using Command = int (*)(const Flags&);

  CLI::App& Add(const char* name, const char* description, Command command) {
    return *app_.add_subcommand(name, description)->callback([this, command] { command_ = command; });
  }

  // The first is the default.
  void Output(CLI::App& command, const std::vector<std::string>& formats) {
    command.add_option("-o,--output", flags_.output, "Format; the default is " + formats.front())
        ->check(CLI::IsMember(formats));
  }

  void Config(CLI::App& command) {
    command.add_option("--config", flags_.config, std::string("Settings; the default is ") + agent::kDefaultConfig)
        ->type_name("FILE");
  }

  void RunFlags(CLI::App& run) {
    Sources(run);
    Socket(run);
    run.add_flag("--no-publish", flags_.no_publish, "Write nothing; `status` then shows how the live object differs");
    run.add_flag("--publish-nrt", flags_.publish_nrt, "Also keep a NodeResourceTopology");
    Option(run, "--metrics-address", "[HOST]:PORT", flags_.metrics_address,
           "Also serve metrics and health on this TCP port");
    run.add_option("--log-format", flags_.log_format, "The default is text")->check(CLI::IsMember({"text", "json"}));
    ReportsDir(run);
    Option(run, "--plugin-dir", "DIR", flags_.plugin_dir,
           "Plugins' sockets; the default is /var/lib/katalyst/plugin-socks");
  }

  void ReportsDir(CLI::App& command) {
    Option(command, "--reports-dir", "DIR", flags_.reports_dir,
           "Drop-in files; the default is /etc/cnr-agent/reports.d");
  }

  void Socket(CLI::App& command) {
    command
        .add_option("--socket", flags_.socket,
                    std::string("The agent's socket; for root the default is ") + agent::kSystemSocket)
        ->type_name("PATH");
  }

  void Sources(CLI::App& command) {
    Config(command);
    command
        .add_option("--kubeconfig", flags_.kubeconfig, "Credentials; else KUBECONFIG, else the pod's service account")
        ->type_name("FILE");
    command.add_option("--node-name", flags_.node_name, "This node's name; else NODE_NAME, else the host's")
        ->type_name("NAME");
  }

  void Question(CLI::App& command) {
    command.add_option("-f,--file", flags_.file, "Manifests, in YAML or JSON; - is standard input")->type_name("FILE");
    command.add_option("--cpu", flags_.cpu, "In place of a file: a Guaranteed pod with these CPUs")->type_name("N");
    command.add_option("--memory", flags_.memory, "And this memory")->type_name("SIZE");
    command.add_option("--resource", flags_.resources, "And this, such as nvidia.com/gpu=1")->type_name("NAME=AMOUNT");
    command.add_option("--replicas", flags_.replicas, "And this many of it")
        ->check(CLI::Range(0, 1'000'000).description(""))
        ->type_name("N");
    command
        .add_option("--template", flags_.templates,
                    "Ask about this template or snapshot, or a folder of them, and not this node")
        ->type_name("PATH");
    Output(command, {"text", "json"});
    Sources(command);
    Socket(command);
  }

  CLI::App app_{"Reports what a node has and who holds it, and says whether a pod would fit.", "cnr-agent"};
  Flags flags_;
  Command command_ = nullptr;
};

}  // namespace
}  // namespace cli

// GnuTLS's own switch for not starting as it loads. It comes along with libcurl's LDAP and RTMP, which we never use.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming,cert-dcl37-c,cert-dcl51-cpp)
extern "C" int _gnutls_global_init_skip() { return 1; }

int main(int argc, char** argv) {
  // An arena for each thread would cost more memory than it saves time.
  mallopt(M_ARENA_MAX, 1);
  try {
    return cli::CommandLine().Run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "cnr-agent: " << Printable(error.what()) << '\n';
    return cli::kExitFailed;
  }
}
