// libFuzzer's entry. FUZZ_TARGET names the target, as its folder under seeds/ does.
#include <cstdint>
#include <map>

#include "tests/fuzz/targets.h"

namespace {

auto ChosenTarget() {
  const std::map<std::string_view, void (*)(std::string_view)> targets = {
      {"quantities", fuzz::Quantities},  {"cpu-lists", fuzz::CpuLists},
      {"documents", fuzz::Documents},    {"state-files", fuzz::StateFiles},
      {"grpc-frames", fuzz::GrpcFrames}, {"plugin-content", fuzz::PluginContent},
      {"drop-ins", fuzz::DropIns},       {"manifests", fuzz::Manifests},
      {"kube-env", fuzz::KubeEnv},       {"templates", fuzz::Templates},
      {"snapshots", fuzz::Snapshots},    {"admission-states", fuzz::AdmissionStates},
      {"other-kinds", fuzz::Manifests},  {"extender-requests", fuzz::ExtenderRequests}};
  const char* name = std::getenv("FUZZ_TARGET");
  fuzz::Expect(name != nullptr && targets.contains(name), "FUZZ_TARGET names a target");
  return targets.at(name);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const auto target = ChosenTarget();
  try {
    target({reinterpret_cast<const char*>(data), size});
  } catch (const std::runtime_error& refusal) {
    fuzz::Expect(*refusal.what() != '\0', "a refusal has a message");
  }
  return 0;
}
