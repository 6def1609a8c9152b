#include "base/error.h"
#include "cli/commands/commands.h"
#include "cli/output.h"
#include "cli/settings_flags.h"
#include "cnr/upload/cnr_kind.h"
#include "cnr/upload/nrt.h"
#include "cnr/upload/patcher.h"
#include "io/file_lock.h"
#include "kube/client/blocking_client.h"
#include "kube/client/paths.h"

namespace cli {
namespace {

constexpr int kPruneAttempts = 5;

struct PruneFlags {
  NodeFlags node;
  bool all_nodes = false;
  bool dry_run = false;
};

Flags DeclarePrune(PruneFlags& values) {
  const Flags own = {
      {"--all", "", &values.all_nodes, "Do it for every node of the cluster, and not just for this one."},
      {"--dry-run", "", &values.dry_run, "Only say what would be done."},
  };
  return Together({FlagsOf(values.node), own});
}

void RequireNoPublisher(const agent::Settings& settings) {
  std::vector<Path> sockets = {settings.socket};
  if (settings.socket.empty()) sockets = {agent::kSystemSocket, agent::UserSocket()};
  for (const Path& socket : sockets) {
    const Path lock = socket.parent_path() / agent::kPublisherLock;
    if (!socket.empty() && MayExist(lock) && !io::FileLock(lock).TryTake())
      FailUnavailable({.cause = "an agent is running here, and would publish it all again", .fix = "stop it first"});
  }
}

// Page by page, since a cluster's objects together may be larger than one answer can be.
std::vector<std::string> NamesOfOurs(kube::BlockingClient& client, const cnr::ObjectKind& kind) {
  const kube::Resource& resource = kind.resource;
  std::vector<std::string> names;
  std::string next;
  do {
    const Json page = client.Require(
        client.Send("GET", kube::CollectionPath(resource) + "?limit=40&continue=" + kube::UrlEscape(next)), "list",
        resource);
    for (const JsonView item : page["items"].Items()) {
      if (kind.has_ours(item)) names.push_back(item["metadata"]["name"].String());
    }
    next = page["metadata"]["continue"].String();
  } while (!next.empty());
  return names;
}

bool MayDelete(kube::BlockingClient& client, const kube::Resource& resource, const std::string& name) {
  return client.IsAllowed(Json::Object()
                              .Add("verb", "delete")
                              .Add("group", resource.group)
                              .Add("resource", resource.plural)
                              .Add("name", name));
}

// What was done, for people. Nothing if another writer came in between.
std::optional<std::string> TryToPrune(kube::BlockingClient& client, const cnr::ObjectKind& kind,
                                      const std::string& name, bool dry_run) {
  Json live = client.Find(kind.resource, name);
  if (!kind.has_ours(live.View())) return "has nothing of the agent's";
  const Json target = kind.withdrawn_target(live.View());
  const bool shared = kind.has_others(live.View(), target.View());
  if (dry_run && shared) return "would lose the agent's part, and keep other writers'";
  if (dry_run)
    return MayDelete(client, kind.resource, name) ? "would be deleted"
                                                  : "would be emptied, since this user may not delete it";
  const std::string path = kube::ObjectPath(kind.resource, name);
  if (!shared) {
    const Json unchanged = Json::Object().Add(
        "preconditions", Json::Object().Add("resourceVersion", Json(live["metadata"]["resourceVersion"])));
    const io::HttpReply reply = client.Send("DELETE", path, unchanged);
    if (reply.status == 409 || reply.status == 404) return std::nullopt;
    if (reply.Ok()) return "is deleted";
    // The agent's own role may not delete.
    if (reply.status != 403) client.Require(reply, "delete", kind.resource);
  }
  // The status goes first, while the annotation still says which of its conditions are ours.
  for (const cnr::Part part : {cnr::Part::kStatus, cnr::Part::kObject}) {
    const Json patch = cnr::Patcher().Patch(part, live.View(), target.View());
    if (patch.Empty()) continue;
    const io::HttpReply reply = client.Send(
        "PATCH",
        fmt::format("{}{}?fieldManager={}", path, part == cnr::Part::kStatus ? "/status" : "", cnr::kFieldManager),
        patch);
    if (reply.status == 409) return std::nullopt;
    live = client.Require(reply, "patch", kind.resource);
  }
  return shared ? "has lost the agent's part, and keeps other writers'"
                : fmt::format("is emptied; to be rid of it, run `kubectl delete {} {}` as an administrator",
                              kind.resource.plural, name);
}

void Prune(kube::BlockingClient& client, const cnr::ObjectKind& kind, const std::string& name, bool dry_run) {
  for (int attempt = 0; attempt < kPruneAttempts; ++attempt) {
    if (const auto outcome = TryToPrune(client, kind, name, dry_run)) {
      Page page(OutputScreen());
      page.Line(fmt::format("{} {} {}", kind.name, name, *outcome));
      Print(page.text());
      return;
    }
  }
  FailUnavailable(
      {.cause = fmt::format("the {} {} keeps changing", kind.name, name), .fix = "stop the agent on that node first"});
}

int PruneAll(const PruneFlags& flags) {
  const agent::Settings settings = SettingsFrom(flags.node);
  const auto cluster = kube::FindCluster(settings.kubeconfig);
  if (!cluster) Fail({.cause = "there are no cluster credentials", .fix = "give --kubeconfig"});
  if (!flags.dry_run) RequireNoPublisher(settings);
  kube::BlockingClient client(&*cluster);
  bool found = false;
  for (const cnr::ObjectKind* kind : {&cnr::kCnrKind, &cnr::kNrtKind}) {
    const io::HttpReply probe = client.Send("GET", kube::CollectionPath(kind->resource) + "?limit=1");
    // Most clusters have no NodeResourceTopology, and most agents no right to one.
    if (probe.status == 404 || (probe.status == 403 && kind != &cnr::kCnrKind && !settings.publish_nrt)) continue;
    client.Require(probe, "list", kind->resource);
    for (const std::string& name :
         flags.all_nodes ? NamesOfOurs(client, *kind) : std::vector{agent::ToObserverSettings(settings).node_name}) {
      Prune(client, *kind, name, flags.dry_run);
      found = true;
    }
  }
  if (!found) Print("the cluster has nothing of the agent's\n");
  return kExitDone;
}

}  // namespace

Command PruneCommand() {
  return MakeCommand({.name = "prune",
                      .summary = "Remove what the agent has published from the API server",
                      .details = "What other writers have put in the same object stays. Stop the agent first.",
                      .examples = {{"See what would be removed for the whole cluster",
                                    "prune --all --dry-run --kubeconfig admin.kubeconfig"}}},
                     DeclarePrune, PruneAll);
}

}  // namespace cli
