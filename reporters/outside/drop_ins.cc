#include "reporters/outside/drop_ins.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/error.h"
#include "base/format/yaml.h"
#include "base/text.h"
#include "cnr/report_reader.h"
#include "reporters/outside/allowance.h"

namespace reporters {
namespace {

using std::chrono::seconds;
using WallClock = std::chrono::system_clock;

constexpr size_t kMaxFiles = 256;
// For what inotify does not show: a link's target, and a clock that is set.
constexpr seconds kLookAgain(30);
constexpr seconds kFloodPause(5);

// Both a pod's plain form and a label selector.
kube::Selector ReadNodeSelector(JsonView json) {
  if (json["matchLabels"].Exists() || json["matchExpressions"].Exists()) return kube::ReadSelector(json);
  kube::Selector selector;
  for (const auto& [key, value] : json.StringsByKey())
    selector.push_back({key, kube::LabelRule::Operator::kIn, {value}});
  return selector;
}

// Fails if it cannot be told.
bool IsFor(const DropIn& drop_in, const snapshot::Snapshot& snapshot) {
  if (!drop_in.node_name.empty() && drop_in.node_name != snapshot.node_name) return false;
  if (snapshot.node) return kube::Matches(drop_in.nodes, snapshot.node->labels);
  if (std::ranges::count(drop_in.nodes, kube::kHostnameLabel, &kube::LabelRule::key) < std::ssize(drop_in.nodes))
    Fail("it has a nodeSelector, and without the cluster's Node the labels are unknown");
  return kube::Matches(drop_in.nodes, {{kube::kHostnameLabel, snapshot.node_name}});
}

}  // namespace

DropIn ParseDropIn(std::string_view text) {
  const Json json = ParseDocument(text, kMaxKeptBytes);
  json.View().RejectUnknownKeys(
      {"version", "apiVersion", "kind", "expires", "ttlSeconds", "nodeSelector", "metadata", "spec", "status"});
  if (json["version"].Integer(1) != 1) json["version"].Reject("this release reads version 1 only");
  json["kind"].OneOf({"CustomNodeResource"});
  DropIn drop_in{.node_name = json["metadata"]["name"].String(), .nodes = ReadNodeSelector(json["nodeSelector"])};
  if (json["expires"].Exists()) drop_in.expires = json["expires"].ParseWith(ParseTime);
  if (json["ttlSeconds"].Exists()) drop_in.lifetime = seconds(json["ttlSeconds"].Between(1, INT32_MAX));
  SetOutsideContent(cnr::ReadReport(json.View(), cnr::Author::kPerson), drop_in.contribution);
  return drop_in;
}

std::optional<WallTime> DropIns::File::Expiry() const {
  if (!content.lifetime) return content.expires;
  return std::min(written + *content.lifetime, content.expires.value_or(WallTime::max()));
}

DropIns::DropIns(io::Loop& loop, const Path& folder, std::function<void()> on_change)
    : loop_(loop),
      folder_(std::filesystem::absolute(folder)),
      on_change_(std::move(on_change)),
      watch_(loop, [this](std::string_view name) { OnEvent(name); }) {
  Scan();
}

std::vector<Contribution> DropIns::Contributions(const snapshot::Snapshot& snapshot) const {
  std::vector<Contribution> all;
  if (!folder_error_.empty()) all.push_back({.name = "dropIns", .health = {.error = {folder_error_}}});
  for (const auto& [name, file] : files_) {
    Contribution& one = all.emplace_back(file.content.contribution);
    one.name = "file:" + Printable(name);
    one.health = {{file.error}, one.report ? std::optional(file.written) : std::nullopt};
    try {
      if (file.Expiry().value_or(WallTime::max()) <= WallClock::now()) {
        one.note = "expired at " + FormatTime(*file.Expiry());
      } else if (!IsFor(file.content, snapshot)) {
        one.note = "not for this node";
      }
    } catch (const std::runtime_error& error) {
      one.health.error = ProblemOf(error);
      one.report.reset();
    }
    if (!one.note.empty()) one.report.reset();
  }
  return all;
}

void DropIns::OnEvent(std::string_view name) {
  const Instant now = loop_.Now();
  if (const auto file = files_.find(name); file != files_.end()) {
    if (file->second.events.Wait(now) > Duration::zero()) {
      file->second.quiet_until = now + kFloodPause;
    } else {
      file->second.events.Count(now);
    }
  }
  if (std::exchange(scan_due_, true)) return;
  // The short wait lets a writer that has only just created or emptied the file finish.
  timer_ = loop_.After(std::max(scans_.Wait(now), Duration(10)), [this] {
    if (Scan()) on_change_();
  });
}

bool DropIns::Scan() {
  scan_due_ = false;
  scans_.Count(loop_.Now());
  const bool unwatched = !watch_.Watch({io::NearestFolder(folder_)});
  std::vector<std::string> names = ListFolder(folder_);
  std::erase_if(names, [](const std::string& name) { return !IsManifestName(name); });
  std::string error = WhyUnlistable(folder_);
  if (names.size() > kMaxFiles) {
    error = fmt::format("{} holds more than the limit of {} files; the last are ignored", folder_.string(), kMaxFiles);
    names.resize(kMaxFiles);
  }
  bool changed = std::exchange(folder_error_, error) != error;
  changed =
      std::erase_if(files_, [&](const auto& file) { return !std::ranges::binary_search(names, file.first); }) > 0 ||
      changed;
  const WallTime now = WallClock::now();
  WallTime next = now + kLookAgain;
  size_t expired = 0;
  for (const std::string& name : names) {
    const auto [entry, fresh] = files_.try_emplace(name);
    File& file = entry->second;
    changed = Read(folder_ / name, file) || fresh || changed;
    if (file.quiet_until > loop_.Now()) next = std::min(next, now + kFloodPause);
    const WallTime expiry = file.Expiry().value_or(WallTime::max());
    expired += expiry <= now ? 1 : 0;
    if (expiry > now) next = std::min(next, expiry);
  }
  changed = std::exchange(expired_, expired) != expired || changed;
  timer_ = !unwatched && files_.empty() ? nullptr : loop_.After(std::chrono::ceil<Duration>(next - now), [this] {
    if (Scan()) on_change_();
  });
  return changed;
}

bool DropIns::Read(const Path& path, File& file) const {
  const std::string before = std::exchange(file.error, "");
  try {
    if (file.quiet_until > loop_.Now())
      Fail({.cause = "it is rewritten too often", .fix = "write it a few times a second at most"});
    struct stat facts{};
    if (stat(path.c_str(), &facts) != 0) FailWithErrno("cannot read it");
    // Opening a pipe would stop the agent.
    if (!S_ISREG(facts.st_mode)) Fail("it is not a regular file");
    if (facts.st_size > off_t{kMaxOutsideBytes}) Fail("it is larger than the limit of {} KiB", kMaxOutsideBytes >> 10U);
    const std::string text = ReadFile(path);
    const size_t hash = std::hash<std::string>()(text);
    const bool edited = hash != file.hash;
    if (edited) {
      size_t of_others = 0;
      for (const auto& [name, other] : files_) of_others += &other == &file ? 0 : KeptBytes(other.content.contribution);
      RequireRoom(text.size(), of_others);  // This spares most of the parsing, and aliases may still add to it.
      DropIn content = ParseDropIn(text);
      RequireRoom(KeptBytes(content.contribution), of_others);
      file.content = std::move(content);
    }
    file.hash = hash;
    file.written = WallClock::from_time_t(facts.st_mtim.tv_sec) + std::chrono::nanoseconds(facts.st_mtim.tv_nsec);
    return edited || !before.empty();
  } catch (const std::runtime_error& error) {
    file.error = error.what();
    return file.error != before;
  }
}

}  // namespace reporters
