#include "extender/waker.h"

#include <utility>

#include "kube/client/paths.h"

namespace extender {
namespace {

constexpr const char* kRetryAnnotation = "node.katalyst.kubewharf.io/room-seen";
constexpr kube::Resource kPodStatuses{"", "v1", "pods/status"};
// So that the changes of one moment are taken together.
constexpr Duration kSoon(20);
// The pods that were woken may not take the room, which is then for the next in line.
constexpr Duration kLater(500);
constexpr size_t kMostRequests = 32;

}  // namespace

void Waker::OnChange(const std::string& node) {
  if (waiting_.size() == 0) return;
  changed_.insert(node);
  if (!soon_timer_) soon_timer_ = loop_.After(kSoon, [this] { LookAtChangedNodes(); });
}

void Waker::LookAgainLater(const std::string& node) {
  later_.insert(node);
  if (later_timer_) return;
  later_timer_ = loop_.After(kLater, [this] {
    for (const std::string& name : std::exchange(later_, {})) OnChange(name);
    later_timer_.reset();
  });
}

void Waker::LookAtChangedNodes() {
  for (const std::string& name : std::exchange(changed_, {})) {
    TrackedNode* const node = state_.FindNode(name);
    if (node == nullptr) continue;
    if (requests_.size() >= kMostRequests) {
      LookAgainLater(name);
      continue;
    }
    try {
      for (const std::string& uid : waiting_.TakeAdmitted(*node, state_, loop_.Now())) {
        Wake(*state_.FindUnbound(uid), name, [this, uid, name] {
          if (const TrackedNode* tracked = state_.FindNode(name)) waiting_.PutBack(uid, *tracked);
          LookAgainLater(name);
        });
        LookAgainLater(name);
      }
    } catch (const std::runtime_error& error) {
      on_problem_(ProblemOf(error).Within("cannot judge the waiting pods"));
    }
  }
  soon_timer_.reset();
}

void Waker::WakeDeferred() {
  if (requests_.size() >= kMostRequests) return;
  for (const std::string& uid : waiting_.TakeDeferred(kMostRequests - requests_.size(), state_))
    Wake(*state_.FindUnbound(uid), "perhaps", [this, uid] { waiting_.Defer(uid); });
}

void Waker::Wake(const UnboundPod& pod, const std::string& where, std::function<void()> on_failure) {
  const std::string seen = fmt::format("{} at {} ({})", where, FormatTime(std::chrono::system_clock::now()), ++woken_);
  Json metadata = Json::Object().Add("uid", pod.uid).Add("annotations", Json::Object().Add(kRetryAnnotation, seen));
  io::HttpRequest request{.method = "PATCH", .headers = {"Content-Type: application/merge-patch+json"}};
  request.url =
      fmt::format("{}/{}/status", kube::CollectionPath(kube::kPods, pod.name_space), kube::UrlEscape(pod.name));
  request.body = Json::Object().Add("metadata", std::move(metadata)).Dump();
  const auto slot = requests_.emplace(requests_.end());
  *slot = client_.Send(std::move(request), [this, slot,
                                            on_failure = std::move(on_failure)](const io::HttpReply& reply) {
    const bool pod_is_gone = reply.status == 404 || reply.status == 409 || reply.status == 422;
    const bool failed = !reply.Ok() && !pod_is_gone;
    on_problem_(failed ? client_.Explain(reply, "patch", kPodStatuses).Within("cannot wake a waiting pod") : Problem());
    if (failed) on_failure();
    requests_.erase(slot);
  });
}

}  // namespace extender
