#include "cli/commands/doctor_cluster.h"

#include "base/error.h"
#include "cnr/upload/cnr_kind.h"
#include "cnr/upload/nrt.h"
#include "kube/client/blocking_client.h"
#include "kube/client/paths.h"
#include "kube/objects/rejection_event.h"
#include "sources/boot_id.h"

namespace cli {
namespace {

constexpr kube::Resource kWhoAmI{"authentication.k8s.io", "v1", "selfsubjectreviews"};

constexpr const char* kBindTheRole = "bind the user to the ClusterRole in packaging/rbac.yaml";

struct Right {
  const char* verb;
  kube::Resource resource;
  std::string subresource;
  const char* without = nullptr;  // What happens without it, if the agent can go on.
};

std::vector<Right> RightsFor(const agent::Settings& settings, const std::vector<cnr::ObjectKind>& kinds) {
  std::vector<Right> rights = {{"list", kube::kNodes},
                               {"watch", kube::kNodes},
                               {"list", kube::kPods},
                               {"watch", kube::kPods},
                               {"get", kube::kNodes, "configz", "the kubelet's configuration is unconfirmed"},
                               {"list", kube::kBudgets, "", "eviction advice cannot name disruption budgets"}};
  if (settings.publish) {
    rights.push_back({"patch", cnr::kResource, "status"});
    rights.push_back({"create", kube::kEvents, "", "a rejected pod gets no Event that says why"});
    rights.push_back({"patch", kube::kEvents, "", "the Event on an owner's rejected pods is not counted up"});
  }
  for (const cnr::ObjectKind& kind : kinds) {
    rights.insert(rights.end(), {{"list", kind.resource}, {"watch", kind.resource}});
    if (settings.publish) rights.insert(rights.end(), {{"create", kind.resource}, {"patch", kind.resource}});
  }
  return rights;
}

// As the agent's own request would be, since a node's credential has each right for that node alone.
Json AttributesOf(const Right& right, const std::string& node_name) {
  Json attributes = Json::Object()
                        .Add("verb", right.verb)
                        .Add("group", right.resource.group)
                        .Add("resource", right.resource.plural)
                        .Add("subresource", right.subresource);
  if (right.resource.plural == kube::kPods.plural || right.resource.plural == kube::kResourceSlices.plural) {
    attributes.Add("fieldSelector", Json::Object().Add("rawSelector", "spec.nodeName=" + node_name));
  } else if (right.resource.plural != kube::kBudgets.plural && right.resource.plural != kube::kEvents.plural &&
             std::string_view(right.verb) != "create") {
    attributes.Add("name", node_name);
  }
  return attributes;
}

void CheckRight(kube::BlockingClient& client, const Right& right, const std::string& node_name, Checks& checks) {
  const std::string name = fmt::format("{} {}{}{}", right.verb, right.resource.plural,
                                       right.subresource.empty() ? "" : "/", right.subresource);
  try {
    if (client.IsAllowed(AttributesOf(right, node_name))) {
      checks.Add(name, Result::kOk, {"allowed"});
    } else if (right.without != nullptr) {
      checks.Add(name, Result::kWarning, {fmt::format("forbidden, so {}", right.without), kBindTheRole});
    } else {
      checks.Add(name, Result::kFailed, {"forbidden", kBindTheRole});
    }
  } catch (const std::runtime_error& error) {
    checks.Add(name, Result::kFailed, ProblemOf(error));
  }
}

void CheckDra(kube::BlockingClient& client, const std::string& node_name, Checks& checks) {
  const kube::Resource& slices = kube::kResourceSlices;
  if (client.Send("GET", fmt::format("/apis/{}/{}", slices.group, slices.version)).status == 404) {
    checks.Add("DRA", Result::kSkipped,
               {.cause = fmt::format("the API server does not serve {}/{}, so no DRA device is published", slices.group,
                                     slices.version),
                .fix = "if you use DRA, that takes Kubernetes 1.34 or later"});
    return;
  }
  for (const char* verb : {"list", "watch"})
    CheckRight(client, {verb, slices, "", "no DRA device is published"}, node_name, checks);
}

std::string CheckCrd(kube::BlockingClient& client, const kube::Resource& resource) {
  const io::HttpReply reply = client.Send("GET", fmt::format("/apis/{}/{}", resource.group, resource.version));
  const Json served = client.Require(reply, "discover", resource);
  for (const JsonView one : served["resources"].Items()) {
    if (one["name"].String() == resource.plural)
      return fmt::format("{}/{} is served", resource.group, resource.version);
  }
  FailUnavailable(
      {.cause = fmt::format("{} is not served", resource.plural), .fix = std::string(resource.how_to_install)});
}

// RBAC's reviews do not see admission policies. A dry run does, and is refused by them before it finds the name taken.
std::string CheckWrite(kube::BlockingClient& client, const std::string& node_name) {
  const io::HttpReply reply =
      client.Send("POST", kube::CollectionPath(cnr::kResource) + "?dryRun=All", cnr::ToJson(cnr::Report(), node_name));
  if (reply.status != 409) client.Require(reply, "create", cnr::kResource);
  return "a dry run is let through";
}

std::string CheckNode(kube::BlockingClient& client, const std::string& node_name) {
  const Json node = client.Find(kube::kNodes, node_name);
  if (node.Empty())
    FailUnavailable(
        {.cause = fmt::format("the cluster has none named \"{}\"", node_name), .fix = "set --node-name or NODE_NAME"});
  const Problem doubt = kube::WhyAnotherMachine(kube::ReadNode(node.View()), sources::ReadBootId());
  if (!doubt.empty()) Fail(doubt);
  return "its kubelet is " + node["status"]["nodeInfo"]["kubeletVersion"].String("of no known version");
}

}  // namespace

void CheckCluster(const kube::Cluster& cluster, const agent::Settings& settings, const std::string& node_name,
                  Checks& checks) {
  kube::BlockingClient client(&cluster);
  const bool known = checks.Run("credentials", [&] {
    const Json review =
        client.Require(client.Send("POST", kube::CollectionPath(kWhoAmI), Json::Object()), "create", kWhoAmI);
    return fmt::format("{} at {}", review["status"]["userInfo"]["username"].String(), cluster.server);
  });
  if (!known) return;
  std::vector kinds = {cnr::kCnrKind};
  if (settings.publish_nrt) kinds.push_back(cnr::kNrtKind);
  for (const Right& right : RightsFor(settings, kinds)) CheckRight(client, right, node_name, checks);
  if (agent::ToObserverSettings(settings).dra) CheckDra(client, node_name, checks);
  checks.Run("Node", [&] { return CheckNode(client, node_name); });
  for (const cnr::ObjectKind& kind : kinds)
    checks.Run(fmt::format("CRD of {}", kind.name), [&] { return CheckCrd(client, kind.resource); });
  if (settings.publish && checks.AllPassed())
    checks.Run(
        "admission", [&] { return CheckWrite(client, node_name); },
        "use a pod's token or the node's credential, and this node's name");
}

}  // namespace cli
