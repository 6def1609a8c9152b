#include "cli/commands/doctor_checks.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "cli/text/page.h"

namespace cli {
namespace {

const char* NameOf(Result result) {
  return std::array{"ok", "skipped", "warning", "failed"}.at(static_cast<size_t>(result));
}

}  // namespace

void Checks::Add(std::string name, Result result, const std::string& message) {
  const size_t semicolon = result == Result::kOk ? std::string::npos : message.rfind("; ");
  checks_.push_back({std::move(name), result, message.substr(0, semicolon),
                     semicolon == std::string::npos ? "" : message.substr(semicolon + 2)});
}

bool Checks::Run(const std::string& name, const std::function<std::string()>& check, const std::string& fix) {
  try {
    Add(name, Result::kOk, check());
    return true;
  } catch (const std::runtime_error& error) {
    Add(name, Result::kFailed, error.what());
    if (checks_.back().fix.empty()) checks_.back().fix = fix;
    return false;
  }
}

bool Checks::AllPassed() const { return std::ranges::count(checks_, Result::kFailed, &Check::result) == 0; }

std::string Checks::Text() const {
  std::vector<Page::Row> rows;
  for (const Check& check : checks_) {
    rows.push_back({check.result == Result::kFailed ? "FAILED" : NameOf(check.result), check.name, check.detail});
    if (!check.fix.empty()) rows.push_back({"", "", "Fix: " + check.fix});
  }
  Page page;
  page.Table(rows);
  return page.text();
}

Json Checks::ToJson() const {
  return Json::Object().Add("ok", AllPassed()).Add("checks", Json::ArrayOf(checks_, [](const Check& check) {
                                                     return Json::Object()
                                                         .Add("name", check.name)
                                                         .Add("result", NameOf(check.result))
                                                         .Add("detail", check.detail)
                                                         .AddIfAny("fix", check.fix);
                                                   }));
}

}  // namespace cli
