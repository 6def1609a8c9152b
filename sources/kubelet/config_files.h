#pragma once

#include <optional>
#include <string>

#include "sources/kubelet/settings.h"

namespace sources {

struct ConfigFiles {
  Json merged;         // The main file with its drop-ins and flags applied.
  std::string origin;  // Their paths, for people.
};

// Reads the files that the settings name, or else those of the distribution under `root`.
// Nothing if none exists. Fails if one is unreadable, or was named and is missing.
std::optional<ConfigFiles> ReadConfigFiles(const KubeletSettings& settings, const Path& root = "/");

}  // namespace sources
