// The extender's filter on a cluster that no test machine's API server could hold.
// Usage: extender-bench < LINES. Each line is {"node": ...}, {"cnr": ...}, {"pod": ...} or {"filter": REQUEST}, with
// the objects first. Prints a line for each request: the milliseconds from its text to the answer's, the nodes passed,
// and the bytes.
#include <chrono>
#include <iostream>
#include <string>

#include "extender/state/verbs.h"

int main() try {
  using Kind = extender::ClusterState::Kind;
  std::ios::sync_with_stdio(false);
  const Instant now;
  extender::ClusterState state({}, [](const extender::TrackedNode&) {});
  extender::WaitingPods waiting;
  extender::ShapePool shapes;
  extender::Verbs verbs(state, waiting, shapes, [](const std::string& complaint) { std::cerr << complaint << '\n'; });
  for (std::string line; std::getline(std::cin, line);) {
    if (!line.starts_with(R"({"filter")")) {
      const Json json = Json::Parse(line);
      for (const auto& [name, kind] : {std::pair("node", Kind::kNode), {"cnr", Kind::kCnr}, {"pod", Kind::kPod}}) {
        if (json[name].Exists()) state.Apply(kind, json[name], /*deleted=*/false, now);
      }
      continue;
    }
    state.ForEachNode(
        [now](extender::TrackedNode& node) { node.View(now); });  // As the extender does between requests.
    const auto start = std::chrono::steady_clock::now();
    const Json answer = verbs.Filter(extender::ReadNodesRequest(Json::Parse(line)["filter"]), now);
    const size_t bytes = answer.Dump().size();
    const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
    std::cout << taken.count() << ' ' << answer["NodeNames"].Items().size() << ' ' << bytes << '\n';
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
