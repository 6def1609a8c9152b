// Where each distribution keeps its kubelet's files. packaging/chart/distributions.yaml is the table, and explains it.
#pragma once

#include <string>
#include <vector>

#include "sources/kubelet/settings.h"

namespace sources {

struct Distribution {
  std::string name;
  // Those that it does not have are empty.
  Path root_dir;
  Path config_file;
  Path config_dir;
  Path flags_file;
  Path certificate;
};

// Fails on a name that the table lacks.
void CheckDistribution(const std::string& name);

// The one that the settings name, or else each that this machine may be, in the table's order. Their paths are under
// `root`.
std::vector<Distribution> LikelyDistributions(const KubeletSettings& settings, const Path& root = "/");

// Where the settings leave the kubelet's root folder open, sets it to that of the distribution that is here.
KubeletSettings WithRootFound(KubeletSettings settings, const Path& root = "/");

// What to verify the kubelet by, beside the cluster's authority, in PEM. Empty if there is nothing that can be read.
std::string ReadKubeletCertificate(const KubeletSettings& settings, const Path& root = "/");

}  // namespace sources
