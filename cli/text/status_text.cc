#include "cli/text/status_text.h"

#include <fmt/core.h>

#include "base/text.h"

namespace cli {
namespace {

std::string Line(std::string_view label, std::string_view text) {
  return fmt::format("{:<18} {}\n", Printable(label), Printable(text));
}

std::string HealthText(const char* heading, JsonView list) {
  std::string text = list.Items().empty() ? "" : fmt::format("\n{}\n", heading);
  for (const JsonView item : list.Items()) {
    text += Line("  " + item["name"].String(),
                 item["healthy"].Bool() ? item["note"].String("ok") : "FAILING: " + item["error"].String());
  }
  return text;
}

std::string DisagreementsText(JsonView list) {
  std::string text = list.Items().empty() ? "" : "\nReporters that disagree\n";
  for (const JsonView one : list.Items()) {
    text += fmt::format("  {}\n", Printable(one["path"].String()));
    for (const char* side : {"published", "ignored"})
      text += Line(fmt::format("      {}:", side),
                   one[side]["value"].String() + ", from " + one[side]["reporter"].String());
  }
  return text;
}

std::string RejectionsText(JsonView rejections) {
  if (rejections["last"].Items().empty()) return "";
  std::string text = "\nLast pods that the kubelet has rejected\n";
  for (const JsonView one : rejections["last"].Items()) {
    const int64_t count = one["count"].Integer();
    text += Printable(fmt::format("  {}  {}/{}  {}{}", one["time"].String(), one["namespace"].String(),
                                  one["pod"].String(), one["reason"].String(),
                                  count > 1 ? fmt::format(" ({} pods of {})", count, one["owner"].String()) : "")) +
            "\n";
    if (one["explanation"].Exists()) text += fmt::format("      {}\n", Printable(one["explanation"].String()));
  }
  if (rejections["eventProblem"].Exists()) text += Line("  no Events", rejections["eventProblem"].String());
  return text;
}

std::string UploadText(const char* kind, JsonView upload) {
  if (!upload.Exists()) return "";
  std::string state = upload["inSync"].Bool() ? "in sync" : "differs from our report";
  if (!upload["differences"].Exists() || upload["error"].Exists()) state = "unknown";
  if (!upload["exists"].Bool(true)) state = "does not exist";
  std::string text = fmt::format("\n{} in the API server\n", kind) + Line("  state", state);
  text += Line("  writes", upload["writes"].Scalar() +
                               (upload["lastWrite"].Exists() ? ", last at " + upload["lastWrite"].String() : ""));
  if (upload["error"].Exists()) text += Line("  FAILING", upload["error"].String());
  if (upload["rival"].Exists()) text += Line("  backing off", upload["rival"].String() + " keeps undoing our writes");
  for (const JsonView difference : upload["differences"].Items()) {
    text += fmt::format("  {}\n      live: {}\n      ours: {}\n", Printable(difference["path"].String()),
                        Printable(difference["live"].String("(none)")), Printable(difference["ours"].String("(none)")));
  }
  return text;
}

}  // namespace

std::string StatusText(JsonView status) {
  std::string text = Line("Node", status["node"].String()) + Line("Version", status["version"].String()) +
                     Line("Mode", status["mode"].String()) + Line("Ready", status["ready"].Bool() ? "yes" : "no");
  if (status["apiServer"].Exists()) text += Line("API server", status["apiServer"].String());
  if (const JsonView config = status["kubeletConfig"]; config.Exists()) {
    text +=
        Line("Kubelet config", config["origin"].String() +
                                   (config["confirmed"].Bool()
                                        ? ""
                                        : ", unconfirmed: " + config["configzProblem"].String("the Node is unknown")));
  }
  if (status["draProblem"].Exists()) text += Line("DRA devices", "unknown: " + status["draProblem"].String());
  if (const JsonView audit = status["admissions"]; audit.Exists()) {
    text += Line("Admissions", fmt::format("{} checked, {} judged otherwise by the model, {} inconclusive",
                                           audit["checked"].Integer(), audit["disagreements"].Integer(),
                                           audit["inconclusive"].Integer()));
  }
  text += HealthText("Sources", status["sources"]) + HealthText("Reporters", status["reporters"]);
  text += RejectionsText(status["rejections"]);
  return text + DisagreementsText(status["disagreements"]) + UploadText("CNR", status["cnr"]) +
         UploadText("NodeResourceTopology", status["nrt"]);
}

}  // namespace cli
