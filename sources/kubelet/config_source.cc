#include "sources/kubelet/config_source.h"

#include "base/error.h"
#include "base/format/merge_patch.h"
#include "kube/client/key_pin.h"
#include "kube/client/paths.h"
#include "sources/kubelet/config_files.h"
#include "sources/kubelet/distributions.h"

namespace sources {
namespace {

// A self-signed certificate names the host and no address. One that the cluster signed names the address.
std::vector<io::HttpRequest> ConfigzRequests(const kube::Node& node, const std::string& certificate) {
  const auto request_to = [&](const std::string& host) {
    return io::HttpRequest{.url = fmt::format("https://{}:{}/configz", host, node.kubelet_port),
                           .timeout = Duration(3000)};
  };
  io::HttpRequest by_name = request_to(kube::UrlEscape(node.hostname));
  by_name.dial_host = kube::UrlHost(node.address);
  by_name.tls.authorities = certificate;
  io::HttpRequest by_address = request_to(kube::UrlHost(node.address));
  by_address.tls = by_name.tls;
  // The likelier first. A kubelet that signs its own certificate has the file.
  if (certificate.empty()) return {by_address, by_name};
  // It never renews that one, which expires after a year. Whoever has the key of the node's own file is the kubelet.
  io::HttpRequest by_key = by_address;
  by_key.tls.pinned_key = kube::KeyPinOf(certificate);
  if (by_key.tls.pinned_key.empty()) return {by_name, by_address};
  return {by_name, by_address, by_key};
}

Problem ExplainConfigz(const io::HttpReply& reply, const Path& certificate) {
  if (reply.untrusted && !certificate.empty() && !ReadAttribute(certificate)) {
    return {.cause = fmt::format("cannot verify the kubelet, as {} cannot be read", certificate.string()),
            .fix = "correct kubelet.certificate"};
  }
  if (reply.untrusted) {
    return {.cause = fmt::format("cannot verify the kubelet ({})", reply.failure),
            .fix = "set kubelet.certificate to its serving certificate, or restart the agent's pod if that is new"};
  }
  switch (reply.status) {
    case 0:
      return {.cause = "cannot reach the kubelet's /configz: " + reply.failure,
              .fix = "let the agent reach the Node's address and kubelet port"};
    case 401:
      return {.cause = "the kubelet does not accept our credentials", .fix = "enable its webhook authentication"};
    case 403: return {.cause = "RBAC forbids us to get nodes/configz", .fix = "grant that as in packaging/rbac.yaml"};
    case 404: return {.cause = "the kubelet serves no /configz, since enableDebuggingHandlers is off"};
    default: return {.cause = fmt::format("the kubelet's /configz answered {}", reply.status)};
  }
}

// Both ways have failed. The fix is that of the files, the last resort.
Problem ConfigUnknown(const Problem& of_configz, Problem of_files) {
  if (!of_configz.empty()) of_files.cause = fmt::format("{}; and {}", of_configz.Text(), of_files.cause);
  return of_files.Within("the kubelet's configuration is unknown");
}

}  // namespace

ConfigSource::ConfigSource(io::Loop& loop, kube::ApiClient* client, const KubeletSettings& settings,
                           std::function<void()> on_change, Path root)
    : loop_(loop), client_(client), settings_(settings), on_change_(std::move(on_change)), root_(std::move(root)) {}

void ConfigSource::Refresh(const std::optional<kube::Node>& node) {
  node_ = node;
  if (client_ != nullptr && node) {
    Ask(ConfigzRequests(*node, ReadKubeletCertificate(settings_, root_)));
    return;
  }
  step_ = loop_.After({}, [this] {
    // A missing Node is another source's failure.
    FallBackToFiles({.cause = client_ == nullptr ? "there are no credentials with which to ask the kubelet" : ""});
    if (!health_.Good()) RetryAfter(while_refused_);
    on_change_();
  });
}

void ConfigSource::Ask(std::vector<io::HttpRequest> attempts) {
  io::HttpRequest request = std::move(attempts.front());
  attempts.erase(attempts.begin());
  step_ = client_->SendToKubelet(std::move(request), [this, attempts](const io::HttpReply& reply) {
    if (reply.untrusted && !attempts.empty()) {
      Ask(attempts);
    } else {
      OnReply(reply);
    }
  });
}

void ConfigSource::OnReply(const io::HttpReply& reply) {
  const bool unreachable = reply.status == 0 && !reply.untrusted;
  const Problem problem = AdoptConfigz(reply);
  if (problem.empty()) {
    configz_problem_ = {};
    while_unreachable_.Reset();
    while_refused_.Reset();
  } else if (unreachable && config_ && config_->from_configz) {
    // A restarting kubelet's last word is a better guess than files that its flags may overrule.
    config_->confirmed = PolicyIsOverridden();
    configz_problem_ = problem;
  } else {
    FallBackToFiles(problem);
  }
  if (!problem.empty()) RetryAfter(unreachable ? while_unreachable_ : while_refused_);
  on_change_();
}

// Returns why it could not. The body is what initConfigz registers in cmd/kubelet/app/server.go.
Problem ConfigSource::AdoptConfigz(const io::HttpReply& reply) {
  if (!reply.Ok()) return ExplainConfigz(reply, settings_.certificate);
  try {
    const Json body = Json::Parse(reply.body);
    Adopt(body["kubeletconfig"].Required(), "/configz", /*from_configz=*/true);
    return {};
  } catch (const std::runtime_error& error) {
    return ProblemOf(error).Within("cannot read the kubelet's /configz");
  }
}

void ConfigSource::FallBackToFiles(const Problem& configz_problem) {
  configz_problem_ = configz_problem;
  try {
    AdoptFiles();
  } catch (const std::runtime_error& error) {
    if (config_) config_->confirmed = false;
    health_.Failed(ConfigUnknown(configz_problem, ProblemOf(error)));
  }
}

void ConfigSource::AdoptFiles() {
  if (const auto files = ReadConfigFiles(settings_, root_)) {
    Adopt(files->merged.View(), files->origin, /*from_configz=*/false);
  } else if (!settings_.overrides.Empty()) {
    Adopt({}, "the settings", /*from_configz=*/false);
  } else {
    FailUnavailable({.cause = "no configuration file is in the usual places",
                     .fix = "set kubelet.configFile or kubelet.overrides"});
  }
}

void ConfigSource::Adopt(JsonView base, std::string origin, bool from_configz) {
  const JsonView overrides = settings_.overrides.View();
  kube::KubeletConfig config =
      kube::ReadKubeletConfig(overrides.Exists() ? ApplyMergePatch(base, overrides).View() : base);
  config.origin = std::move(origin);
  config.from_configz = from_configz;
  config.confirmed = from_configz || PolicyIsOverridden();
  config.reservations_confirmed = from_configz || kube::SetsReservations(overrides);
  config_ = std::move(config);
  health_.Succeeded(std::chrono::system_clock::now());
}

void ConfigSource::RetryAfter(io::Backoff& backoff) {
  step_ = loop_.After(backoff.Next(), [this] { Refresh(node_); });
}

bool ConfigSource::PolicyIsOverridden() const { return settings_.overrides["topologyManagerPolicy"].Exists(); }

}  // namespace sources
