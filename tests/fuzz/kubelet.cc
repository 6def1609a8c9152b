// What the agent reads from the kubelet and over gRPC.
#include <optional>

#include "base/text.h"
#include "io/http/grpc.h"
#include "kube/kubelet/reconcile.h"
#include "kube/kubelet/wire/pod_resources_wire.h"
#include "reporters/outside/plugin_messages.h"
#include "snapshot/format/state_json.h"
#include "tests/fuzz/targets.h"

namespace fuzz {
namespace {

template <typename Work>
auto UnlessRefused(const Work& work) -> std::optional<decltype(work())> {
  try {
    return work();
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

std::vector<std::string> MessagesOf(std::string_view bytes, size_t at_a_time) {
  io::GrpcFrames frames;
  std::vector<std::string> messages;
  for (size_t at = 0; at < bytes.size(); at += at_a_time) {
    for (std::string& message : frames.Add(bytes.substr(at, at_a_time), 1024)) messages.push_back(std::move(message));
  }
  return messages;
}

}  // namespace

// A line for each of the four files.
void StateFiles(std::string_view text) {
  std::vector<std::string_view> lines = Split(text, '\n');
  lines.resize(4, "");
  UnlessRefused([&] { return kube::ParseDraFile(lines[3]); });
  const auto cpu = UnlessRefused([&] { return kube::ParseCpuFile(lines[0]); });
  const auto memory = UnlessRefused([&] { return kube::ParseMemoryFile(lines[1]); });
  const auto devices = UnlessRefused([&] { return kube::ParseDeviceFile(lines[2]); });
  if (!cpu || !memory || !devices) return;
  const kube::StateFiles files{*cpu, *memory, *devices};
  const kube::Allocatable allocatable{.cpus = topology::CpuSet::Parse("1-15")};
  const kube::KubeletState state = kube::Reconcile({files, {}, allocatable, {}, {}, {}, {}, false, {}}).state;
  topology::CpuSet held;
  for (const kube::Holder& holder : state.holders) held |= kube::TotalOf(holder).cpus;
  std::set<std::string> uids;
  for (const auto& [uid, containers] : files.Entries()) {
    uids.insert(uid);
    for (const auto& [name, holding] : containers) Expect(held.Includes(holding.cpus), "no held CPU is lost");
  }
  ThroughText(snapshot::ToJson(state));
  const kube::KubeletState emptied =
      kube::Reconcile({files, {}, allocatable, {}, uids, {}, {}, false, {.listed_earlier = uids}}).state;
  ThroughText(snapshot::ToJson(emptied));
}

void GrpcFrames(std::string_view bytes) {
  const auto messages = UnlessRefused([&] { return MessagesOf(bytes, bytes.size()); });
  for (const size_t at_a_time : {size_t{1}, size_t{7}})
    Expect(UnlessRefused([&] { return MessagesOf(bytes, at_a_time); }) == messages, "the pieces' size does not matter");
  std::string framed;
  for (const std::string& message : messages.value_or(std::vector<std::string>())) {
    const io::HttpReply reply{
        .status = 200, .headers = {{"grpc-status", "0"}}, .body = io::GrpcRequest("", "", message).body};
    Expect(MustSucceed([&] { return io::GrpcMessage(reply); }) == message, "a frame reads back");
    framed += reply.body;
    UnlessRefused([&] { return kube::ParsePodList(message); });
    UnlessRefused([&] { return kube::ParseAllocatable(message); });
    UnlessRefused([&] { return kube::ParseKatalystList(message); });
    UnlessRefused([&] { return reporters::ParsePluginInfo(message); });
    UnlessRefused([&] { return reporters::ParsePluginContent(message); });
  }
  Expect(bytes.starts_with(framed), "the messages are those that were sent");
}

}  // namespace fuzz
