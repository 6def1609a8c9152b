#include "cli/observe_once.h"

#include "io/event_loop.h"
#include "io/http/curl_transport.h"
#include "sources/kubelet/kubelet_files.h"

namespace cli {

std::shared_ptr<const snapshot::Snapshot> ObserveOnce(const agent::Settings& settings, const Path& sysroot) {
  sources::ObserverSettings wanted = agent::ToObserverSettings(settings);
  if (!sysroot.empty()) {
    wanted.sysroot = std::filesystem::absolute(sysroot);
    wanted.kubelet.reset();
  }
  io::EventLoop loop;
  const auto transport = io::MakeCurlTransport(loop);
  std::unique_ptr<kube::ApiClient> client;
  if (wanted.kubelet && sources::AnyTraceOfKubelet(*wanted.kubelet)) {
    if (auto cluster = kube::FindCluster(settings.kubeconfig))
      client = std::make_unique<kube::ApiClient>(loop, *transport, std::move(*cluster));
  }
  std::shared_ptr<const snapshot::Snapshot> result;
  const sources::Observer observer(loop, *transport, client.get(), std::move(wanted), [&](auto snapshot) {
    result = std::move(snapshot);
    loop.Stop();
  });
  loop.Run();
  return result;
}

std::vector<reporters::Contribution> ReadDropInsOnce(const agent::Settings& settings,
                                                     const snapshot::Snapshot& snapshot) {
  io::EventLoop loop;
  return reporters::DropIns(loop, settings.live.reports_dir, [] {}).Contributions(snapshot);
}

}  // namespace cli
