#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/error.h"
#include "base/format/json.h"
#include "base/time.h"
#include "cnr/upload/object_kind.h"

namespace cnr {

struct UploadStatus {
  bool listed = false;               // The API server has said whether the object exists.
  std::shared_ptr<const Json> live;  // Null if it does not.
  std::shared_ptr<const DesiredObject> desired;
  bool in_sync = false;
  int64_t writes = 0;                        // That the server has accepted.
  int64_t updates = 0;                       // Times that a change of `desired` took writes, and got through.
  std::chrono::duration<double> last_lag{};  // How long the last of those took.
  std::optional<WallTime> last_write;
  Problem error;
  std::string competing_writer;  // Set while another writer keeps undoing ours.
};

}  // namespace cnr
