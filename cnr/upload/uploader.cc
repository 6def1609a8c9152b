#include "cnr/upload/uploader.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/error.h"
#include "cnr/upload/metadata.h"
#include "cnr/upload/write_requests.h"
#include "kube/client/paths.h"

namespace cnr {
namespace {

// A competing writer stays named for this long after it last made us wait.
constexpr Duration kCompetitorMemory = std::chrono::seconds(30);
// A stopping agent has seconds left. That is time for about a dozen tries, which no server minds.
constexpr Duration kRetryWhileFinishing(250);

// In the words of a message: "cannot create ...".
const char* VerbOf(const WritePacer::Write& write) {
  if (write.creates) return "create";
  return write.part == Part::kStatus ? "patch the status of" : "patch";
}

// Where owners' permissions are enforced, as on OpenShift, only who may delete an object may change its owners. The
// words are those of gcPermissionsEnforcement.Validate in plugin/pkg/admission/gc/gc_admission.go.
bool RefusesOwners(const io::HttpReply& reply) {
  return reply.status == 403 && reply.body.find("cannot set an ownerRef") != std::string::npos;
}

}  // namespace

Uploader::Uploader(io::Loop& loop, kube::ApiClient& client, Options options, std::function<void()> on_status)
    : loop_(loop),
      client_(client),
      options_(std::move(options)),
      on_status_(std::move(on_status)),
      watch_(loop, client, options_.kind.resource, "metadata.name=" + options_.node_name,
             {.read_list = [this](const kube::Watch::Items& items) { return ReadList(items); },
              .read_event = [this](JsonView object, bool deleted) { return ReadEvent(object, deleted); },
              .on_health = on_status_}) {}

void Uploader::Publish(std::shared_ptr<const DesiredObject> desired) {
  status_.desired = std::move(desired);
  pacer_.DesiredChanged();
  if (!pending_update_) pending_update_ = PendingUpdate{.since = loop_.Now(), .writes_before = status_.writes};
  OnChange();
}

void Uploader::FinishQuickly() {
  finishing_ = true;
  if (state_ == State::kBackingOff) state_ = State::kIdle;
  OnChange();
}

UploadStatus Uploader::Status() const {
  UploadStatus status = status_;
  status.live = live_.get();
  if (!watch_.health().error.empty()) status.error = watch_.health().error;
  return status;
}

kube::Watch::Reaction Uploader::ReadList(const kube::Watch::Items& items) {
  const Json object = items.empty() ? Json() : Json::Parse(items.front());
  live_.Reset(object.View());
  status_.listed = true;
  return [this] { OnChange(); };
}

kube::Watch::Reaction Uploader::ReadEvent(JsonView object, bool deleted) {
  if (!live_.Update(object, deleted)) return nullptr;
  return [this] { OnChange(); };
}

void Uploader::OnChange() {
  status_.in_sync = false;
  if (state_ == State::kIdle || state_ == State::kDue) CompareAfter(Duration::zero());
}

void Uploader::CompareAfter(Duration delay) {
  state_ = State::kDue;
  step_ = loop_.After(delay, [this] { Compare(); });
}

void Uploader::Compare() {
  state_ = State::kIdle;
  if (!status_.listed || !status_.desired) {
    on_status_();
    return;
  }
  Json target;
  try {
    target = options_.kind.target(live_.View(), *status_.desired);
  } catch (const Error& error) {
    status_.error = {
        .cause = fmt::format("the stored {} has an unexpected format: {}", options_.kind.name, error.what()),
        .fix = "delete it"};
    on_status_();
    return;
  }
  const Part first = live_.Exists() ? first_part_ : Part::kObject;
  for (const Part part : {first, OtherPart(first)}) {
    const Json patch = patcher_.Patch(part, live_.View(), target.View());
    if (patch.View().Exists()) {
      WriteOrWait(part, std::move(target), patch);
      return;
    }
    pacer_.FoundRight(part);
  }
  OnInSync();
}

void Uploader::OnInSync() {
  if (pending_update_ && pending_update_->writes_before != status_.writes) {
    status_.last_lag = loop_.Now() - pending_update_->since;
    ++status_.updates;
  }
  pending_update_.reset();
  status_.in_sync = true;
  status_.error = {};
  first_part_ = Part::kObject;
  on_status_();
}

void Uploader::NameCompetingWriter() {
  status_.competing_writer = LastOtherWriter(live_.View());
  if (status_.competing_writer.empty())
    status_.competing_writer = live_.Exists() ? "an unnamed writer" : "something that deletes the object";
  forget_competing_writer_ = loop_.After(kCompetitorMemory, [this] {
    status_.competing_writer.clear();
    on_status_();
  });
}

void Uploader::WriteOrWait(Part part, Json target, const Json& patch) {
  if (options_.dry_run) {
    on_status_();
    return;
  }
  const Duration wait = finishing_ ? Duration::zero() : pacer_.Wait(part, loop_.Now());
  if (wait == Duration::zero()) {
    Write(part, std::move(target), patch);
    return;
  }
  // Only a writer that keeps undoing ours uses up the repairs.
  if (!pacer_.IsUpdate(part)) NameCompetingWriter();
  CompareAfter(wait);
  on_status_();
}

void Uploader::Write(Part part, Json target, const Json& patch) {
  const WritePacer::Write write = pacer_.Begin(part, /*creates=*/!live_.Exists());
  if (write.creates) patcher_ = {};  // The CRD may have been replaced too, by one that prunes otherwise.
  io::HttpRequest request = write.creates ? CreateRequest(options_.kind, options_.node_name, patch)
                                          : PatchRequest(options_.kind, options_.node_name, part, patch);
  const auto sent = std::make_shared<const Json>(std::move(target));
  state_ = State::kWriting;
  const bool changes_owners = !write.creates && patch["metadata"]["ownerReferences"].Exists();
  step_ = client_.Send(std::move(request), [this, write, sent, changes_owners](const io::HttpReply& reply) {
    if (reply.Ok()) {
      pacer_.Accepted(write, loop_.Now());
      OnAccepted(write.part, *sent, reply);
    } else if (changes_owners && RefusesOwners(reply)) {
      pacer_.Refused(write);
      patcher_.LeaveOwners(live_.View(), sent->View());
      Compare();
    } else {
      pacer_.Refused(write);
      OnRefused(write, reply);
    }
  });
}

void Uploader::OnAccepted(Part part, const Json& target, const io::HttpReply& reply) {
  ++status_.writes;
  status_.last_write = std::chrono::system_clock::now();
  try {
    const Json stored = Json::Parse(reply.body);
    stored["metadata"]["resourceVersion"].Required();
    patcher_.Learn(part, target.View(), stored.View());
    live_.Update(stored.View(), /*deleted=*/false);
  } catch (const Error& error) {
    ReportAndBackOff(error.problem().Within("cannot read the API server's answer to a write"), reply);
    return;
  }
  retries_.Reset();
  Compare();
}

void Uploader::OnRefused(const WritePacer::Write& write, const io::HttpReply& reply) {
  const Retry retry = retries_.AfterRefusal(reply.status, write.creates);
  if (retry == Retry::kRereadNow) {
    Reread();
    return;
  }
  // A part that the server keeps refusing must not hold up the other.
  first_part_ = OtherPart(write.part);
  if (retry == Retry::kRereadLater) {
    BackOff(reply, [this] { Reread(); });
  } else {
    ReportAndBackOff(client_.Explain(reply, VerbOf(write), options_.kind.resource), reply);
  }
}

// The watch would bring the newer object too, but it may be the thing that is broken. A list needs no further right.
void Uploader::Reread() {
  state_ = State::kRereading;
  step_ = client_.Send({.url = kube::SearchPath(options_.kind.resource, options_.node_name)},
                       [this, live_before = live_.get()](const io::HttpReply& reply) { OnReread(live_before, reply); });
}

void Uploader::OnReread(const std::shared_ptr<const Json>& live_before, const io::HttpReply& reply) {
  if (!reply.Ok()) {
    ReportAndBackOff(client_.Explain(reply, "list and watch", options_.kind.resource), reply);
    return;
  }
  try {
    const Json list = Json::Parse(reply.body);
    const std::vector<JsonView> items = list["items"].Items();
    const JsonView object = items.empty() ? JsonView() : items.front();
    if (live_.get() == live_before) {
      live_.Reset(object);
    } else if (object.Exists()) {
      live_.Update(object, /*deleted=*/false);  // An event has come meanwhile, and may be newer than this answer.
    }
  } catch (const Error& error) {
    ReportAndBackOff(error.problem(), reply);
    return;
  }
  Compare();
}

void Uploader::ReportAndBackOff(Problem problem, const io::HttpReply& reply) {
  status_.error = std::move(problem);
  BackOff(reply, [this] { Compare(); });
  on_status_();
}

void Uploader::BackOff(const io::HttpReply& reply, std::function<void()> then) {
  Duration delay = retries_.NextDelay(reply);
  if (finishing_) delay = std::min(delay, kRetryWhileFinishing);
  state_ = State::kBackingOff;
  step_ = loop_.After(delay, std::move(then));
}

}  // namespace cnr
