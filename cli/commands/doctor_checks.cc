#include "cli/commands/doctor_checks.h"

#include <algorithm>
#include <array>

#include "base/format/json.h"

namespace cli {
namespace {

const char* NameOf(Result result) {
  return std::array{"ok", "skipped", "warning", "failed"}.at(static_cast<size_t>(result));
}

}  // namespace

void Checks::Add(std::string name, Result result, Problem finding) {
  checks_.push_back({std::move(name), result, std::move(finding)});
}

bool Checks::Run(const std::string& name, const std::function<std::string()>& check, const std::string& fix) {
  try {
    Add(name, Result::kOk, {check()});
    return true;
  } catch (const std::runtime_error& error) {
    Problem problem = ProblemOf(error);
    if (problem.fix.empty()) problem.fix = fix;
    Add(name, Result::kFailed, std::move(problem));
    return false;
  }
}

bool Checks::AllPassed() const { return std::ranges::count(checks_, Result::kFailed, &Check::result) == 0; }

std::string Checks::Text(Screen screen) const {
  std::vector<Page::Row> rows;
  for (const Check& check : checks_) {
    rows.push_back(
        {check.result == Result::kFailed ? "FAILED" : NameOf(check.result), check.name, check.finding.cause});
    if (!check.finding.fix.empty()) rows.push_back({"", "", "Fix: " + check.finding.fix});
  }
  Page page(screen);
  page.Columns(rows);
  return page.text();
}

Json Checks::ToJson() const {
  const auto to_json = [](const Check& check) {
    return Json::Object()
        .Add("name", check.name)
        .Add("result", NameOf(check.result))
        .Add("detail", check.finding.cause)
        .AddIfAny("fix", check.finding.fix);
  };
  return Json::Object().Add("ok", AllPassed()).Add("checks", Json::ArrayOf(checks_, to_json));
}

}  // namespace cli
