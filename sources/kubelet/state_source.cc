#include "sources/kubelet/state_source.h"

#include <algorithm>
#include <iterator>

#include "base/error.h"
#include "io/http/grpc.h"
#include "kube/kubelet/wire/pod_resources_wire.h"

namespace sources {
namespace {

using std::chrono::seconds;

constexpr std::string_view kSocketFolderName = "pod-resources";
constexpr std::string_view kSocketName = "kubelet.sock";

constexpr Duration kSoon = Duration(100);
constexpr Duration kSafetyNet = seconds(30);
// With the pods, the files and the kubelet's life all watched, there is little left to miss.
constexpr Duration kWideSafetyNet = seconds(300);
// A failure or a recovery is news once it has lasted this long. A kubelet that restarts or crashes in a loop would
// otherwise have each of its moments published.
constexpr Duration kLasting = seconds(1);
constexpr Duration kPollWithoutInotify = seconds(1);
// How long a half-written allocation, or a refusal by the rate limit, is taken for a passing thing.
constexpr Duration kLongestDoubt = Duration(200);
// How long a new kubelet may take to learn of its pods.
constexpr Duration kKubeletStart = seconds(5);
// How long device plugins may take to register with a new kubelet.
constexpr Duration kPluginsReturn = seconds(15);
constexpr const char* kRateLimited = "8";

bool HasResource(const kube::DeviceMap& devices, const std::string& resource) {
  const auto next = devices.lower_bound({resource, ""});
  return next != devices.end() && next->first.resource == resource;
}

std::string AwaitingPlugin(const std::string& resource) {
  return fmt::format(
      "waiting for the device plugin of {} to register with the restarted kubelet; if its devices go, see its log",
      resource);
}

}  // namespace

StateSource::StateSource(io::Loop& loop, io::Transport& transport, const KubeletSettings& settings, bool required,
                         Handlers handlers)
    : loop_(loop),
      transport_(transport),
      settings_(settings),
      required_(required),
      handlers_(std::move(handlers)),
      socket_(settings.root_dir / kSocketFolderName / kSocketName),
      folders_(loop, [this](std::string_view name) { OnFileEvent(name); }),
      peer_(loop, [this] { RefreshAllocatable(); }),
      reader_(settings) {}

bool StateSource::AnyTraceOfKubelet(const KubeletSettings& settings) {
  return MayExist(settings.root_dir / kSocketFolderName) || MayExist(settings.root_dir / kCpuFileName);
}

void StateSource::OnFileEvent(std::string_view name) {
  if (name == kCpuFileName || name == kMemoryFileName || name == kDeviceFileName) {
    allocatable_stale_ = allocatable_stale_ || name == kDeviceFileName;
    glance_ = loop_.After({}, [this] { Glance(); });
    RefreshSoon();
  } else if (name.empty() || name == kSocketName || name == kSocketFolderName ||
             name == settings_.device_plugin_dir.filename().native() ||
             name == settings_.root_dir.filename().native()) {
    RefreshAllocatable();
  }
}

// Judged by the last List, new entries can only count as held.
void StateSource::Glance() {
  if (!state_ || failing_ || !health_.Good() || !reader_.Read(!allocatable_.devices.empty()).empty()) return;
  kube::Reconciliation result = ReconcileWith(*reader_.files());
  if (!result.torn && Adopt(result)) handlers_.on_change();
}

void StateSource::RefreshSoon() { WantRound(kSoon); }

void StateSource::RefreshAllocatable() {
  allocatable_stale_ = true;
  Refresh();
}

void StateSource::WantRound(Duration delay) {
  backoff_.Reset();
  wanted_at_ = std::min(wanted_at_.value_or(Instant::max()), loop_.Now() + delay);
  if (!busy_) Schedule(false);
}

void StateSource::StartRound() {
  busy_ = true;
  wanted_at_.reset();
  watching_ = folders_.Watch({io::NearestFolder(absolute(settings_.root_dir).parent_path()), settings_.root_dir,
                              socket_.parent_path(), settings_.device_plugin_dir});
  const bool was_absent = std::exchange(absent_, !required_ && !AnyTraceOfKubelet(settings_));
  if (absent_) {
    state_.reset();
    EndRound("", !was_absent, false);
    return;
  }
  if (!state_) reader_.Read(false);  // So that the first List can already show which entries are stale.
  const auto list = [this] {
    Call(kube::kListMethod, [this, uids = reader_.Uids()](std::string_view message) {
      list_ = kube::ParsePodList(message);
      uids_before_list_ = uids;
      FinishRound();
    });
  };
  if (!std::exchange(allocatable_stale_, false)) {
    list();
    return;
  }
  Call(kube::kAllocatableMethod, [this, list](std::string_view message) {
    allocatable_ = kube::ParseAllocatable(message);
    list();
  });
}

void StateSource::Call(std::string_view method, std::function<void(std::string_view message)> on_message) {
  calls_.Count(loop_.Now());
  io::HttpRequest request = io::GrpcRequest(socket_, method, "");
  request.timeout = seconds(3);
  step_ = transport_.Send(std::move(request), [this, on_message = std::move(on_message)](const io::HttpReply& reply) {
    try {
      on_message(io::GrpcMessage(reply));
    } catch (const std::runtime_error& error) {
      allocatable_stale_ = true;
      // Another client's burst can use up the kubelet's limit. That is a failure only if it lasts.
      const auto status = reply.headers.find("grpc-status");
      if (status != reply.headers.end() && status->second == kRateLimited && Patient()) {
        Schedule(true);
        return;
      }
      EndRound(fmt::format("cannot ask the kubelet at {}: {}; check that it runs, that kubelet.rootDir is its "
                           "--root-dir, and that we are root",
                           socket_.string(), error.what()),
               false, true);
    }
  });
}

void StateSource::FinishRound() {
  const std::string error = reader_.Read(!allocatable_.devices.empty()).Text();
  if (reader_.files() == nullptr) {
    EndRound(error, false, true);
    return;
  }
  // The kubelet serves before its managers have started, and they then have nothing to give.
  if (reader_.files()->cpu.is_static && allocatable_.cpus.empty()) {
    allocatable_stale_ = true;
    EndRound("the kubelet has not finished starting; if this lasts, see its log", false, true);
    return;
  }
  std::error_code ignored;
  const auto socket_time = last_write_time(socket_, ignored);
  const auto socket_age = std::chrono::abs(std::filesystem::file_time_type::clock::now() - socket_time);
  // We have started beside the kubelet, and have no last good devices to keep. A first state would lack them.
  for (const std::string& resource : reader_.files()->devices.resources) {
    if (state_ || socket_age >= kPluginsReturn || HasResource(allocatable_.devices, resource)) continue;
    allocatable_stale_ = true;
    EndRound(AwaitingPlugin(resource), false, true);
    return;
  }
  if (std::exchange(socket_time_, socket_time) != socket_time) {
    if (state_) awaited_devices_ = state_->healthy_devices;
    awaited_until_ = loop_.Now() + kPluginsReturn;
    handlers_.on_restart();
  }
  const std::string awaited = KeepAwaitedDevices();
  watching_all_ = peer_.Watch(socket_) && required_;
  if (handlers_.api_pods().empty()) {
    // With no pod from the API server to vouch for them, a new kubelet's silence about old holders proves nothing yet.
    if (socket_age < kKubeletStart) uids_before_list_ = released_;
    ReleaseFolderless();
  }
  kube::Reconciliation result = ReconcileWith(*reader_.files());
  if (result.torn && error.empty() && Patient()) {
    Schedule(true);
    return;
  }
  if (!result.torn) doubting_since_.reset();
  const std::string& failure = error.empty() ? awaited : error;
  EndRound(failure, Adopt(result), result.disputed || result.torn || !failure.empty());
}

// A new kubelet has no devices until their plugins register. For a while they are unknown rather than gone, so the
// last good ones stay. Returns that as a failure.
std::string StateSource::KeepAwaitedDevices() {
  if (loop_.Now() >= awaited_until_) awaited_devices_.clear();
  std::erase_if(awaited_devices_,
                [&](const auto& device) { return HasResource(allocatable_.devices, device.first.resource); });
  if (awaited_devices_.empty()) return "";
  allocatable_.devices.insert(awaited_devices_.begin(), awaited_devices_.end());
  allocatable_stale_ = true;
  return AwaitingPlugin(awaited_devices_.begin()->first.resource);
}

// Without the API server, an old entry looks like that of some listed pod's init container. The kubelet keeps a folder
// for each pod that it runs, which tells them apart unless it is hidden from us.
void StateSource::ReleaseFolderless() {
  const std::vector<std::string> running = ListFolder(settings_.root_dir / "pods");
  if (!running.empty())
    std::ranges::set_difference(uids_before_list_, running, std::inserter(released_, released_.end()));
}

kube::Reconciliation StateSource::ReconcileWith(const kube::StateFiles& files) const {
  return kube::Reconcile(
      {files, list_, allocatable_, handlers_.api_pods(), uids_before_list_, identities_, released_, required_});
}

// Returns whether the state has changed.
bool StateSource::Adopt(kube::Reconciliation& result) {
  identities_ = std::move(result.identities);
  released_ = std::move(result.released);
  if (state_ && *state_ == result.state) return false;
  state_ = std::make_shared<const kube::KubeletState>(std::move(result.state));
  return true;
}

bool StateSource::Patient() {
  if (!doubting_since_) doubting_since_ = loop_.Now();
  return loop_.Now() - *doubting_since_ < kLongestDoubt;
}

void StateSource::EndRound(const std::string& error, bool changed, bool again) {
  const Instant now = loop_.Now();
  if (std::exchange(failing_, !error.empty()) != !error.empty()) turned_at_ = now;
  const Duration unproven = state_ ? std::chrono::ceil<Duration>(turned_at_ + kLasting - now) : Duration::zero();
  bool news = false;
  if (failing_ == health_.Good() && health_.last_success && unproven > Duration::zero()) {
    wanted_at_ = std::min(wanted_at_.value_or(Instant::max()), now + unproven);
  } else if (!failing_) {
    news = health_.Succeeded(std::chrono::system_clock::now());
  } else if (health_.error.empty() || !state_ || now - reworded_at_ > kKubeletStart) {
    news = health_.Failed({error});
    if (news) reworded_at_ = now;
  }
  Schedule(again);
  (changed || news ? handlers_.on_change : handlers_.on_confirmed)();
}

void StateSource::Schedule(bool again) {
  busy_ = false;
  const Instant now = loop_.Now();
  if (again) wanted_at_ = std::min(wanted_at_.value_or(Instant::max()), now + backoff_.Next());
  if (wanted_at_) {
    step_ = loop_.After(std::max(calls_.Wait(now), std::chrono::ceil<Duration>(*wanted_at_ - now)),
                        [this] { StartRound(); });
  } else {
    const Duration net = watching_all_ ? kWideSafetyNet : kSafetyNet;
    step_ = loop_.After(watching_ ? net : kPollWithoutInotify, [this] { RefreshAllocatable(); });
  }
}

}  // namespace sources
