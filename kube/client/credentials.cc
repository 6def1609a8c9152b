#include "kube/client/credentials.h"

#include "base/error.h"
#include "base/format/json.h"
#include "base/text.h"

namespace kube {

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
  if (!cluster_.exec || (issued_ && std::chrono::system_clock::now() < issued_->expiry)) {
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

void Credentials::OnPluginExit(const ExecPlugin& plugin, const io::CommandResult& result) {
  Credential credential;
  try {
    if (!result.failure.empty())
      Fail("{}{}{}", result.failure, plugin.install_hint.empty() ? "" : ". ", plugin.install_hint);
    const Json answer = Json::Parse(result.output);
    if (answer["apiVersion"].String() != plugin.api_version) answer["apiVersion"].Reject("is not the kubeconfig's");
    const JsonView status = answer["status"];
    Issued issued{
        {.token = status["token"].String(),
         .tls = {.certificate = status["clientCertificateData"].String(), .key = status["clientKeyData"].String()}}};
    if (issued.credential.token.empty() && issued.credential.tls.key.empty())
      status.Reject("has no token or certificate");
    if (status["expirationTimestamp"].Exists()) issued.expiry = status["expirationTimestamp"].ParseWith(ParseTime);
    issued_ = std::move(issued);
    credential = Current();
  } catch (const std::runtime_error& error) {
    credential.failure = ProblemOf(error).Within("exec plugin " + plugin.command.arguments.front());
  }
  plugin_.reset();
  while (!waiters_.empty()) waiters_.front()->Answer(credential);
}

}  // namespace kube
