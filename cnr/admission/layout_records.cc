#include "cnr/admission/layout_records.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "base/format/json.h"
#include "base/text.h"
#include "cnr/admission/records.h"
#include "snapshot/format/machine_json.h"

namespace cnr {
namespace {

using topology::CpuId;
using topology::CpuSet;

// It rises only if a record changes its meaning. A new record, or a new word at the end of one, is no new version.
constexpr std::string_view kLayoutVersion = "1";
// Of a machine that Linux can run, each CPU has at most four: its socket's, its NUMA node's, its cache's and its
// core's.
constexpr size_t kMostLayoutRecords = size_t{4} * 8192;

// The cores whose threads lie alike share a record, so that most machines need just one.
void WriteCores(const std::vector<CpuSet>& cores, RecordWriter& writer) {
  std::map<std::vector<unsigned>, CpuSet> by_offsets;
  for (const CpuSet& core : cores) {
    std::vector<unsigned> offsets;
    for (const CpuId cpu : core) {
      if (cpu != core.front()) offsets.push_back(Number(cpu) - Number(core.front()));
    }
    by_offsets[offsets] |= core;
  }
  for (const auto& [offsets, cpus] : by_offsets)
    writer.Record("cores").Word(cpus.ToString()).Word(fmt::to_string(fmt::join(offsets, ",")));
}

// The lowest CPU that is left is always the first thread of a core.
void ReadCores(const Record& record, std::vector<Json>& cores) {
  CpuSet left = CpuSet::Parse(record.Word(0));
  const std::vector<std::string_view> offsets = Split(record.Word(1), ',');
  while (!left.empty()) {
    if (cores.size() > kMostLayoutRecords) Fail("it has more cores than a machine can");
    CpuSet core{left.front()};
    for (const std::string_view offset : offsets)
      core.InsertNumber(Number(left.front()) + ParseNumber(offset, 1, CpuSet::kLimit));
    if (!left.Includes(core) || core.size() <= offsets.size()) Fail("the threads of a core are not among its CPUs");
    left -= core;
    cores.emplace_back(core.ToString());
  }
}

Json IdAndCpus(const Record& record) {
  return Json::Object().Add("id", ParseNumber(record.Word(0), 0, INT32_MAX)).Add("cpus", record.Word(1));
}

Json NumaNodeJson(const Record& record) {
  Json hugepages = Json::Object();
  for (const std::string_view pool : Split(record.Word(3), ',')) {
    const auto [size, pages] = SplitPair(pool);
    hugepages.Add(size, ParseNumber(pages, 0, INT32_MAX));
  }
  const auto distance = [](std::string_view word) { return ParseNumber(word, 0, INT32_MAX); };
  return IdAndCpus(record)
      .Add("memory", record.Word(2))
      .Add("hugepages", std::move(hugepages))
      .Add("distances", Json::ArrayOf(Split(record.Word(4), ','), distance));
}

}  // namespace

std::string LayoutText(const topology::Machine& machine) {
  RecordWriter writer;
  writer.Record("version").Word(kLayoutVersion);
  for (const topology::Socket& socket : machine.sockets)
    writer.Record("socket").Word(fmt::to_string(socket.id)).Word(socket.cpus.ToString());
  for (const topology::NumaNode& node : machine.numa_nodes) {
    std::vector<std::string> hugepages;
    hugepages.reserve(node.hugepages.size());
    for (const auto& [size, pages] : node.hugepages) hugepages.push_back(fmt::format("{}={}", SizeWord(size), pages));
    std::vector<unsigned> distances;
    distances.reserve(node.distances.size());
    for (const auto& [other, distance] : node.distances) distances.push_back(distance);
    writer.Record("numa").Word(fmt::to_string(node.id)).Word(node.cpus.ToString()).Word(SizeWord(node.memory));
    writer.Word(fmt::to_string(fmt::join(hugepages, ","))).Word(fmt::to_string(fmt::join(distances, ",")));
  }
  std::vector<topology::L3Cache> caches = machine.l3_groups;
  std::ranges::sort(caches, {}, &topology::L3Cache::id);
  for (const topology::L3Cache& cache : caches)
    writer.Record("cache").Word(fmt::to_string(cache.id)).Word(cache.cpus.ToString());
  WriteCores(machine.cores, writer);
  return writer.text();
}

// By way of a snapshot's machine, whose reader checks that the parts fit together.
topology::Machine ParseLayout(std::string_view text) {
  const std::vector<Record> records = SplitRecords(text);
  if (records.empty() || records.front().kind() != "version") Fail("it states no version");
  if (records.front().Word(0) != kLayoutVersion) {
    FailUnavailable({.cause = fmt::format("it is of version {}, and this release reads version {}",
                                          Excerpt(records.front().Word(0)), kLayoutVersion),
                     .fix = "upgrade this program to the agent's release"});
  }
  if (records.size() > kMostLayoutRecords) Fail("it has more than the limit of {} records", kMostLayoutRecords);
  std::vector<Json> sockets;
  std::vector<Json> numa_nodes;
  std::vector<Json> caches;
  std::vector<Json> cores;
  for (const Record& record : records) {
    if (record.kind() == "socket") sockets.push_back(IdAndCpus(record));
    if (record.kind() == "numa") numa_nodes.push_back(NumaNodeJson(record));
    if (record.kind() == "cache") caches.push_back(IdAndCpus(record));
    if (record.kind() == "cores") ReadCores(record, cores);
  }
  const Json machine = Json::Object()
                           .Add("sockets", Json::Array(std::move(sockets)))
                           .Add("numaNodes", Json::Array(std::move(numa_nodes)))
                           .Add("l3Groups", Json::Array(std::move(caches)))
                           .Add("cores", Json::Array(std::move(cores)));
  return snapshot::ReadMachine(machine.View());
}

}  // namespace cnr
