#include "cnr/admission/state_records.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "base/text.h"
#include "cnr/admission/device_records.h"
#include "cnr/admission/records.h"
#include "cnr/report.h"

namespace cnr {
namespace {

using topology::CpuSet;
using topology::NumaSet;

constexpr size_t kShortestKey = 4;

// Finds a consumer, "namespace/name/uid", by the start of its UID.
class ConsumerIndex {
 public:
  explicit ConsumerIndex(const std::vector<std::string>& consumers) {
    for (const std::string_view consumer : consumers)
      by_uid_.emplace(consumer.substr(consumer.rfind('/') + 1), consumer);
  }

  // The shortest start that no other UID has. Without one, it is the whole name.
  std::string KeyOf(const kube::Holder& holder) const {
    std::string whole = ConsumerName(holder.pod.name_space, holder.pod.name, holder.uid);
    for (size_t size = kShortestKey; size <= holder.uid.size(); ++size) {
      if (Find(std::string_view(holder.uid).substr(0, size)) == whole) return holder.uid.substr(0, size);
    }
    return whole;
  }

  // Empty unless there is just one.
  std::string_view Find(std::string_view start) const {
    std::string_view found;
    for (auto next = by_uid_.lower_bound(start); next != by_uid_.end() && next->first.starts_with(start); ++next) {
      if (!found.empty() && found != next->second) return {};
      found = next->second;
    }
    return found;
  }

 private:
  std::multimap<std::string_view, std::string_view> by_uid_;
};

// Hugepages go by their page size alone, since every NUMA node has a pool of each size.
std::string_view MemoryTypeWord(std::string_view resource) {
  return resource.substr(kube::IsHugepages(resource) ? resource.find('-') + 1 : 0);
}

std::string MemoryTypeOf(const std::string& word) { return word == kube::kMemory ? word : "hugepages-" + word; }

void WriteMemory(const kube::MemoryBooks& books, RecordWriter& writer) {
  for (const auto& [id, node] : books) {
    std::vector<std::string> pools;
    pools.reserve(node.pools.size());
    for (const auto& [resource, pool] : node.pools)
      pools.push_back(
          fmt::format("{}={}/{}", MemoryTypeWord(resource), SizeWord(pool.used), SizeWord(pool.allocatable)));
    writer.Record("memory").Word(fmt::to_string(id)).Word(fmt::to_string(node.assignments));
    writer.Word(node.group.ToString()).Word(fmt::to_string(fmt::join(pools, ",")));
  }
}

void ReadMemory(const Record& record, kube::MemoryBooks& books) {
  kube::MemoryNode& node = books[static_cast<topology::NumaId>(ParseNumber(record.Word(0), 0, UINT16_MAX))];
  node.assignments = ParseNumber(record.Word(1), INT32_MIN, INT32_MAX);
  node.group = NumaSet::Parse(record.Word(2));
  for (const std::string_view pool : Split(record.Word(3), ',')) {
    const auto [resource, amounts] = SplitPair(pool);
    const auto [used, allocatable] = SplitPair(amounts, '/');
    node.pools[MemoryTypeOf(resource)] = {.allocatable = ParseSize(allocatable), .used = ParseSize(used)};
  }
}

// "m256Mi@0" of ordinary memory, and "m1Gi=2Gi@0-1" of hugepages.
std::string BlockWord(const kube::MemoryBlock& block) {
  return fmt::format("m{}{}@{}",
                     block.resource == kube::kMemory ? "" : fmt::format("{}=", MemoryTypeWord(block.resource)),
                     SizeWord(block.size), block.nodes.ToString());
}

kube::MemoryBlock ReadBlock(std::string_view word) {
  const auto [amount, nodes] = SplitPair(word.substr(1), '@');
  const bool named = amount.find('=') != std::string::npos;
  const auto [resource, size] = named ? SplitPair(amount) : std::pair<std::string, std::string>(kube::kMemory, amount);
  return {.resource = MemoryTypeOf(resource), .size = ParseSize(size), .nodes = NumaSet::Parse(nodes)};
}

kube::Holder ReadPodRecord(const Record& record, const ConsumerIndex& consumers, DeviceReader& devices) {
  const std::string_view key = record.Word(0);
  const std::vector<std::string_view> parts =
      Split(key.find('/') == std::string_view::npos ? consumers.Find(key) : key, '/');
  if (parts.size() != 3) Fail("the pod \"{}\" is not one of the zones' consumers", Excerpt(key));
  const auto known = [](std::string_view part) { return std::string(part == kUnknownPart ? "" : part); };
  kube::Holder holder{.uid = known(parts[2])};
  // A namespace or a pod may really be named so, but hardly both.
  if (parts[0] != kUnknownPart || parts[1] != kUnknownPart) holder.pod = {std::string(parts[0]), std::string(parts[1])};
  kube::Holding& total = holder.containers[""];
  for (const std::string_view word : record.WordsFrom(1)) {
    if (word.starts_with('c')) total.cpus = CpuSet::Parse(word.substr(1));
    if (word.starts_with('m')) total.memory.push_back(ReadBlock(word));
    if (word.starts_with('d')) devices.ReadHeld(word, total.devices);
  }
  return holder;
}

// So that equal states give equal bytes.
std::vector<const kube::Holder*> InOrderOfName(const std::vector<kube::Holder>& holders) {
  std::vector<const kube::Holder*> ordered;
  ordered.reserve(holders.size());
  for (const kube::Holder& holder : holders) ordered.push_back(&holder);
  std::ranges::sort(ordered, {}, [](const kube::Holder* one) { return std::tie(one->pod, one->uid); });
  return ordered;
}

void WriteList(std::string_view kind, const std::vector<std::string>& words, RecordWriter& writer) {
  writer.Record(kind);
  for (const std::string& word : words) writer.Word(word);
}

std::vector<std::string> ReadList(const Record& record) {
  const std::vector<std::string_view> words = record.WordsFrom(0);
  return {words.begin(), words.end()};
}

}  // namespace

std::string StateText(const snapshot::Snapshot& snapshot, const std::vector<std::string>& consumers) {
  const kube::KubeletState& state = *snapshot.kubelet;
  const ConsumerIndex index(consumers);
  DeviceWriter devices(*snapshot.machine, state);
  RecordWriter pods;
  for (const kube::Holder* holder : InOrderOfName(state.holders)) {
    const kube::Holding total = kube::TotalOf(*holder);
    pods.Record("pod").Word(index.KeyOf(*holder));
    if (!total.cpus.empty()) pods.Word("c" + total.cpus.ToString());
    for (const kube::MemoryBlock& block : total.memory) pods.Word(BlockWord(block));
    devices.WriteHeld(total.devices, pods);
  }
  RecordWriter writer;
  if (!snapshot.kubelet_config->confirmed) writer.Record("unconfirmed");
  if (!state.unknown_keys.empty()) WriteList("unknown-keys", state.unknown_keys, writer);
  if (snapshot.dra_drivers) WriteList("dra", *snapshot.dra_drivers, writer);
  if (state.static_cpus)
    writer.Record("cpus").Word(state.allocatable_cpus.ToString()).Word(state.ownerless_cpus.ToString());
  WriteMemory(state.memory, writer);
  devices.WriteGroups(writer);
  return writer.text() + pods.text();
}

ParsedState ParseState(std::string_view text, const std::vector<std::string>& consumers) {
  const ConsumerIndex index(consumers);
  DeviceReader devices;
  ParsedState parsed;
  kube::KubeletState& state = parsed.kubelet;
  for (const Record& record : SplitRecords(text)) {
    if (record.kind() == "pod") {
      state.holders.push_back(ReadPodRecord(record, index, devices));
    } else if (record.kind() == "cpus") {
      state.static_cpus = true;
      state.allocatable_cpus = CpuSet::Parse(record.Word(0));
      state.ownerless_cpus = CpuSet::Parse(record.Word(1));
    } else if (record.kind() == "memory") {
      state.static_memory = true;
      ReadMemory(record, state.memory);
    } else if (record.kind() == "devices") {
      devices.ReadGroup(record, state, parsed.on_bus);
    } else if (record.kind() == "dra") {
      parsed.dra_drivers = ReadList(record);
    } else if (record.kind() == "unknown-keys") {
      state.unknown_keys = ReadList(record);
    } else if (record.kind() == "unconfirmed") {
      parsed.config_confirmed = false;
    }
  }
  return parsed;
}

}  // namespace cnr
