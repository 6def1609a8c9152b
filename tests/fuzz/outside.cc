// Content from plugins and drop-in files.
#include <algorithm>

#include "base/text.h"
#include "cnr/report_json.h"
#include "cnr/report_reader.h"
#include "reporters/outside/drop_ins.h"
#include "reporters/outside/plugin_messages.h"
#include "reporters/outside/plugins.pb.h"
#include "tests/fuzz/targets.h"

namespace fuzz {
namespace {

// Whatever is taken in is published in a form that passes the same checks, and says the same.
void ExpectPublishable(const cnr::Report& report) {
  const Json object = ThroughText(cnr::ToJson(report, "node"));
  const cnr::Report again = MustSucceed([&] { return cnr::ReadReport(object.View(), cnr::Author::kPerson); });
  Expect(ThroughText(cnr::ToJson(again, "node")) == object, "the published object reads back");
}

}  // namespace

// A line for each field: its section's digit, its name, a space and its JSON. Mutations of a whole message would
// mostly break its lengths; GrpcFrames tries those.
void PluginContent(std::string_view text) {
  reporters::wire::Contents message;
  reporters::wire::Content& content = *message.add_contents();
  content.mutable_kind()->set_group(std::string(cnr::kResource.group));
  content.mutable_kind()->set_version(std::string(cnr::kResource.version));
  content.mutable_kind()->set_kind("CustomNodeResource");
  for (const std::string_view line : Split(text, '\n')) {
    const auto [name, json] = SplitPair(line.substr(1), ' ');
    reporters::wire::Field& field = *content.add_fields();
    field.set_section(line.front() - '0');
    field.set_name(name);
    field.set_json(json);
  }
  ExpectPublishable(reporters::ParsePluginContent(message.SerializeAsString()));
}

void DropIns(std::string_view text) { ExpectPublishable(*reporters::ParseDropIn(text).contribution.report); }

}  // namespace fuzz
