#include "cli/commands/doctor_schedulers.h"

#include "reporters/composer.h"
#include "reporters/scheduler_safety.h"

namespace cli {

void CheckForSchedulers(const agent::Settings& settings, const snapshot::Snapshot& snapshot, Checks& checks) {
  if (!snapshot.node) return;
  const cnr::Report report =
      reporters::Composer(settings.reporters, settings.katalyst_safe_policy).Compose(snapshot, {});
  if (const auto hazard = reporters::HazardOfPolicy(report, snapshot)) {
    checks.Add("Katalyst's scheduler", Result::kWarning,
               {hazard->harm, "if you run it with resourcePluginPolicy: native, set katalyst.safePolicy: true"});
  }
  if (const std::string doubt = snapshot::PinnedUnseen(snapshot); !doubt.empty())
    checks.Add("Katalyst's allocator", Result::kWarning, {doubt});
  if (settings.publish_nrt && !settings.nrt_informer) {
    checks.Add("pod fingerprint", Result::kWarning,
               {"it is for a Shared informer, and the plugin's default is Dedicated, which does not resynchronise a "
                "node while a pod that has ended stays on it",
                "set nrt.informerMode to the plugin's cache.informerMode"});
  }
}

}  // namespace cli
