#pragma once

#include <fmt/core.h>

#include <chrono>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/format/json.h"
#include "io/http/grpc.h"
#include "kube/kubelet/wire/pod_resources.pb.h"
#include "kube/kubelet/wire/pod_resources_wire.h"
#include "sources/kubelet/kubelet_files.h"
#include "tests/unit/support/fakes.h"
#include "tests/unit/support/temp_folder.h"

// A kubelet's folder, and its answers to the gRPC calls that arrive on a FakeTransport. Its static CPU manager has the
// CPUs 0 to 7, of which 0 is reserved. Nothing is on disk before Start.
class FakeKubelet {
 public:
  FakeKubelet(FakeLoop& loop, FakeTransport& transport) : loop_(loop), transport_(transport) {
    settings.root_dir = folder.path() / "kubelet";
    settings.device_plugin_dir = settings.root_dir / "device-plugins";
  }

  // Makes a new socket, as a kubelet does that started `age` ago.
  void Start(Duration age = std::chrono::hours(1)) {
    if (starts_ == 0) {
      WriteCpus();
      Write(sources::kMemoryFileName, R"({"policyName": "None"})");
      WriteDevices("{}");
    }
    ++starts_;
    const auto started = std::filesystem::file_time_type::clock::now() - age - Duration(starts_);
    last_write_time(Write("pod-resources/kubelet.sock", ""), started);
  }

  // Gives a CPU to the pod of that name, whose UID is "uid-NAME".
  void Admit(const std::string& name, int cpu) {
    listed[name] = cpu;
    filed[name] = cpu;
    WriteCpus();
  }

  // `ownerless` has left the shared pool, and is in no entry yet.
  void WriteCpus(std::optional<int> ownerless = std::nullopt) const {
    topology::CpuSet pool = topology::CpuSet::Parse("0-7");
    if (ownerless) pool -= topology::CpuSet::Parse(std::to_string(*ownerless));
    Json entries = Json::Object();
    for (const auto& [name, cpu] : filed) {
      pool -= topology::CpuSet::Parse(std::to_string(cpu));
      entries.Add("uid-" + name, Json::Object().Add("app", std::to_string(cpu)));
    }
    const Json file =
        Json::Object().Add("policyName", "static").Add("defaultCpuSet", pool.ToString()).Add("entries", entries);
    Write(sources::kCpuFileName, file.Dump());
  }

  void WriteDevices(const std::string& data) const {
    Write(Path("device-plugins") / sources::kDeviceFileName, fmt::format(R"({{"Data": {}}})", data));
  }

  Path Write(const Path& name, std::string_view text) const { return folder.Write("kubelet" / name, text); }

  // Lets time pass, delivering file events and answering each call at once.
  void Run(Duration span = {}) {
    constexpr Duration kStep(10);
    loop_.Wake();
    Serve();
    for (; span > Duration::zero(); span -= kStep) {
      loop_.Advance(kStep);
      Serve();
    }
  }

  TempFolder folder;
  sources::KubeletSettings settings;
  std::map<std::string, int> listed;   // Each pod's CPU, in List.
  std::map<std::string, int> filed;    // And in the state file, once that is written.
  std::map<std::string, int> devices;  // How many of each resource are healthy.
  bool managers_started = true;
  std::optional<io::HttpReply> refusal;  // If set, the answer to every call.
  std::vector<std::string> calls;        // "List" or "Allocatable".

 private:
  void Serve() {
    loop_.Advance();
    while (next_ < transport_.sent.size()) {
      Exchange& call = transport_.sent[next_];
      ++next_;
      if (call.open && !call.request.unix_socket.empty()) Answer(call);
      loop_.Advance();
    }
  }

  void Answer(Exchange& call) {
    const bool list = call.request.url.ends_with(kube::kListMethod);
    calls.emplace_back(list ? "List" : "Allocatable");
    io::HttpReply reply{.status = 200};
    reply.headers["grpc-status"] = "0";
    reply.body = io::GrpcRequest("", "", list ? ListMessage() : AllocatableMessage()).body;
    call.Reply(refusal.value_or(reply));
  }

  std::string ListMessage() const {
    kube::wire::ListReply reply;
    for (const auto& [name, cpu] : listed) {
      kube::wire::Pod& pod = *reply.add_pods();
      pod.set_name_space("ns");
      pod.set_name(name);
      kube::wire::Container& container = *pod.add_containers();
      container.set_name("app");
      container.add_cpus(cpu);
    }
    return reply.SerializeAsString();
  }

  std::string AllocatableMessage() const {
    if (!managers_started) return "";
    kube::wire::AllocatableReply reply;
    for (int cpu = 1; cpu <= 7; ++cpu) reply.add_cpus(cpu);
    for (const auto& [resource, count] : devices) {
      kube::wire::Devices& entry = *reply.add_devices();
      entry.set_resource(resource);
      for (int id = 0; id < count; ++id) entry.add_ids(std::to_string(id));
    }
    return reply.SerializeAsString();
  }

  FakeLoop& loop_;
  FakeTransport& transport_;
  size_t next_ = 0;
  int starts_ = 0;
};
