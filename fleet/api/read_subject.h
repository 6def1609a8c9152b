#pragma once

#include <string>
#include <vector>

#include "fleet/why/subject.h"
#include "kube/client/blocking_client.h"

namespace fleet {

// `words` are as for kubectl: "db-0", "deployment/db" or "deploy", "db". Fails as bad input on a kind that has no pods,
// and if there is neither such an object nor an Event about a pod of that name.
Subject ReadSubject(kube::BlockingClient& client, const std::vector<std::string>& words, const std::string& name_space);

// Each in the singular, such as "deployment".
std::vector<std::string> SubjectKinds();
// By any of its names. Fails on another word.
kube::Resource ResourceOfSubjectKind(const std::string& word);

}  // namespace fleet
