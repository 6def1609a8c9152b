#include "reporters/outside/plugin_messages.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "cnr/merge.h"
#include "cnr/report_json.h"
#include "cnr/report_reader.h"
#include "kube/objects/names.h"
#include "reporters/outside/plugins.pb.h"

namespace reporters {
namespace {

// Each costs a tree of its own, and no plugin needs more than one for each field of the object.
constexpr int kMaxFields = 1024;

// The values of wire::Field::section, and the members of the object that they stand for.
constexpr int kSpec = 0;
constexpr int kStatus = 1;
constexpr int kMetadata = 2;
constexpr std::array kSections = {"spec", "status", "metadata"};

struct KnownField {
  int section;
  std::string_view name;
};

// getCNRField, in pkg/agent/resourcemanager/reporter/cnr/cnrreporter.go of katalyst-core, finds these by reflection.
constexpr std::array kKnownFields = {KnownField{kSpec, "NodeResourceProperties"},
                                     KnownField{kSpec, "Taints"},
                                     KnownField{kStatus, "Resources"},
                                     KnownField{kStatus, "TopologyZone"},
                                     KnownField{kStatus, "TopologyPolicy"},
                                     KnownField{kStatus, "Conditions"},
                                     KnownField{kStatus, "NodeMetricStatus"},
                                     KnownField{kMetadata, "Labels"},
                                     KnownField{kMetadata, "Annotations"}};

template <typename Message>
Message Decode(std::string_view bytes) {
  Message message;
  if (!message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
    Fail("its answer does not follow the protocol");
  return message;
}

cnr::Report ReadField(const wire::Field& field) {
  const auto is_it = [&](const KnownField& known) {
    return known.section == field.section() && known.name == field.name();
  };
  if (std::ranges::none_of(kKnownFields, is_it))
    Fail("it reports the unknown field \"{}\" of field type {}", Excerpt(Printable(field.name())), field.section());
  Json value = WithContext(field.name(), [&] { return Json::Parse(field.json()); });
  const Json object = Json::Object().Add(kSections.at(static_cast<size_t>(field.section())),
                                         Json::Object().Add(field.name(), std::move(value)));
  return cnr::ReadReport(object.View(), cnr::Author::kPlugin);
}

}  // namespace

// The check of versions mirrors ValidatePlugin in pkg/agent/resourcemanager/fetcher/manager.go of katalyst-core.
PluginInfo ParsePluginInfo(std::string_view message) {
  const auto info = Decode<wire::Info>(message);
  const std::array others = {"QoSResourcePlugin", "EvictionPlugin", "DevicePlugin", "CSIPlugin", "DRAPlugin"};
  PluginInfo result{
      .name = info.name(), .endpoint = info.endpoint(), .foreign = std::ranges::count(others, info.type()) > 0};
  if (info.type() != "ReporterPlugin") {
    result.refusal.cause = fmt::format("its type is \"{}\", not ReporterPlugin", Excerpt(Printable(info.type())));
  } else if (std::ranges::count(info.versions(), "v1alpha1") == 0) {
    result.refusal.cause = "it does not support the version v1alpha1";
  } else if (info.name().empty() || !kube::IsLabelValue(info.name())) {
    result.refusal.cause = "its name is not up to 63 letters and digits, with - _ . between";
  }
  return result;
}

std::string RegistrationStatus(const std::string& refusal) {
  wire::Outcome outcome;
  outcome.set_registered(refusal.empty());
  outcome.set_error(refusal);
  return outcome.SerializeAsString();
}

cnr::Report ParsePluginContent(std::string_view message) {
  const auto reply = Decode<wire::Contents>(message);
  cnr::Report report;
  int fields = 0;
  for (const wire::Content& content : reply.contents()) {
    const wire::Content::Kind& kind = content.kind();
    if (kind.group() != cnr::kResource.group || kind.version() != cnr::kResource.version ||
        kind.kind() != "CustomNodeResource")
      continue;
    fields += content.fields_size();
    if (fields > kMaxFields) Fail("it reports more than the limit of {} fields", kMaxFields);
    for (const wire::Field& field : content.fields()) cnr::Merge(report, ReadField(field));
  }
  return report;
}

}  // namespace reporters
