#include "agent/log.h"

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

#include "kube/health.h"
#include "topology/error.h"
#include "topology/text.h"

namespace agent {
namespace {

namespace logging = boost::log;

constexpr std::array<std::string_view, 4> kNames = {"debug", "info", "warning", "error"};

Severity SeverityOf(const logging::attribute_value_set& values) {
  return values["Severity"].extract_or_default(Severity::kInfo);
}

class StandardError : public logging::sinks::basic_sink_backend<logging::sinks::synchronized_feeding> {
 public:
  static void consume(const logging::record_view& record) {
    const std::string line = fmt::format("{} {}: {}\n", kube::FormatTime(std::chrono::system_clock::now()),
                                         kNames.at(static_cast<size_t>(SeverityOf(record.attribute_values()))),
                                         record["Message"].extract_or_default(std::string()));
    std::fputs(line.c_str(), stderr);
  }
};

}  // namespace

Severity ParseSeverity(std::string_view name) {
  const auto* found = std::ranges::find(kNames, name);
  if (found == kNames.end()) Fail("must be one of {}", Join(kNames, ", "));
  return static_cast<Severity>(found - kNames.begin());
}

void StartLog(Severity lowest) {
  logging::core::get()->add_sink(boost::make_shared<logging::sinks::synchronous_sink<StandardError>>());
  logging::core::get()->set_filter([lowest](const auto& values) { return SeverityOf(values) >= lowest; });
}

void Log(Severity severity, std::string_view message) {
  static logging::sources::severity_logger_mt<Severity> logger;
  BOOST_LOG_SEV(logger, severity) << Printable(message);
}

void ProblemLog::Update(const std::vector<std::string>& problems) {
  std::map<std::string, std::string> now;
  for (const std::string& problem : problems) {
    if (!problem.empty()) now.emplace(problem.substr(problem.rfind(';') + 1), problem);
  }
  std::erase_if(logged_, [&](const auto& entry) {
    if (now.contains(entry.first)) return false;
    Log(Severity::kInfo, "no longer so: " + entry.second.substr(0, entry.second.rfind(';')));
    return true;
  });
  for (const auto& [fix, problem] : now) {
    if (logged_.emplace(fix, problem).second) Log(Severity::kWarning, problem);
  }
}

}  // namespace agent
