#include "extender/extender.h"

#include <malloc.h>

#include <algorithm>
#include <csignal>
#include <optional>

#include "agent/log.h"
#include "agent/problem_log.h"
#include "base/text.h"
#include "cli/commands/commands.h"
#include "io/event_loop.h"
#include "io/http/curl_transport.h"
#include "io/http/listeners.h"
#include "io/http/server.h"

namespace cli {
namespace {

struct ExtenderFlags {
  std::string kubeconfig;
  std::string listen = "127.0.0.1:8888";
  std::string metrics_address;
  std::string unknown_nodes;
  std::string stale_nodes;
  std::string log_format;
};

Flags DeclareExtender(ExtenderFlags& values) {
  return {
      {"--kubeconfig", "FILE", &values.kubeconfig,
       "The cluster's credentials. The default is KUBECONFIG, else the pod's service account."},
      {"--listen", "HOST:PORT", &values.listen,
       "The loopback address on which the scheduler asks. The default is 127.0.0.1:8888."},
      {"--metrics-address", "[HOST]:PORT", &values.metrics_address,
       "Serve metrics and health checks on this TCP port too."},
      {.names = "--unknown-nodes",
       .target = &values.unknown_nodes,
       .help =
           "Whether pods may go to a node of which no agent has published the kubelet's state. The default is pass.",
       .choices = {"pass", "refuse"}},
      {.names = "--stale-nodes",
       .target = &values.stale_nodes,
       .help = "Whether pinned pods may go to a node whose published state is out of date. The default is refuse.",
       .choices = {"pass", "refuse"}},
      {.names = "--log-format",
       .target = &values.log_format,
       .help = "The format of the log. The default is text.",
       .choices = {"text", "json"}},
  };
}

kube::Cluster ClusterOfExtender(const ExtenderFlags& flags) {
  std::optional<kube::Cluster> cluster = kube::FindCluster(flags.kubeconfig);
  if (!cluster) Fail({.cause = "there are no cluster credentials", .fix = "give --kubeconfig"});
  cluster->fix_for_missing_right = "give it the rights of the chart's scheduler, which docs/scheduling.md lists";
  return std::move(*cluster);
}

// Listing the cluster, or a burst of binds, needs much memory for a moment. By itself glibc keeps the free pages in the
// middle of its heap, so the process would stay as large as it has ever been.
void KeepReturningFreeMemory(io::Loop& loop, io::Pending& timer) {
  const Instant start = loop.Now();
  malloc_trim(0);
  // Trimming a large, fragmented heap is slow. The pause keeps it to a hundredth of the loop's time.
  const Duration pause =
      std::max<Duration>(std::chrono::seconds(1), std::chrono::ceil<Duration>(100 * (loop.Now() - start)));
  timer = loop.After(pause, [&loop, &timer] { KeepReturningFreeMemory(loop, timer); });
}

void ServeScheduler(const ExtenderFlags& flags) {
  if (!io::IsLoopbackAddress(flags.listen)) {
    Fail({.cause = fmt::format(
              "--listen {} is not a loopback address with a port, and whoever reaches /bind can place any pod",
              Excerpt(flags.listen)),
          .fix = "give one in numbers, such as 127.0.0.1:8888, and use --metrics-address for probes and metrics"});
  }
  io::EventLoop loop;
  const std::unique_ptr<io::Transport> transport = io::MakeCurlTransport(loop);
  kube::ApiClient client(loop, *transport, ClusterOfExtender(flags));
  agent::ProblemLog problems;
  extender::Extender extender(
      loop, client, {.pass_without_state = flags.unknown_nodes != "refuse", .pass_stale = flags.stale_nodes == "pass"},
      {.on_problems = [&](const std::vector<Problem>& current) { problems.Update(current); },
       .warn = [](const std::string& message) { agent::Log(agent::Severity::kWarning, message); }});

  // Each is answered from the loop, so /healthz also shows that the loop turns.
  const auto for_scheduler = [&](io::Request request, extender::Extender::Respond respond) {
    loop.Post([&, request = std::move(request), respond = std::move(respond)] { extender.Answer(request, respond); });
  };
  const auto for_anyone = [&](io::Request request, extender::Extender::Respond respond) {
    loop.Post([&, request = std::move(request), respond = std::move(respond)] {
      respond(extender.AnswerAboutItself(request));
    });
  };
  // The scheduler has a connection for each bind that is under way. A body has a pod, and the name of every node.
  const io::ServerLimits limits{
      .clients = 1024, .body_bytes = size_t{8} << 20U, .large_bodies = 8, .patience = std::chrono::minutes(5)};
  const io::HttpServer server(io::ListenOnPort(flags.listen), {.answer_later = for_scheduler}, limits);
  std::optional<io::HttpServer> metrics;
  if (!flags.metrics_address.empty())
    metrics.emplace(io::ListenOnPort(flags.metrics_address), io::HttpServer::Service{.answer_later = for_anyone});

  agent::Log(agent::Severity::kInfo,
             fmt::format("cnr-agent {}: extender on {} for {}", CNR_AGENT_VERSION, flags.listen, client.server()));
  io::Pending trim_timer;
  KeepReturningFreeMemory(loop, trim_timer);
  loop.OnSignals({SIGTERM, SIGINT}, [&](int /*signal*/) { loop.Stop(); });
  loop.Run();
}

int RunExtender(const ExtenderFlags& flags) {
  std::signal(SIGPIPE, SIG_IGN);
  agent::SetUpLog(agent::Severity::kInfo, flags.log_format == "json");
  int status = kExitDone;
  try {
    ServeScheduler(flags);
    agent::Log(agent::Severity::kInfo, "stopped");
  } catch (const std::runtime_error& error) {
    agent::Log(agent::Severity::kError, error.what());
    status = kExitFailed;
  }
  agent::FlushLog();
  return status;
}

}  // namespace

Command ExtenderCommand() {
  return MakeCommand(
      {.name = "extender",
       .summary = "Keep kube-scheduler from binding pods that would be rejected",
       .details = "It runs beside the scheduler, which asks it about each pod. The chart sets that up with "
                  "scheduler.enabled=true.",
       .examples = {{"Serve a scheduler on this machine", "extender --kubeconfig scheduler.kubeconfig"}},
       .statuses = {{kExitDone, "SIGTERM or SIGINT has stopped it."}, {kExitFailed, "It could not start."}}},
      DeclareExtender, RunExtender);
}

}  // namespace cli
