#include "cli/text/status_text.h"

#include <fmt/core.h>

namespace cli {
namespace {

void AddFact(std::string_view label, const std::string& text, Page& page) {
  const Styled lead = fmt::format("{:<18} ", label);
  page.Paragraph(lead, text, std::string(21, ' '));
}

void AddHeading(const std::string& heading, Page& page) {
  page.Line("");
  page.Line(heading);
}

void AddHealth(const char* heading, JsonView list, Page& page) {
  if (!list.Items().empty()) AddHeading(heading, page);
  for (const JsonView item : list.Items()) {
    AddFact("  " + item["name"].String(),
            item["healthy"].Bool() ? item["note"].String("ok") : "FAILING: " + item["error"].String(), page);
  }
}

void AddDisagreements(JsonView list, Page& page) {
  if (!list.Items().empty()) AddHeading("Reporters that disagree", page);
  for (const JsonView one : list.Items()) {
    page.Line(one["path"].String(), 2);
    for (const char* side : {"published", "ignored"})
      AddFact(fmt::format("      {}:", side), one[side]["value"].String() + ", from " + one[side]["reporter"].String(),
              page);
  }
}

void AddRejections(JsonView rejections, Page& page) {
  if (rejections["last"].Items().empty()) return;
  AddHeading("Last pods that the kubelet has rejected", page);
  for (const JsonView one : rejections["last"].Items()) {
    const int64_t count = one["count"].Integer();
    page.Line(fmt::format("{}  {}/{}  {}{}", one["time"].String(), one["namespace"].String(), one["pod"].String(),
                          one["reason"].String(),
                          count > 1 ? fmt::format(" ({} pods of {})", count, one["owner"].String()) : ""),
              2);
    if (one["explanation"].Exists()) page.Line(one["explanation"].String(), 6);
  }
  if (rejections["eventProblem"].Exists()) AddFact("  no Events", rejections["eventProblem"].String(), page);
}

void AddUpload(const char* kind, JsonView upload, Page& page) {
  if (!upload.Exists()) return;
  std::string state = upload["inSync"].Bool() ? "in sync" : "differs from our report";
  if (!upload["differences"].Exists() || upload["error"].Exists()) state = "unknown";
  if (!upload["exists"].Bool(true)) state = "does not exist";
  AddHeading(fmt::format("{} in the API server", kind), page);
  AddFact("  state", state, page);
  AddFact("  writes",
          upload["writes"].Scalar() + (upload["lastWrite"].Exists() ? ", last at " + upload["lastWrite"].String() : ""),
          page);
  if (upload["error"].Exists()) AddFact("  FAILING", upload["error"].String(), page);
  if (upload["rival"].Exists()) AddFact("  backing off", upload["rival"].String() + " keeps undoing our writes", page);
  for (const JsonView difference : upload["differences"].Items()) {
    page.Line(difference["path"].String(), 2);
    for (const char* side : {"live", "ours"})
      page.Line(fmt::format("{}: {}", side, difference[side].String("(none)")), 6);
  }
}

std::string AdmissionsText(JsonView audit) {
  std::string text =
      fmt::format("the agent compared {} with its own prediction, and {} differed",
                  Counted(audit["checked"].Integer(), "kubelet decision"), audit["disagreements"].Integer());
  if (const int64_t excused = audit["inconclusive"].Integer(); excused > 0)
    text += fmt::format("; {} more differed where the prediction had a caveat", excused);
  return text;
}

}  // namespace

std::string StatusText(JsonView status, Screen screen) {
  Page page(screen);
  AddFact("Node", status["node"].String(), page);
  AddFact("Version", status["version"].String(), page);
  AddFact("Mode", status["mode"].String(), page);
  AddFact("Ready", status["ready"].Bool() ? "yes" : "no", page);
  if (status["apiServer"].Exists()) AddFact("API server", status["apiServer"].String(), page);
  if (const JsonView config = status["kubeletConfig"]; config.Exists()) {
    const std::string doubt = ", unconfirmed: " + config["configzProblem"].String("the Node is unknown");
    AddFact("Kubelet config", config["origin"].String() + (config["confirmed"].Bool() ? "" : doubt), page);
  }
  if (status["draProblem"].Exists()) AddFact("DRA devices", "unknown: " + status["draProblem"].String(), page);
  if (status["admissions"].Exists()) AddFact("Admissions", AdmissionsText(status["admissions"]), page);
  AddHealth("Sources", status["sources"], page);
  AddHealth("Reporters", status["reporters"], page);
  AddRejections(status["rejections"], page);
  AddDisagreements(status["disagreements"], page);
  AddUpload("CNR", status["cnr"], page);
  AddUpload("NodeResourceTopology", status["nrt"], page);
  return page.text();
}

}  // namespace cli
