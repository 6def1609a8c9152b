#include "estimator/manifests/object.h"

#include <fmt/core.h>

#include "base/text.h"

namespace estimator {
namespace {

// The items of a typed list, as the API server sends it, name no kind.
void Flatten(size_t document, JsonView json, std::string kind, std::vector<InputObject>& objects) {
  if (json.IsArray()) {
    for (const JsonView item : json.Items()) Flatten(document, item, kind, objects);
    return;
  }
  if (!json.IsObject()) json.Reject("expected a Kubernetes object, with apiVersion and kind");
  if (kind.empty()) json["kind"].Required();
  kind = json["kind"].String(kind);
  if (kind.ends_with("List") && (kind == "List" || json["items"].IsArray())) {
    for (const JsonView item : json["items"].Items()) Flatten(document, item, kind.substr(0, kind.size() - 4), objects);
  } else {
    objects.push_back({document, kind, json});
  }
}

}  // namespace

std::string InputObject::Name() const {
  const JsonView metadata = json["metadata"];
  return metadata.IsObject() && metadata["name"].IsString() ? metadata["name"].String() : "";
}

std::string InputObject::Namespace() const {
  std::string name_space = json["metadata"]["namespace"].String();
  return name_space.empty() ? std::string(default_namespace) : name_space;
}

std::string InputObject::Group() const {
  const std::string version = json["apiVersion"].String();
  const size_t slash = version.find('/');
  return slash == std::string::npos ? "" : version.substr(0, slash);
}

std::string InputObject::KeyOf(std::string_view other_kind, std::string_view other_name) const {
  return fmt::format("{} {}/{}", other_kind, Namespace(), other_name);
}

std::vector<InputObject> ObjectsOf(const std::vector<Json>& documents, std::string_view default_namespace,
                                   std::string_view file) {
  std::vector<InputObject> objects;
  for (size_t i = 0; i < documents.size(); ++i) {
    if (documents[i].View().Exists())
      WithContext(fmt::format("document {}", i + 1), [&] { Flatten(i + 1, documents[i].View(), "", objects); });
  }
  for (InputObject& object : objects) {
    object.default_namespace = default_namespace;
    object.file = file;
  }
  return objects;
}

void FailIn(const InputObject& object, const std::runtime_error& error) {
  const std::string title = Excerpt(object.kind + " " + object.Name());
  const Problem problem = ProblemOf(error).Within(fmt::format("document {} ({})", object.document, Trim(title)));
  throw Error(KindOf(error), object.file.empty() ? problem : problem.Within(object.file));
}

int64_t CountOr(JsonView json, int64_t fallback) { return json.Exists() ? json.Between(0, INT32_MAX) : fallback; }

}  // namespace estimator
