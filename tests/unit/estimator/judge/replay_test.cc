// Replays what real kubelets decided, as `./dev differential kubelet --record` wrote it down.
#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "estimator/fit/fit.h"
#include "estimator/node/kubelet_model.h"
#include "snapshot/format/snapshot_json.h"
#include "tests/unit/support/values.h"

namespace estimator {
namespace {

// In the recording's form, which lacks the memory that init containers have given back.
Json Decision(const NodeModel& model, const kube::Pod& pod, const Verdict& verdict) {
  if (verdict.rejection) return Json::Object().Add("reason", verdict.rejection->reason);
  Json cpus = Json::Object();
  Json memory = Json::Object();
  for (size_t i = 0; i < pod.containers.size(); ++i) {
    const ContainerAllocation& grant = verdict.admission.containers.at(i);
    cpus.AddIfAny(pod.containers[i].name, grant.cpus.ToString());
    if (pod.containers[i].role != kube::Container::Role::kInit)
      memory.AddIfAny(pod.containers[i].name,
                      Json::ArrayOf(IdsOf(model.managers, grant.memory), topology::Number<topology::NumaId>));
  }
  return Json::Object().Add("reason", "").Add("cpus", std::move(cpus)).Add("memory", std::move(memory));
}

// Of several hugepage sizes or extended resources that are short, the kubelet names any one.
bool DiffersByChance(const Verdict& verdict, const std::string& reason) {
  std::set<std::string> reasons;
  for (const Obstacle& obstacle : verdict.obstacles) {
    const std::string resource = obstacle.message.substr(obstacle.message.rfind(' ') + 1);
    if (kube::IsHugepages(resource) || kube::IsExtended(resource)) reasons.insert("OutOf" + resource);
  }
  return verdict.rejection && reasons.contains(verdict.rejection->reason) && reasons.contains(reason);
}

class Replay {
 public:
  explicit Replay(JsonView snapshot) : model_(MakeModel(snapshot::ReadSnapshot(snapshot))), state_(model_->state) {}

  void Delete(const std::string& name) {
    Remove(*model_, residents_.at(name), state_);
    residents_.erase(name);
  }

  // False if the model can no longer follow the kubelet: it had to guess at devices, or it was wrong.
  bool Admit(JsonView manifest, JsonView kubelet) {
    const auto pod = OnNode(*model_, ReadWorkloads(manifest.Dump()).workloads.at(0)).pod;
    const Demand demand = DemandOf(*model_, *pod);
    Effort effort(kEffortForOnePod);
    Verdict verdict = Judge(*model_, state_, demand, effort);
    if (verdict.admission.relied_on_guess) return false;
    const Json decision = Decision(*model_, *pod, verdict);
    if (decision != Json(kubelet) && !DiffersByChance(verdict, kubelet["reason"].String())) {
      ADD_FAILURE() << pod->name << ": the model says " << decision.Dump() << ", the kubelet " << kubelet.Dump();
      return false;
    }
    if (verdict.rejection) return true;
    Commit(demand, verdict, state_);
    residents_[pod->name] = {pod->name, pod, demand.requests, std::move(verdict.admission.held)};
    return true;
  }

 private:
  std::shared_ptr<const NodeModel> model_;
  NodeState state_;
  std::map<std::string, Resident> residents_;
};

class RecordedRuns : public testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(OfRelease, RecordedRuns, testing::Values("1.34", "1.35-openshift", "1.36"));

TEST_P(RecordedRuns, TheModelDecidesAsTheKubeletDid) {
  std::ifstream file(fmt::format(TESTS_FOLDER "/unit/estimator/recorded_runs/{}.jsonl", GetParam()));
  ASSERT_TRUE(file.is_open());
  std::multiset<std::string> reasons;
  int number = 0;
  for (std::string line; std::getline(file, line);) {
    SCOPED_TRACE(fmt::format("line {}", ++number));
    const Json run = Json::Parse(line);
    Replay replay(run["snapshot"]);
    for (const JsonView step : run["steps"].Items()) {
      if (step["delete"].Exists()) {
        replay.Delete(step["delete"].String());
        continue;
      }
      if (!replay.Admit(step["pod"], step["kubelet"])) break;
      reasons.insert(step["kubelet"]["reason"].String());
    }
  }
  RecordProperty("compared", static_cast<int>(reasons.size()));
  EXPECT_GE(reasons.size(), 200U);
  EXPECT_GE(reasons.count(""), 100U);
  EXPECT_GE(reasons.count("TopologyAffinityError"), 5U);
  EXPECT_GE(reasons.count("UnexpectedAdmissionError"), 5U);
}

}  // namespace
}  // namespace estimator
