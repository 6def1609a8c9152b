// What kube-scheduler sends to the extender, put to a cluster of one node.
#include "base/format/merge_patch.h"
#include "base/format/yaml.h"
#include "cnr/report_json.h"
#include "estimator/templates/template_json.h"
#include "extender/state/verbs.h"
#include "reporters/composer.h"
#include "snapshot/format/node_writer.h"
#include "tests/fuzz/targets.h"

namespace fuzz {
namespace {

void AddNode(extender::ClusterState& state) {
  using Kind = extender::ClusterState::Kind;
  static const snapshot::Snapshot node = Imagine(SomeNode());
  static const Json object =
      ApplyMergePatch(snapshot::ToJson(*node.node).View(),
                      ParseDocument("status: {conditions: [{type: Ready, status: 'True'}]}").View());
  static const Json published = [] {
    const auto built_in = reporters::BuiltIn();
    cnr::Report report = reporters::Composer({built_in.begin(), built_in.end()}).Compose(node);
    report.conditions["AgentReady"] = {.status = "True"};
    return cnr::ToJson(report, node.node_name);
  }();
  static const Json resident = ParseDocument(R"(
    {metadata: {namespace: default, name: old, uid: old},
     spec: {nodeName: node, containers: [{name: app, resources: {limits: {cpu: 2, memory: 1Gi}, requests: {cpu: 2, memory: 1Gi}}}]}})");
  state.Apply(Kind::kNode, object.View(), false, {});
  state.Apply(Kind::kCnr, published.View(), false, {});
  state.Apply(Kind::kPod, resident.View(), false, {});
}

}  // namespace

// The members of the body say which verb it is for.
void ExtenderRequests(std::string_view text) {
  const Json body = Json::Parse(text);
  extender::ClusterState state({}, [](const extender::TrackedNode&) {});
  MustSucceed([&] { AddNode(state); });
  extender::WaitingPods waiting;
  extender::ShapePool shapes;
  extender::Verbs verbs(state, waiting, shapes, [](const std::string&) {});
  if (body["PodUID"].Exists()) {
    extender::ReadBindRequest(body.View());
  } else if (body["NodeNameToMetaVictims"].Exists()) {
    ThroughText(verbs.Preempt(extender::ReadPreemptRequest(body.View()), /*watches_are_current=*/true, {}));
  } else {
    const extender::NodesRequest request = extender::ReadNodesRequest(body.View());
    const Json filtered = ThroughText(MustSucceed([&] { return verbs.Filter(request, {}); }));
    Expect(filtered["NodeNames"].Items().size() <= request.nodes.size(), "no node is added");
    ThroughText(MustSucceed([&] { return verbs.Prioritize(request, {}); }));
  }
}

}  // namespace fuzz
