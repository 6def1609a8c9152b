#include "fleet/saved_fleet.h"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <memory>
#include <utility>

#include "base/format/yaml.h"
#include "base/parallel.h"
#include "base/text.h"
#include "snapshot/format/node_writer.h"
#include "snapshot/format/pod_writer.h"
#include "snapshot/format/snapshot_json.h"

namespace fleet {
namespace {

// 5,000 nodes of 110 pods take a quarter of it.
constexpr size_t kMostListBytes = size_t{1} << 30U;
constexpr std::string_view kSnapshotWord = "NodeSnapshot";
constexpr const char* kUnknownNodes = "unknownNodes";
constexpr const char* kOtherNodes = "otherNodes";

struct FileContent {
  std::vector<Fleet::Loader> loaders;
  std::optional<estimator::NamespaceLabels> namespaces;
  WallTime taken;  // When the namespaces were as they are here.
};

NodeRecord BadFile(const std::string& name, const Problem& problem) {
  return {.name = name, .origin = name, .role = Role::kBadFile, .unknown = problem};
}

NodeRecord RecordOfSnapshot(JsonView json, const std::string& origin) {
  if (json["kind"].String() == "NodeTemplate")
    Fail({.cause = "it is a template, and not the snapshot of a real node", .fix = "give it with --template"});
  NodeRecord record{.origin = origin, .snapshot = snapshot::ReadSnapshot(json)};
  record.name = record.snapshot->node ? record.snapshot->node->name : record.snapshot->node_name;
  for (const auto& [source, health] : record.snapshot->sources) {
    if (!health.error.empty())
      record.unknown = health.error.Within(fmt::format("its agent was failing: source {}", NameOf(source)));
  }
  return record;
}

// The file has one snapshot, most likely as the agent wrote it.
NodeRecord RecordOfFile(const Path& path) {
  const std::string text = ReadFile(path);
  std::optional<ThrowawayJson> json;
  try {
    json.emplace(text);
  } catch (const std::runtime_error&) {
    return RecordOfSnapshot(ParseDocument(text).View(), path);
  }
  return RecordOfSnapshot(json->View(), path);
}

NodeRecord RecordOfUnknownNode(JsonView json, const std::string& origin, Role role) {
  NodeRecord record{.name = json["nodeName"].Required().String(), .origin = origin, .role = role};
  record.unknown.cause = json["reason"].String();
  if (record.unknown.empty()) json["reason"].Reject("is missing");
  if (!json["node"].Exists()) return record;
  snapshot::Snapshot& snapshot = record.snapshot.emplace();
  snapshot.node_name = record.name;
  snapshot.taken = json["taken"].Required().ParseWith(ParseTime);
  snapshot.node = kube::ReadNode(json["node"]);
  for (const JsonView pod : json["pods"].Items())
    snapshot.pods.push_back(std::make_shared<const kube::Pod>(snapshot::ReadSavedPod(pod)));
  return record;
}

Json UnknownNodeJson(const NodeRecord& record) {
  Json json = Json::Object().Add("nodeName", record.name).Add("reason", record.unknown.Text());
  if (!record.snapshot || !record.snapshot->node) return json;
  return json.Add("taken", FormatTime(record.snapshot->taken))
      .Add("node", snapshot::ToJson(*record.snapshot->node))
      .Add("pods", Json::ArrayOf(record.snapshot->pods, [](const auto& pod) { return snapshot::ToJson(*pod); }));
}

// `name` stands for the node if `read` fails.
Fleet::Loader Guarded(std::string name, std::function<NodeRecord()> read) {
  return [name = std::move(name), read = std::move(read)] {
    try {
      return read();
    } catch (const std::runtime_error& error) {
      return BadFile(name, ProblemOf(error));
    }
  };
}

std::string PartName(const Path& path, std::string_view part, size_t position) {
  return fmt::format("{}, {} {}", path.string(), part, position + 1);
}

// All of a List but its items.
void AddRestOfList(JsonView list, const Path& path, FileContent& content) {
  for (const auto& [member, role] : {std::pair(kUnknownNodes, Role::kNode), {kOtherNodes, Role::kBystander}}) {
    const std::vector<JsonView> nodes = list[member].Items();
    for (size_t i = 0; i < nodes.size(); ++i) {
      content.loaders.push_back(Guarded(PartName(path, member, i), [json = Json(nodes[i]), path, role = role] {
        return RecordOfUnknownNode(json.View(), path, role);
      }));
    }
  }
  if (!list["namespaces"].Exists()) return;
  if (list["taken"].Exists()) content.taken = list["taken"].ParseWith(ParseTime);
  content.namespaces.emplace();
  for (const auto& [name, labels] : list["namespaces"].Members())
    (*content.namespaces)[std::string(name)] = labels.StringsByKey();
}

// Nothing unless it is one JSON List. Its items stay text, which is a tenth of their size as trees.
std::optional<FileContent> ContentOfJsonList(const std::shared_ptr<const std::string>& text, const Path& path) {
  SplitList list;
  try {
    list = SplitItems(*text);
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
  if (!list.rest.View().IsObject() || !list.rest["items"].Exists()) return std::nullopt;
  FileContent content;
  for (size_t i = 0; i < list.items.size(); ++i) {
    content.loaders.push_back(Guarded(PartName(path, "item", i), [text, item = list.items[i], path] {
      return RecordOfSnapshot(ThrowawayJson(item).View(), path);
    }));
  }
  AddRestOfList(list.rest.View(), path, content);
  return content;
}

FileContent ContentOfDocuments(const std::string& text, const Path& path) {
  const auto documents = std::make_shared<const std::vector<Json>>(ParseDocuments(text));
  FileContent content;
  std::vector<JsonView> snapshots;
  for (const Json& document : *documents) {
    if (document.View().IsObject() && document["items"].Exists()) {
      std::ranges::copy(document["items"].Items(), std::back_inserter(snapshots));
      AddRestOfList(document.View(), path, content);
    } else if (document.View().Exists()) {
      snapshots.push_back(document.View());
    }
  }
  for (size_t i = 0; i < snapshots.size(); ++i) {
    content.loaders.push_back(Guarded(snapshots.size() == 1 ? path.string() : PartName(path, "item", i),
                                      [documents, json = snapshots[i], path] { return RecordOfSnapshot(json, path); }));
  }
  return content;
}

// std::string_view::find stops at each byte that equals the word's first, and takes several times as long.
size_t Find(std::string_view text, std::string_view word) {
  const void* found = memmem(text.data(), text.size(), word.data(), word.size());
  return found == nullptr ? std::string_view::npos : static_cast<size_t>(static_cast<const char*>(found) - text.data());
}

bool Has(std::string_view text, std::string_view word) { return Find(text, word) != std::string_view::npos; }

// If so, the file need not be kept, nor parsed before its turn. No other file is read wrongly for failing this test.
bool HasJustOneSnapshot(std::string_view text) {
  const size_t first = Find(text, kSnapshotWord);
  return first != std::string_view::npos && !Has(text.substr(first + 1), kSnapshotWord) &&
         !Has(text.substr(0, first), "items") && !Has(text, "\n---");
}

FileContent ContentOfFile(const Path& path) {
  try {
    const auto text = std::make_shared<const std::string>(ReadFile(path, kMostListBytes));
    if (std::error_code ignored; is_regular_file(path, ignored) && HasJustOneSnapshot(*text))
      return {.loaders = {Guarded(path, [path] { return RecordOfFile(path); })}};
    std::optional<FileContent> content = ContentOfJsonList(text, path);
    if (!content) content = ContentOfDocuments(*text, path);
    if (content->loaders.empty()) Fail({.cause = "it has no snapshot", .fix = "make one with `cnr-agent snapshot`"});
    return std::move(*content);
  } catch (const std::runtime_error& error) {
    return {.loaders = {[bad = BadFile(path, ProblemOf(error))] { return bad; }}};
  }
}

}  // namespace

Fleet ReadSavedFleet(const std::vector<Path>& paths) {
  std::vector<Path> files;
  for (const Path& path : paths) {
    if (!MayExist(path)) Fail("there is no file or folder {}", path.string());
    std::ranges::copy(ManifestFilesAt(path), std::back_inserter(files));
  }
  std::vector<FileContent> contents(files.size());
  ForEachInParallel(files.size(), [&](size_t i) { contents[i] = ContentOfFile(files[i]); });
  FileContent all;
  for (FileContent& content : contents) {
    std::ranges::move(content.loaders, std::back_inserter(all.loaders));
    if (!content.namespaces || (all.namespaces && content.taken <= all.taken)) continue;
    all.namespaces = std::move(content.namespaces);
    all.taken = content.taken;
  }
  return Fleet(std::move(all.loaders), std::move(all.namespaces));
}

void WriteSavedFleet(const Fleet& fleet, const Selection& selection,
                     const std::function<void(const std::string&)>& write) {
  std::vector<char> included(fleet.size());
  const Fleet::Roll roll = fleet.ForEach(
      [&](size_t position, const Member& member) { included[position] = selection.Includes(member) ? 1 : 0; });
  if (std::ranges::count(included, 1) == 0) selection.FailAsEmpty(roll.bad_file);

  write(R"({"apiVersion":"v1","kind":"List","items":[)");
  std::string unknown;
  std::string others;
  WallTime taken;
  const char* separator = "\n";
  for (const size_t position : roll.positions) {
    NodeRecord record = fleet.Record(position);
    if (record.snapshot) taken = std::max(taken, record.snapshot->taken);
    if (included[position] == 0) record.unknown = {.cause = "it was left out of the snapshot"};
    if (record.unknown.empty()) {
      write(std::exchange(separator, ",\n") + snapshot::ToJson(*record.snapshot).View().DumpOnOneLine());
    } else {
      std::string& lines = included[position] == 0 ? others : unknown;
      lines += (lines.empty() ? "\n" : ",\n") + UnknownNodeJson(record).View().DumpOnOneLine();
    }
  }
  write(fmt::format("\n],\"{}\":[{}\n],\"{}\":[{}\n],\"taken\":\"{}\"", kUnknownNodes, unknown, kOtherNodes, others,
                    FormatTime(taken)));
  if (const estimator::NamespaceLabels* namespaces = fleet.namespaces())
    write(",\"namespaces\":" +
          Json::ObjectOf(*namespaces, [](const StringMap& labels) { return Json::ObjectOf(labels); })
              .View()
              .DumpOnOneLine());
  write("}\n");
}

}  // namespace fleet
