#include "cli/observe_once.h"

#include "io/event_loop.h"
#include "io/http/curl_transport.h"

namespace agent {

std::shared_ptr<const kube::Snapshot> ObserveOnce(const Settings& settings, const Path& sysroot) {
  kube::ObserverSettings wanted = ToObserverSettings(settings);
  if (!sysroot.empty()) {
    wanted.sysroot = std::filesystem::absolute(sysroot);
    wanted.kubelet.reset();
  }
  EventLoop loop;
  const auto transport = kube::MakeCurlTransport(loop);
  std::unique_ptr<kube::ApiClient> client;
  if (wanted.kubelet && kube::StateSource::AnyTraceOfKubelet(*wanted.kubelet)) {
    if (auto cluster = kube::FindCluster(settings.kubeconfig))
      client = std::make_unique<kube::ApiClient>(loop, *transport, std::move(*cluster));
  }
  std::shared_ptr<const kube::Snapshot> result;
  const kube::Observer observer(loop, *transport, client.get(), std::move(wanted), [&](auto snapshot) {
    result = std::move(snapshot);
    loop.Stop();
  });
  loop.Run();
  return result;
}

}  // namespace agent
