// A target takes any bytes. It may refuse them with a std::runtime_error; anything else that it throws is a finding.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <string_view>

#include "base/format/json.h"
#include "estimator/templates/node_template.h"

namespace fuzz {

void Quantities(std::string_view text);
void CpuLists(std::string_view text);
void Documents(std::string_view text);
void StateFiles(std::string_view text);
void GrpcFrames(std::string_view bytes);
void PluginContent(std::string_view text);
void DropIns(std::string_view text);
void Manifests(std::string_view text);
void KubeEnv(std::string_view text);
void Templates(std::string_view text);
void Snapshots(std::string_view text);
void AdmissionStates(std::string_view text);
void ExtenderRequests(std::string_view text);

// Named "node". It is small, and has some of everything.
const estimator::NodeTemplate& SomeNode();

inline void Expect(bool holds, const char* claim) {
  if (holds) return;
  std::fprintf(stderr, "It is not true that %s\n", claim);
  std::abort();
}

// For what the program has written itself, where a refusal is a finding too.
template <typename Work>
auto MustSucceed(const Work& work) {
  try {
    return work();
  } catch (const std::runtime_error& error) {
    std::fprintf(stderr, "The program refuses its own output: %s\n", error.what());
    std::abort();
  }
}

// The value as a reader of its text would get it.
inline Json ThroughText(const Json& json) {
  return MustSucceed([&] { return Json::Parse(json.Dump()); });
}

}  // namespace fuzz
