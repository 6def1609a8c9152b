#include "sources/kubelet/config_source.h"

#include "base/error.h"
#include "base/format/merge_patch.h"
#include "kube/client/paths.h"
#include "sources/kubelet/config_files.h"

namespace sources {
namespace {

// A self-signed certificate names the host and no address. One that the cluster signed names the address.
std::vector<io::HttpRequest> ConfigzRequests(const kube::Node& node, const KubeletSettings& settings) {
  const auto request_to = [&](const std::string& host) {
    return io::HttpRequest{.url = fmt::format("https://{}:{}/configz", host, node.kubelet_port),
                           .timeout = Duration(3000)};
  };
  io::HttpRequest by_name = request_to(kube::UrlEscape(node.hostname));
  by_name.dial_host = kube::UrlHost(node.address);
  // An unreadable file is as good as none: the failed verification then names it.
  by_name.tls.authorities =
      ReadAttribute(settings.certificate.empty() ? settings.root_dir / "pki/kubelet.crt" : settings.certificate)
          .value_or("");
  io::HttpRequest by_address = request_to(kube::UrlHost(node.address));
  by_address.tls = by_name.tls;
  // The likelier first. A kubelet that signs its own certificate has the file.
  if (by_name.tls.authorities.empty()) return {by_address, by_name};
  return {by_name, by_address};
}

std::string ExplainConfigz(const io::HttpReply& reply, const Path& certificate) {
  if (reply.untrusted && !certificate.empty() && !ReadAttribute(certificate))
    return fmt::format("cannot verify the kubelet, as {} cannot be read; correct kubelet.certificate",
                       certificate.string());
  if (reply.untrusted) {
    return fmt::format("cannot verify the kubelet ({}); set kubelet.certificate to its serving certificate",
                       reply.failure);
  }
  if (reply.status == 0)
    return "cannot reach the kubelet's /configz: " + reply.failure +
           "; let the agent reach the Node's address and kubelet port";
  if (reply.status == 401) return "the kubelet does not accept our credentials; enable its webhook authentication";
  if (reply.status == 403) return "RBAC forbids us to get nodes/configz; grant that as in packaging/rbac.yaml";
  if (reply.status == 404) return "the kubelet serves no /configz, since enableDebuggingHandlers is off";
  return fmt::format("the kubelet's /configz answered {}", reply.status);
}

}  // namespace

ConfigSource::ConfigSource(io::Loop& loop, kube::ApiClient* client, const KubeletSettings& settings,
                           std::function<void()> on_change)
    : loop_(loop), client_(client), settings_(settings), on_change_(std::move(on_change)) {}

void ConfigSource::Refresh(const std::optional<kube::Node>& node) {
  node_ = node;
  if (client_ != nullptr && node) {
    Ask(ConfigzRequests(*node, settings_));
    return;
  }
  step_ = loop_.After({}, [this] {
    // A missing Node is another source's failure.
    FallBack(client_ == nullptr ? "there are no credentials with which to ask the kubelet" : "");
    if (!health_.Good()) step_ = loop_.After(while_refused_.Next(), [this] { Refresh(node_); });
  });
}

void ConfigSource::Ask(std::vector<io::HttpRequest> attempts) {
  io::HttpRequest request = std::move(attempts.front());
  attempts.erase(attempts.begin());
  step_ = client_->SendToKubelet(std::move(request), [this, attempts](const io::HttpReply& reply) {
    reply.untrusted && !attempts.empty() ? Ask(attempts) : OnReply(reply);
  });
}

void ConfigSource::OnReply(const io::HttpReply& reply) {
  const bool unreachable = reply.status == 0 && !reply.untrusted;
  try {
    if (!reply.Ok()) Fail("{}", ExplainConfigz(reply, settings_.certificate));
    WithContext("cannot read the kubelet's /configz",
                [&] { Adopt(Json::Parse(reply.body)["kubeletconfig"].Required(), "/configz", true); });
  } catch (const std::runtime_error& error) {
    step_ = loop_.After((unreachable ? while_unreachable_ : while_refused_).Next(), [this] { Refresh(node_); });
    if (unreachable && config_ && config_->origin == "/configz") {
      // A restarting kubelet's last word is a better guess than files that its flags may overrule.
      config_->confirmed = settings_.overrides["topologyManagerPolicy"].Exists();
      configz_problem_ = error.what();
      on_change_();
    } else {
      FallBack(error.what());
    }
    return;
  }
  configz_problem_.clear();
  while_unreachable_.Reset();
  while_refused_.Reset();
  on_change_();
}

void ConfigSource::FallBack(const std::string& problem) {
  configz_problem_ = problem;
  try {
    if (const auto files = ReadConfigFiles(settings_)) {
      Adopt(files->merged.View(), files->origin, false);
    } else if (!settings_.overrides.Empty()) {
      Adopt({}, "the settings", false);
    } else {
      Fail({.cause = "no configuration file is in the usual places",
            .fix = "set kubelet.configFile or kubelet.overrides"});
    }
  } catch (const std::runtime_error& error) {
    if (config_) config_->confirmed = false;
    health_.Failed({fmt::format("the kubelet's configuration is unknown: {}{}{}", problem,
                                problem.empty() ? "" : "; and ", error.what())});
  }
  on_change_();
}

void ConfigSource::Adopt(JsonView base, std::string origin, bool from_kubelet) {
  const JsonView overrides = settings_.overrides.View();
  kube::KubeletConfig config =
      kube::ReadKubeletConfig(overrides.Exists() ? ApplyMergePatch(base, overrides).View() : base);
  config.origin = std::move(origin);
  config.confirmed = from_kubelet || overrides["topologyManagerPolicy"].Exists();
  config.reservations_confirmed = from_kubelet || kube::SetsReservations(overrides);
  config_ = std::move(config);
  health_.Succeeded(std::chrono::system_clock::now());
}

}  // namespace sources
