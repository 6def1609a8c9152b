#include "kube/client/credentials.h"

#include <chrono>
#include <utility>

#include "base/error.h"
#include "base/format/json.h"
#include "base/text.h"

namespace kube {

// One call of Get. It is on its owner's list until it has been answered or cancelled.
class Credentials::Waiter final : public io::Operation {
 public:
  Waiter(Credentials& owner, Handler handler) : owner_(owner), handler_(std::move(handler)) {
    owner_.waiters_.push_back(this);
  }
  ~Waiter() override { std::erase(owner_.waiters_, this); }

  void Answer(Credential credential) {
    std::erase(owner_.waiters_, this);
    answer_ = owner_.loop_.After(
        {}, [handler = std::move(handler_), credential = std::move(credential)] { handler(credential); });
  }

 private:
  Credentials& owner_;
  Handler handler_;
  io::Pending answer_;
};

io::Pending Credentials::Get(Handler on_ready) {
  auto waiter = std::make_unique<Waiter>(*this, std::move(on_ready));
  const bool still_valid = issued_ && std::chrono::system_clock::now() < issued_->expiry;
  if (!cluster_.exec || still_valid) {
    waiter->Answer(Current());
  } else if (!plugin_) {
    const ExecPlugin& plugin = *cluster_.exec;
    plugin_ = io::RunCommand(loop_, plugin.command,
                             [this, &plugin](const io::CommandResult& result) { OnPluginExit(plugin, result); });
  }
  return waiter;
}

Credential Credentials::Current() const {
  try {
    Credential credential = issued_ ? issued_->credential : Credential();
    credential.tls.authorities = cluster_.authorities.Read();
    if (credential.tls.authorities.empty() && !cluster_.authorities.empty()) {
      Fail("{} holds no certificate", cluster_.authorities.file.string());
    }
    if (!cluster_.token.empty()) credential.token = Trim(cluster_.token.Read());
    if (Printable(credential.token) != credential.token) Fail("the token holds a line break or control character");
    if (!cluster_.certificate.empty()) {
      credential.tls.certificate = cluster_.certificate.Read();
      credential.tls.key = cluster_.key.Read();
    }
    return credential;
  } catch (const std::runtime_error& error) {
    return {.failure = ProblemOf(error)};
  }
}

// Mirrors refreshCredsLocked in staging/src/k8s.io/client-go/plugin/pkg/client/auth/exec/exec.go.
Credentials::Issued Credentials::ReadIssued(const ExecPlugin& plugin, const io::CommandResult& result) {
  if (!result.failure.empty())
    FailUnavailable("{}{}{}", result.failure, plugin.install_hint.empty() ? "" : ". ", plugin.install_hint);
  const Json answer = Json::Parse(result.output);
  if (answer["apiVersion"].String() != plugin.api_version) answer["apiVersion"].Reject("is not the kubeconfig's");
  const JsonView status = answer["status"];
  Issued issued;
  issued.credential.token = status["token"].String();
  issued.credential.tls.certificate = status["clientCertificateData"].String();
  issued.credential.tls.key = status["clientKeyData"].String();
  if (issued.credential.token.empty() && issued.credential.tls.key.empty())
    status.Reject("has no token or certificate");
  if (status["expirationTimestamp"].Exists()) issued.expiry = status["expirationTimestamp"].ParseWith(ParseTime);
  return issued;
}

void Credentials::OnPluginExit(const ExecPlugin& plugin, const io::CommandResult& result) {
  Credential credential;
  try {
    issued_ = ReadIssued(plugin, result);
    credential = Current();
  } catch (const std::runtime_error& error) {
    credential.failure = ProblemOf(error).Within("exec plugin " + plugin.command.arguments.front());
  }
  plugin_.reset();
  while (!waiters_.empty()) waiters_.front()->Answer(credential);
}

}  // namespace kube
