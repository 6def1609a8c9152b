#include "reporters/outside/drop_ins.h"

#include <sys/stat.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/format/yaml.h"
#include "base/text.h"
#include "reporters/outside/allowance.h"

namespace reporters {
namespace {

using WallClock = std::chrono::system_clock;

constexpr size_t kMaxFiles = 256;
// For what inotify does not show: a link's target, and a clock that is set.
constexpr std::chrono::seconds kLookAgain(30);
constexpr std::chrono::seconds kFloodPause(5);
// Lets a writer that has only just created or emptied the file finish.
constexpr Duration kTimeToFinishWriting(10);

}  // namespace

DropIns::DropIns(io::Loop& loop, const Path& folder, std::function<void()> on_change)
    : loop_(loop),
      folder_(std::filesystem::absolute(folder)),
      on_change_(std::move(on_change)),
      watch_(loop, [this](std::string_view name) { OnEvent(name); }) {
  Scan();
}

std::vector<Contribution> DropIns::Contributions(const snapshot::Snapshot& snapshot) const {
  std::vector<Contribution> all;
  if (!folder_problem_.empty()) all.push_back(Failing("dropIns", Origin::kBuiltIn, folder_problem_));
  for (const auto& [name, file] : files_) all.push_back(ContributionOf(name, file, snapshot));
  return all;
}

Contribution DropIns::ContributionOf(const std::string& name, const File& file, const snapshot::Snapshot& snapshot) {
  Contribution contribution = file.content.contribution;
  contribution.name = "file:" + Printable(name);
  contribution.origin = Origin::kFile;
  contribution.health.error = file.problem;
  if (contribution.report) contribution.health.last_success = file.written;
  try {
    if (file.Expiry() <= WallClock::now()) {
      contribution.note = "expired at " + FormatTime(file.Expiry());
    } else if (!IsFor(file.content, snapshot)) {
      contribution.note = "not for this node";
    }
  } catch (const Error& error) {
    contribution.health.error = error.problem();
    contribution.report.reset();
  }
  if (!contribution.note.empty()) contribution.report.reset();
  return contribution;
}

void DropIns::OnEvent(std::string_view name) {
  const Instant now = loop_.Now();
  if (const auto known = files_.find(name); known != files_.end()) {
    File& file = known->second;
    if (file.events.Wait(now) > Duration::zero()) {
      file.ignored_until = now + kFloodPause;
    } else {
      file.events.Count(now);
    }
  }
  if (scan_due_) return;
  scan_due_ = true;
  ScanAfter(std::max(scans_.Wait(now), kTimeToFinishWriting));
}

void DropIns::ScanAfter(Duration delay) {
  timer_ = loop_.After(delay, [this] {
    if (Scan()) on_change_();
  });
}

void DropIns::PlanNextScan(WallTime now, bool watching) {
  if (watching && files_.empty()) {
    timer_.reset();
    return;
  }
  WallTime next = now + kLookAgain;
  for (const auto& [name, file] : files_) {
    if (file.ignored_until > loop_.Now()) next = std::min(next, now + kFloodPause);
    if (file.Expiry() > now) next = std::min(next, file.Expiry());
  }
  ScanAfter(std::chrono::ceil<Duration>(next - now));
}

bool DropIns::Scan() {
  scan_due_ = false;
  scans_.Count(loop_.Now());
  const bool watching = watch_.Watch({io::NearestFolder(folder_)});
  bool changed = UpdateNames();
  for (auto& [name, file] : files_) changed |= Refresh(folder_ / name, file);

  const WallTime now = WallClock::now();
  const auto expired = std::ranges::count_if(files_, [&](const auto& entry) { return entry.second.Expiry() <= now; });
  changed |= expired != expired_files_;
  expired_files_ = expired;
  PlanNextScan(now, watching);
  return changed;
}

bool DropIns::UpdateNames() {
  std::vector<std::string> names = ListFolder(folder_);
  std::erase_if(names, [](const std::string& name) { return !IsManifestName(name); });
  Problem problem{WhyUnlistable(folder_)};
  if (names.size() > kMaxFiles) {
    problem = {
        fmt::format("{} holds more than the limit of {} files; the last are ignored", folder_.string(), kMaxFiles)};
    names.resize(kMaxFiles);
  }
  const size_t removed =
      std::erase_if(files_, [&](const auto& entry) { return !std::ranges::binary_search(names, entry.first); });
  const size_t added = names.size() - files_.size();
  for (const std::string& name : names) files_.try_emplace(name);
  const bool changed = removed > 0 || added > 0 || problem != folder_problem_;
  folder_problem_ = std::move(problem);
  return changed;
}

bool DropIns::Refresh(const Path& path, File& file) const {
  const Problem before = file.problem;
  bool edited = false;
  try {
    edited = Read(path, file);
    file.problem = {};
  } catch (const std::runtime_error& error) {
    file.problem = ProblemOf(error);
  }
  return edited || file.problem != before;
}

bool DropIns::Read(const Path& path, File& file) const {
  if (file.ignored_until > loop_.Now())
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
    for (const auto& [name, other] : files_) {
      if (&other != &file) of_others += KeptBytes(other.content.contribution);
    }
    RequireRoom(text.size(), of_others);  // This spares most of the parsing, and aliases may still add to it.
    DropIn content = ParseDropIn(text);
    RequireRoom(KeptBytes(content.contribution), of_others);
    file.content = std::move(content);
    file.hash = hash;
  }
  file.written = WallClock::from_time_t(facts.st_mtim.tv_sec) + std::chrono::nanoseconds(facts.st_mtim.tv_nsec);
  return edited;
}

}  // namespace reporters
