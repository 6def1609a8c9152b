// The objects of an input, before anything is made of them.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/format/json.h"

namespace estimator {

// It points into the parsed documents.
struct InputObject {
  size_t document = 0;  // From 1.
  std::string kind;
  JsonView json;
  std::string_view default_namespace;
  std::string_view file;  // Empty where the input is one text without a name.

  // Empty if it has none.
  std::string Name() const;
  std::string Namespace() const;
  // Of its apiVersion: "apps" of "apps/v1", and empty for "v1" or none.
  std::string Group() const;
  // "Deployment shop/web", for an object of this one's namespace.
  std::string KeyOf(std::string_view other_kind, std::string_view other_name) const;
  std::string Key() const { return KeyOf(kind, Name()); }
};

// With every List taken apart.
std::vector<InputObject> ObjectsOf(const std::vector<Json>& documents, std::string_view default_namespace,
                                   std::string_view file);

// Fails with the error, and the object's file, document, kind and name.
[[noreturn]] void FailIn(const InputObject& object, const std::runtime_error& error);

// A count of pods, which the API server holds in 32 bits.
int64_t CountOr(JsonView json, int64_t fallback);

}  // namespace estimator
