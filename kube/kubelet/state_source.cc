#include "kube/kubelet/state_source.h"

#include "kube/io/grpc.h"
#include "topology/error.h"

namespace kube {
namespace {

using std::chrono::seconds;

constexpr std::string_view kCpuFileName = "cpu_manager_state";
constexpr std::string_view kMemoryFileName = "memory_manager_state";
constexpr std::string_view kDeviceFileName = "kubelet_internal_checkpoint";
constexpr std::string_view kSocketFolderName = "pod-resources";
constexpr std::string_view kSocketName = "kubelet.sock";

constexpr Duration kSafetyNet = seconds(30);
constexpr Duration kPollWithoutInotify = seconds(1);
// How long a half-written allocation, or a refusal by the rate limit, is taken for a passing thing.
constexpr Duration kLongestDoubt = Duration(200);
// How long a new kubelet may take to learn of its pods.
constexpr Duration kKubeletStart = seconds(5);
constexpr const char* kRateLimited = "8";

template <typename File>
void Reread(const Path& path, File (*parse)(std::string_view), std::optional<File>& file, std::string& error) {
  try {
    const std::string text = ReadFile(path);
    file = WithContext(path.string(), [&] { return parse(text); });
  } catch (const std::runtime_error& failure) {
    if (error.empty()) error = failure.what();
  }
}

}  // namespace

StateSource::StateSource(Loop& loop, Transport& transport, const KubeletSettings& settings, bool required,
                         Handlers handlers)
    : loop_(loop),
      transport_(transport),
      settings_(settings),
      required_(required),
      handlers_(std::move(handlers)),
      socket_(settings.root_dir / kSocketFolderName / kSocketName),
      folders_(loop, [this](std::string_view name) { OnFileEvent(name); }) {}

bool StateSource::AnyTraceOfKubelet(const KubeletSettings& settings) {
  return MayExist(settings.root_dir / kSocketFolderName) || MayExist(settings.root_dir / kCpuFileName);
}

void StateSource::OnFileEvent(std::string_view name) {
  if (name == kCpuFileName || name == kMemoryFileName) {
    Refresh();
  } else if (name.empty() || name == kDeviceFileName || name == kSocketName || name == kSocketFolderName ||
             name == settings_.device_plugin_dir.filename().native() ||
             name == settings_.root_dir.filename().native()) {
    RefreshAllocatable();
  }
}

void StateSource::RefreshAllocatable() {
  allocatable_stale_ = true;
  Refresh();
}

void StateSource::Refresh() {
  backoff_.Reset();
  wanted_ = true;
  if (!busy_) step_ = loop_.After(calls_.Wait(loop_.Now()), [this] { StartRound(); });
}

void StateSource::StartRound() {
  busy_ = true;
  wanted_ = false;
  watching_ = folders_.Watch(
      {settings_.root_dir.parent_path(), settings_.root_dir, socket_.parent_path(), settings_.device_plugin_dir});
  const bool was_absent = std::exchange(absent_, !required_ && !AnyTraceOfKubelet(settings_));
  if (absent_) {
    state_.reset();
    EndRound("", !was_absent, false);
    return;
  }
  if (!state_) ReadFiles();  // So that the first List can already show which entries are stale.
  const auto list = [this] {
    Call(kListMethod, [this](std::string_view message) { FinishRound(ParsePodList(message)); });
  };
  if (!std::exchange(allocatable_stale_, false)) {
    list();
    return;
  }
  Call(kAllocatableMethod, [this, list](std::string_view message) {
    allocatable_ = ParseAllocatable(message);
    list();
  });
}

void StateSource::Call(std::string_view method, std::function<void(std::string_view message)> on_message) {
  calls_.Count(loop_.Now());
  HttpRequest request = GrpcRequest(socket_, method, "");
  request.timeout = seconds(3);
  step_ = transport_.Send(std::move(request), [this, on_message = std::move(on_message)](const HttpReply& reply) {
    try {
      on_message(GrpcMessage(reply));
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

std::string StateSource::ReadFiles() {
  std::string error;
  Reread(settings_.root_dir / kCpuFileName, ParseCpuFile, cpu_file_, error);
  Reread(settings_.root_dir / kMemoryFileName, ParseMemoryFile, memory_file_, error);
  // The kubelet writes no checkpoint until a device plugin registers.
  if (const Path path = settings_.device_plugin_dir / kDeviceFileName;
      MayExist(path) || !allocatable_.devices.empty()) {
    Reread(path, ParseDeviceFile, device_file_, error);
  } else {
    device_file_.emplace();
  }
  known_uids_.clear();
  const auto note = [&](const auto& file) {
    if (!file) return;
    for (const auto& [uid, containers] : file->entries) known_uids_.insert(uid);
  };
  note(cpu_file_);
  note(memory_file_);
  note(device_file_);
  return error;
}

void StateSource::FinishRound(const PodList& list) {
  std::error_code ignored;
  const auto socket_time = last_write_time(socket_, ignored);
  if (std::exchange(socket_time_, socket_time) != socket_time) handlers_.on_restart();
  std::set<std::string> uids_before_list = known_uids_;
  const std::string error = ReadFiles();
  if (!cpu_file_ || !memory_file_ || !device_file_) {
    EndRound(error, false, true);
    return;
  }
  const Pods api_pods = handlers_.api_pods();
  // With no pod from the API server to vouch for them, a new kubelet's silence about old holders proves nothing yet.
  const auto socket_age = std::filesystem::file_time_type::clock::now() - socket_time;
  if (api_pods.empty() && std::chrono::abs(socket_age) < kKubeletStart) uids_before_list = released_;
  const StateFiles files{*cpu_file_, *memory_file_, *device_file_};
  Reconciliation result = Reconcile({files, list, allocatable_, api_pods, uids_before_list, identities_, released_});
  if (result.torn && error.empty() && Patient()) {
    Schedule(true);
    return;
  }
  if (!result.torn) doubting_since_.reset();
  identities_ = std::move(result.identities);
  released_ = std::move(result.released);
  const bool changed = !state_ || *state_ != result.state;
  if (changed) state_ = std::make_shared<const KubeletState>(std::move(result.state));
  EndRound(error, changed, result.disputed || !error.empty());
}

bool StateSource::Patient() {
  if (!doubting_since_) doubting_since_ = loop_.Now();
  return loop_.Now() - *doubting_since_ < kLongestDoubt;
}

void StateSource::EndRound(const std::string& error, bool changed, bool again) {
  Schedule(again);
  const bool news = error.empty() ? health_.Succeeded() : health_.Failed(error);
  if (changed || news) handlers_.on_change();
}

void StateSource::Schedule(bool again) {
  busy_ = false;
  if (wanted_ || again) {
    step_ = loop_.After(std::max(calls_.Wait(loop_.Now()), wanted_ ? Duration() : backoff_.Next()),
                        [this] { StartRound(); });
  } else {
    step_ = loop_.After(watching_ ? kSafetyNet : kPollWithoutInotify, [this] { RefreshAllocatable(); });
  }
}

}  // namespace kube
