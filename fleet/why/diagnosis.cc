#include "fleet/why/diagnosis.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "kube/objects/pod_json.h"

namespace fleet {
namespace {

// A rollout has two. Each takes a pass over the cluster.
constexpr size_t kMostOutlooks = 3;

struct SubjectPod {
  JsonView json;
  kube::Pod pod;
  std::string node;
};

std::vector<SubjectPod> OldestFirst(const std::vector<Json>& objects) {
  std::vector<SubjectPod> pods;
  pods.reserve(objects.size());
  for (const Json& object : objects)
    pods.push_back({object.View(), kube::ReadPod(object.View()), object["spec"]["nodeName"].String()});
  std::ranges::stable_sort(pods, {}, [](const SubjectPod& one) { return one.pod.arrival; });
  return pods;
}

bool IsWaiting(const SubjectPod& one) { return one.node.empty() && !one.pod.finished && !one.pod.terminating; }

// What befell it says nothing of the workload as it is now.
bool IsOfEarlierRevision(const Subject& subject, const SubjectPod& one) {
  return std::ranges::count(subject.earlier_owners, kube::ControllerOf(one.json["metadata"])) > 0;
}

void CountPod(const SubjectPod& one, PodCounts& counts) {
  if (!one.pod.rejection.empty()) {
    ++counts.rejected;
  } else if (one.pod.finished || one.pod.terminating) {
    ++counts.ended;
  } else if (IsWaiting(one)) {
    ++counts.waiting;
  } else {
    ++(one.pod.started ? counts.running : counts.starting);
  }
}

std::vector<RejectedPods> RejectionsOf(const Subject& subject, const std::vector<SubjectPod>& pods) {
  std::map<std::pair<std::string, std::string>, RejectedPods> groups;  // By node and reason.
  for (const SubjectPod& one : pods) {
    if (one.pod.rejection.empty()) continue;
    RejectedPods& group = groups[{one.node, one.pod.rejection}];
    ++group.count;
    group.newest_pod = one.pod.name;
    group.kubelet_message = one.json["status"]["message"].String();
  }
  std::map<std::pair<std::string, std::string>, int64_t> counted;
  const bool is_one_pod = !subject.workload.View().Exists();
  for (const kube::RejectionEvent& event : subject.events) {
    const std::pair key(event.node, event.reason);
    // What befell other pods of its owner, or an earlier pod of its name, is not about this one.
    if (std::ranges::count(subject.owners, event.owner) == 0 || (is_one_pod && !pods.empty() && !groups.contains(key)))
      continue;
    RejectedPods& group = groups[key];
    if (!is_one_pod || pods.empty()) group.count = std::max(group.count, counted[key] += event.count);
    if (group.newest_pod.empty()) group.newest_pod = event.pod;
    if (!group.event || event.last > group.event->last) group.event = event;
  }
  std::vector<RejectedPods> rejected;
  for (auto& [key, group] : groups) {
    std::tie(group.node, group.reason) = key;
    rejected.push_back(std::move(group));
  }
  return rejected;
}

std::string SchedulersMessage(JsonView pod) {
  for (const JsonView condition : pod["status"]["conditions"].Items()) {
    if (condition["type"].String() == "PodScheduled" && condition["status"].String() == "False")
      return condition["message"].String();
  }
  return "";
}

// As the pod is, but for its binding. A DaemonSet's pod stays tied to its node.
estimator::Input InputOfPod(const SubjectPod& one) {
  estimator::Workload workload = estimator::ReadWorkload("Pod", one.json["metadata"], one.json);
  auto pod = std::make_shared<kube::Pod>(*workload.pod);
  auto constraints = std::make_shared<kube::Constraints>(*pod->constraints);
  constraints->required_node_terms = kube::ReadConstraints({}, one.json["spec"], pod->name_space).required_node_terms;
  pod->constraints = std::move(constraints);
  workload.pod = std::move(pod);
  workload.warnings.clear();  // The API server has accepted it.
  return {.workloads = {std::move(workload)}};
}

struct Question {
  Outlook outlook;
  estimator::Input input;
};

bool AreAlike(const kube::Pod& a, const kube::Pod& b) {
  return a.containers == b.containers && a.pod_resources == b.pod_resources && a.constraints == b.constraints &&
         a.anti_affinity == b.anti_affinity && a.host_ports == b.host_ports;
}

std::vector<Question> QuestionsAbout(const Subject& subject, const std::vector<SubjectPod>& pods,
                                     std::vector<std::string>& notes) {
  std::vector<Question> questions;
  std::vector<const kube::Pod*> examples;
  size_t left_out = 0;
  for (const SubjectPod& one : pods) {
    if (!IsWaiting(one)) continue;
    const auto alike =
        std::ranges::find_if(examples, [&](const kube::Pod* example) { return AreAlike(*example, one.pod); });
    if (alike != examples.end()) {
      questions[static_cast<size_t>(alike - examples.begin())].outlook.pods.push_back(one.pod.name);
    } else if (examples.size() == kMostOutlooks) {
      ++left_out;
    } else {
      examples.push_back(&one.pod);
      Outlook outlook{.pods = {one.pod.name}, .scheduler_message = SchedulersMessage(one.json)};
      questions.push_back({std::move(outlook), InputOfPod(one)});
    }
  }
  if (left_out > 0)
    notes.push_back(fmt::format("{} more waiting pods differ from these; ask about each by its name", left_out));
  if (!questions.empty()) return questions;

  const auto rejected = std::ranges::find_if(pods.rbegin(), pods.rend(), [&](const SubjectPod& one) {
    return !one.pod.rejection.empty() && !IsOfEarlierRevision(subject, one);
  });
  const auto is_earlier = [&](const SubjectPod& one) { return IsOfEarlierRevision(subject, one); };
  if (rejected != pods.rend()) {
    Outlook outlook{.of = Outlook::Of::kRejectedPod, .pods = {rejected->pod.name}};
    questions.push_back({std::move(outlook), InputOfPod(*rejected)});
  } else if (std::ranges::all_of(pods, is_earlier) && subject.workload.View().Exists()) {
    estimator::Input input = estimator::ReadWorkloads(subject.workload.Dump());
    input.workloads.front().wanted = 1;
    input.workloads.front().exported = false;  // The question is about one more pod.
    input.workloads.front().own_pods.clear();
    questions.push_back({Outlook{.of = Outlook::Of::kTemplate}, std::move(input)});
  }
  return questions;
}

void AddNotes(const Subject& subject, const std::vector<SubjectPod>& pods, Diagnosis& diagnosis) {
  for (const JsonView condition : subject.workload["status"]["conditions"].Items()) {
    if (condition["type"].String() == "ReplicaFailure" && condition["status"].String() == "True")
      diagnosis.notes.push_back("its controller cannot create a pod: " + condition["message"].String());
  }
  const auto earlier = std::ranges::count_if(
      pods, [&](const SubjectPod& one) { return !one.pod.rejection.empty() && IsOfEarlierRevision(subject, one); });
  if (earlier > 0)
    diagnosis.notes.push_back(fmt::format("its template has changed since {} of the rejected pods came", earlier));
  for (const SubjectPod& one : pods) {
    if (one.node.empty() || one.pod.started || one.pod.terminating) continue;
    if (!one.pod.admitted && diagnosis.counts.rejected > earlier) continue;  // In a storm, it is only the next.
    diagnosis.notes.push_back(fmt::format("{} {} {}; `kubectl describe pod` shows why it has not started", one.pod.name,
                                          one.pod.admitted ? "has been admitted on" : "is bound to", one.node));
    break;
  }
  if (!subject.events_problem.empty() && !diagnosis.rejected.empty())
    diagnosis.notes.push_back(subject.events_problem.Within("the agents' explanations are unknown").Text());
}

}  // namespace

Diagnosis Diagnose(const Subject& subject, const std::function<const Fleet&()>& fleet, ClusterFitOptions options,
                   const Progress& progress) {
  const std::vector<SubjectPod> pods = OldestFirst(subject.pods);
  Diagnosis diagnosis{.title = subject.Title(), .rejected = RejectionsOf(subject, pods)};
  for (const SubjectPod& one : pods) CountPod(one, diagnosis.counts);
  AddNotes(subject, pods, diagnosis);
  std::vector<Question> questions = QuestionsAbout(subject, pods, diagnosis.notes);
  if (questions.empty()) return diagnosis;
  const Fleet& nodes = fleet();
  for (Question& question : questions) {
    // Of a template, only the name of the priority class may be known.
    const estimator::Workload& workload = question.input.workloads.front();
    options.evict = workload.pod->priority || workload.priority_class.empty();
    question.outlook.fit = FitOnCluster(nodes, std::move(question.input), options, progress);
    diagnosis.outlooks.push_back(std::move(question.outlook));
  }
  return diagnosis;
}

}  // namespace fleet
