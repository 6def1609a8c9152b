#include "sources/kubelet/distributions.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/format/yaml.h"
#include "base/text.h"
#include "sources/kubelet/kubelet_files.h"

namespace sources {
namespace {

Json DistributionTable() {
  return ParseDocument(
#include "generated/distributions_yaml.h"
  );
}

}  // namespace

void CheckDistribution(const std::string& name) {
  const Json table = DistributionTable();
  const auto names = table["distributions"].Map([](JsonView row) { return row["name"].String(); });
  if (std::ranges::count(names, name) == 0)
    Fail({.cause = fmt::format("\"{}\" is not a known distribution", Excerpt(name)),
          .fix = fmt::format("use one of {}", fmt::join(names, ", "))});
}

std::vector<Distribution> LikelyDistributions(const KubeletSettings& settings, const Path& root) {
  const auto path_of = [&](JsonView json) {
    const Path path = json.String();
    if (path.empty()) return Path();
    return path.is_absolute() ? root / path.relative_path() : settings.root_dir / path;
  };
  const Json table = DistributionTable();
  std::vector<Distribution> likely;
  for (const JsonView row : table["distributions"].Items()) {
    const bool has_marker = !row["marker"].Exists() || MayExist(path_of(row["marker"]));
    if (settings.distribution.empty() ? !has_marker : settings.distribution != row["name"].String()) continue;
    likely.push_back({.name = row["name"].String(),
                      .root_dir = path_of(row["root"]),
                      .config_file = path_of(row["configFile"]),
                      .config_dir = path_of(row["configDir"]),
                      .flags_file = path_of(row["flagsFile"]),
                      .certificate = path_of(row["certificate"])});
  }
  return likely;
}

KubeletSettings WithRootFound(KubeletSettings settings, const Path& root) {
  const bool named = !settings.distribution.empty();
  if (!settings.root_is_open || (!named && AnyTraceOfKubelet(settings))) return settings;
  for (const Distribution& distribution : LikelyDistributions(settings, root)) {
    if (distribution.root_dir.empty() || (!named && !AnyTraceOfKubelet({.root_dir = distribution.root_dir}))) continue;
    settings.root_dir = distribution.root_dir;
    break;
  }
  return settings;
}

std::string ReadKubeletCertificate(const KubeletSettings& settings, const Path& root) {
  if (!settings.certificate.empty()) return ReadAttribute(settings.certificate).value_or("");
  for (const Distribution& distribution : LikelyDistributions(settings, root)) {
    std::string pem = distribution.certificate.empty() ? "" : ReadAttribute(distribution.certificate).value_or("");
    if (!pem.empty()) return pem;
  }
  return ReadAttribute(settings.root_dir / "pki/kubelet.crt").value_or("");
}

}  // namespace sources
