#include "agent/log.h"

#include <fmt/format.h>

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <boost/log/attributes/value_extraction.hpp>
#include <boost/log/core.hpp>
#include <boost/log/sinks/basic_sink_backend.hpp>
#include <boost/log/sinks/sync_frontend.hpp>
#include <boost/log/sources/record_ostream.hpp>
#include <boost/log/sources/severity_logger.hpp>
#include <boost/make_shared.hpp>

#include "base/error.h"
#include "base/format/json.h"
#include "base/text.h"
#include "base/time.h"
#include "io/line_outlet.h"

namespace agent {
namespace {

namespace logging = boost::log;

constexpr std::array<std::string_view, 4> kNames = {"debug", "info", "warning", "error"};

Severity SeverityOf(const logging::attribute_value_set& values) {
  return values["Severity"].extract_or_default(Severity::kInfo);
}

// systemd names the device and inode of the stream that it reads.
bool WritesToJournal() {
  const char* stream = std::getenv("JOURNAL_STREAM");
  struct stat facts{};
  return stream != nullptr && fstat(STDERR_FILENO, &facts) == 0 &&
         stream == fmt::format("{}:{}", facts.st_dev, facts.st_ino);
}

// Some thousand lines.
constexpr size_t kMostQueuedBytes = size_t{256} << 10U;

std::atomic<bool> log_as_json = false;

std::string LineFor(Severity severity, std::string message) {
  constexpr std::array kPriorities = {"<7>", "<6>", "<4>", "<3>"};
  static const bool journal = WritesToJournal();
  const auto level = static_cast<size_t>(severity);
  const std::string time = FormatTime(std::chrono::system_clock::now());
  if (log_as_json) {
    message = Json::Object().Add("time", time).Add("level", kNames.at(level)).Add("message", message).Dump();
  } else if (!journal) {
    message = fmt::format("{} {}: {}", time, kNames.at(level), message);
  }
  return fmt::format("{}{}\n", journal ? kPriorities.at(level) : "", message);
}

io::LineOutlet& Outlet() {
  static io::LineOutlet outlet(STDERR_FILENO, kMostQueuedBytes, [](int64_t dropped) {
    return LineFor(Severity::kWarning, fmt::format("lines dropped here, as standard error was not read: {}", dropped));
  });
  return outlet;
}

class StandardError : public logging::sinks::basic_sink_backend<logging::sinks::synchronized_feeding> {
 public:
  static void consume(const logging::record_view& record) {
    Outlet().Write(LineFor(SeverityOf(record.attribute_values()), record["Message"].extract_or_default(std::string())));
  }
};

}  // namespace

Severity ParseSeverity(std::string_view name) {
  const auto* found = std::ranges::find(kNames, name);
  if (found == kNames.end()) Fail("must be one of {}", fmt::join(kNames, ", "));
  return static_cast<Severity>(found - kNames.begin());
}

void SetUpLog(Severity lowest, bool json) {
  logging::core::get()->remove_all_sinks();
  logging::core::get()->add_sink(boost::make_shared<logging::sinks::synchronous_sink<StandardError>>());
  log_as_json = json;
  logging::core::get()->set_filter([lowest](const auto& values) { return SeverityOf(values) >= lowest; });
}

void Log(Severity severity, std::string_view message) {
  static logging::sources::severity_logger_mt<Severity> logger;
  BOOST_LOG_SEV(logger, severity) << Printable(message);
}

int64_t DroppedLogLines() { return Outlet().dropped(); }

void FlushLog() { Outlet().Flush(std::chrono::seconds(1)); }

}  // namespace agent
