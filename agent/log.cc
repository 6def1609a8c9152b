#include "agent/log.h"

#include <fmt/format.h>

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/log/attributes/value_extraction.hpp>
#include <boost/log/core.hpp>
#include <boost/log/sinks/basic_sink_backend.hpp>
#include <boost/log/sinks/sync_frontend.hpp>
#include <boost/log/sources/record_ostream.hpp>
#include <boost/log/sources/severity_logger.hpp>
#include <boost/make_shared.hpp>
#include <cstdio>

#include "base/error.h"
#include "base/format/json.h"
#include "base/text.h"
#include "base/time.h"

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

class StandardError : public logging::sinks::basic_sink_backend<logging::sinks::synchronized_feeding> {
 public:
  explicit StandardError(bool json) : json_(json) {}

  void consume(const logging::record_view& record) const {
    constexpr std::array kPriorities = {"<7>", "<6>", "<4>", "<3>"};
    const auto level = static_cast<size_t>(SeverityOf(record.attribute_values()));
    const std::string time = FormatTime(std::chrono::system_clock::now());
    std::string line = record["Message"].extract_or_default(std::string());
    if (json_) {
      line = Json::Object().Add("time", time).Add("level", kNames.at(level)).Add("message", line).Dump();
    } else if (!journal_) {
      line = fmt::format("{} {}: {}", time, kNames.at(level), line);
    }
    std::fputs(fmt::format("{}{}\n", journal_ ? kPriorities.at(level) : "", line).c_str(), stderr);
  }

 private:
  bool json_;
  bool journal_ = WritesToJournal();
};

}  // namespace

Severity ParseSeverity(std::string_view name) {
  const auto* found = std::ranges::find(kNames, name);
  if (found == kNames.end()) Fail("must be one of {}", fmt::join(kNames, ", "));
  return static_cast<Severity>(found - kNames.begin());
}

void SetUpLog(Severity lowest, bool json) {
  logging::core::get()->remove_all_sinks();
  logging::core::get()->add_sink(
      boost::make_shared<logging::sinks::synchronous_sink<StandardError>>(boost::make_shared<StandardError>(json)));
  logging::core::get()->set_filter([lowest](const auto& values) { return SeverityOf(values) >= lowest; });
}

void Log(Severity severity, std::string_view message) {
  static logging::sources::severity_logger_mt<Severity> logger;
  BOOST_LOG_SEV(logger, severity) << Printable(message);
}

}  // namespace agent
