#include "fleet/api/read_subject.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <iterator>
#include <utility>

#include "base/text.h"
#include "kube/client/paths.h"
#include "kube/objects/pod_json.h"

namespace fleet {
namespace {

constexpr kube::Resource kReplicaSets{"apps", "v1", "replicasets"};
constexpr kube::Resource kJobs{"batch", "v1", "jobs"};

struct SubjectKind {
  std::string_view kind;
  std::string_view short_name;
  kube::Resource resource;
  // Of the objects through which it makes its pods, if it does not make them itself.
  std::string_view deputy_kind;
  kube::Resource deputies;

  std::string_view singular() const { return resource.plural.substr(0, resource.plural.size() - 1); }
};

constexpr std::array kSubjectKinds = {
    SubjectKind{"Pod", "po", kube::kPods},
    SubjectKind{"Deployment", "deploy", {"apps", "v1", "deployments"}, "ReplicaSet", kReplicaSets},
    SubjectKind{"StatefulSet", "sts", {"apps", "v1", "statefulsets"}},
    SubjectKind{"DaemonSet", "ds", {"apps", "v1", "daemonsets"}},
    SubjectKind{"ReplicaSet", "rs", kReplicaSets},
    SubjectKind{"ReplicationController", "rc", {"", "v1", "replicationcontrollers"}},
    SubjectKind{"Job", "job", kJobs},
    SubjectKind{"CronJob", "cj", {"batch", "v1", "cronjobs"}, "Job", kJobs}};

// `kubectl get -o name` writes "deployment.apps".
const SubjectKind& KindNamed(std::string word) {
  std::ranges::transform(word, word.begin(), [](unsigned char c) { return std::tolower(c); });
  const std::string_view name = std::string_view(word).substr(0, word.find('.'));
  for (const SubjectKind& kind : kSubjectKinds) {
    const bool in_group = name == word || word.ends_with(fmt::format(".{}", kind.resource.group));
    if (in_group && (name == kind.short_name || name == kind.singular() || name == kind.resource.plural)) return kind;
  }
  Fail({.cause = fmt::format("\"{}\" is not a kind that this command knows", Excerpt(word)),
        .fix = fmt::format("name one of its pods, or one of these: {}", fmt::join(SubjectKinds(), ", "))});
}

// It only spares the server work. Which objects belong to the workload, their owners say.
std::string LabelsOfItsPods(JsonView workload) {
  const JsonView selector = workload["spec"]["selector"];
  std::vector<std::string> rules;
  for (const auto& [key, value] : selector["matchLabels"].StringsByKey())
    rules.push_back(fmt::format("{}={}", key, value));
  return fmt::to_string(fmt::join(rules, ","));
}

std::string RevisionOf(const Json& object) {
  return object["metadata"]["annotations"]["deployment.kubernetes.io/revision"].String();
}

void AddPodsOfWorkload(kube::BlockingClient& client, const SubjectKind& kind, Subject& subject) {
  const std::string labels = LabelsOfItsPods(subject.workload.View());
  const auto list = [&](const kube::Resource& resource) {
    return client.ListAll({.resource = resource, .name_space = subject.name_space, .label_selector = labels});
  };
  const std::string itself = subject.kind + "/" + subject.name;
  if (kind.deputy_kind.empty()) {
    subject.owners = {itself};
  } else {
    for (const Json& deputy : list(kind.deputies)) {
      if (kube::ControllerOf(deputy["metadata"]) != itself) continue;
      subject.owners.push_back(fmt::format("{}/{}", kind.deputy_kind, deputy["metadata"]["name"].String()));
      if (RevisionOf(deputy) != RevisionOf(subject.workload)) subject.earlier_owners.push_back(subject.owners.back());
    }
  }
  subject.pods = list(kube::kPods);
  std::erase_if(subject.pods, [&](const Json& pod) {
    return std::ranges::count(subject.owners, kube::ControllerOf(pod["metadata"])) == 0;
  });
}

void AddEvents(kube::BlockingClient& client, Subject& subject) {
  try {
    const std::string ours = fmt::format("source={}", kube::kEventSource);
    for (const Json& event :
         client.ListAll({.resource = kube::kEvents, .name_space = subject.name_space, .field_selector = ours}))
      subject.events.push_back(kube::ReadRejectionEvent(event.View()));
  } catch (const std::runtime_error& error) {
    subject.events_problem = ProblemOf(error);
  }
}

}  // namespace

Subject ReadSubject(kube::BlockingClient& client, const std::vector<std::string>& words,
                    const std::string& name_space) {
  std::vector<std::string_view> parts;
  for (const std::string& word : words) std::ranges::copy(Split(word, '/'), std::back_inserter(parts));
  if (parts.empty() || parts.size() > 2 || words.back().ends_with('/'))
    Fail("name one pod, or one workload such as deployment/NAME");
  const SubjectKind& kind = KindNamed(parts.size() == 2 ? std::string(parts.front()) : "pod");
  Subject subject{.kind = std::string(kind.kind), .name_space = name_space, .name = std::string(parts.back())};

  // By a list, so that one verb is enough for all that a reader does.
  std::vector<Json> found = client.ListAll({.resource = kind.resource,
                                            .name_space = name_space,
                                            .field_selector = "metadata.name=" + kube::FieldValue(subject.name)});
  AddEvents(client, subject);
  if (found.empty()) {
    // A rejected pod is often deleted before anyone asks.
    for (const kube::RejectionEvent& event : subject.events) {
      if (subject.kind == "Pod" && event.pod == subject.name) subject.owners.push_back(event.owner);
    }
    if (!subject.owners.empty()) return subject;
    Fail({.cause = fmt::format("the namespace {} has no {} \"{}\"", Excerpt(name_space), kind.singular(),
                               Excerpt(subject.name, 253)),
          .fix = "check the name, or give the namespace with -n"});
  }
  if (subject.kind == "Pod") {
    const std::string controller = kube::ControllerOf(found.front()["metadata"]);
    subject.owners = {controller.empty() ? "Pod/" + subject.name : controller};
    subject.pods = std::move(found);
  } else {
    // The items of a list name no kind.
    subject.workload = std::move(found.front().Add("kind", kind.kind));
    AddPodsOfWorkload(client, kind, subject);
  }
  return subject;
}

kube::Resource ResourceOfSubjectKind(const std::string& word) { return KindNamed(word).resource; }

std::vector<std::string> SubjectKinds() {
  std::vector<std::string> names;
  names.reserve(kSubjectKinds.size());
  for (const SubjectKind& kind : kSubjectKinds) names.emplace_back(kind.singular());
  return names;
}

}  // namespace fleet
