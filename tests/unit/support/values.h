// Writing values as literals, comparing them, and printing them when a test fails.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <optional>
#include <ostream>
#include <stdexcept>
#include <string>
#include <string_view>

#include "base/format/json.h"
#include "base/format/yaml.h"
#include "kube/objects/resources.h"
#include "topology/id_set.h"

namespace topology {
template <HardwareId Id>
void PrintTo(const IdSet<Id>& set, std::ostream* out) {
  *out << '{' << set.ToString() << '}';
}
template <HardwareId Id>
std::ostream& operator<<(std::ostream& out, Id id) {
  return out << Number(id);
}
}  // namespace topology

inline void PrintTo(const Problem& problem, std::ostream* out) { *out << problem.Text(); }
inline void PrintTo(const Json& json, std::ostream* out) { *out << json.Dump(); }
inline void PrintTo(const JsonView& json, std::ostream* out) { *out << json.Dump(); }

namespace kube {
inline void PrintTo(const Quantity& quantity, std::ostream* out) { *out << quantity.ToString(); }
}  // namespace kube

inline constexpr int64_t kMi = int64_t{1} << 20U;
inline constexpr int64_t kGi = int64_t{1} << 30U;

inline Json Yaml(std::string_view text) { return ParseDocument(text); }

constexpr topology::CpuId operator""_cpu(unsigned long long id) { return static_cast<topology::CpuId>(id); }
constexpr topology::NumaId operator""_numa(unsigned long long id) { return static_cast<topology::NumaId>(id); }
constexpr topology::SocketId operator""_socket(unsigned long long id) { return static_cast<topology::SocketId>(id); }
constexpr topology::CacheId operator""_cache(unsigned long long id) { return static_cast<topology::CacheId>(id); }

// A list such as "0-3,8", which stands for a set of CPUs or of NUMA nodes, whichever is wanted.
class Ids {
 public:
  explicit Ids(std::string_view list) : list_(list) {}

  template <topology::HardwareId Id>
  operator topology::IdSet<Id>() const {  // NOLINT(google-explicit-constructor)
    return topology::IdSet<Id>::Parse(list_);
  }
  friend void PrintTo(const Ids& ids, std::ostream* out) { *out << '{' << ids.list_ << '}'; }

 private:
  std::string list_;
};

// From "cpu: 2, memory: 1Gi".
inline kube::ResourceList Amounts(const std::string& pairs) {
  return kube::ReadResourceList(Yaml("{" + pairs + "}").View());
}

// Matches a Json or JsonView with the value of that YAML text.
MATCHER_P(IsJson, yaml, "is " + Yaml(yaml).Dump()) { return Json(arg) == Yaml(yaml); }

// The message with which `work` fails. The test fails if it does not.
template <typename Work>
std::string FailureOf(const Work& work) {
  try {
    work();
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  ADD_FAILURE() << "expected a failure";
  return "";
}

// The kind of error with which `work` fails. Nothing if it does not.
template <typename Work>
std::optional<ErrorKind> KindOfFailure(const Work& work) {
  try {
    work();
  } catch (const std::runtime_error& error) {
    return KindOf(error);
  }
  return std::nullopt;
}

// A row of a table of bad inputs.
struct Refusal {
  std::string input;
  std::string message;  // A part of it.
};
