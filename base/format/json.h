// JSON values: Json owns and builds one, JsonView reads one and names the field in every error.
#pragma once

#include <rapidjson/document.h>

#include <concepts>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory_resource>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/format/fwd.h"

// The heap, except while a ThrowawayJson is parsed. RapidJSON prescribes its form.
struct JsonAllocator {
  static constexpr bool kNeedFree = true;
  static void* Malloc(size_t size);
  static void* Realloc(void* old, size_t old_size, size_t size);
  static void Free(void* memory);
};

using RawJson = rapidjson::GenericValue<rapidjson::UTF8<>, JsonAllocator>;

// Input nested deeper than this is refused, in JSON and YAML alike.
inline constexpr int kMaxNesting = 100;

// Points into a Json, which must outlive it. As in Kubernetes, null and absent are the same: reading either gives
// the fallback or an empty collection. Reading a value of another type fails.
class JsonView {
 public:
  JsonView() = default;
  explicit JsonView(const RawJson& root) : root_(&root), value_(&root) {}

  bool Exists() const { return missing_.empty() && value_ != nullptr && !value_->IsNull(); }
  bool IsObject() const { return Exists() && value_->IsObject(); }
  bool IsArray() const { return Exists() && value_->IsArray(); }
  bool IsString() const { return Exists() && value_->IsString(); }
  bool IsNumber() const { return Exists() && value_->IsNumber(); }

  // `key` must outlive the result.
  JsonView operator[](std::string_view key) const;
  std::vector<JsonView> Items() const;
  std::vector<std::pair<std::string_view, JsonView>> Members() const;
  // Fails if absent.
  JsonView Required() const;

  std::string String(std::string_view fallback = "") const;
  int64_t Integer(int64_t fallback = 0) const;
  // Absent reads as 0, whatever the bounds.
  int64_t Between(int64_t lowest, int64_t highest) const;
  // Absent or empty reads as "".
  std::string OneOf(std::initializer_list<std::string_view> choices) const;
  bool Bool(bool fallback = false) const;
  // A string's content or a number's digits, for fields that take both.
  std::string Scalar() const;
  std::vector<std::string> Strings() const;
  StringMap StringsByKey() const;

  // `read` applied to each item.
  template <typename Read>
  auto Map(const Read& read) const {
    const std::vector<JsonView> items = Items();
    std::vector<decltype(read(*this))> values;
    values.reserve(items.size());
    for (const JsonView item : items) values.push_back(read(item));
    return values;
  }

  // `parse` applied to Scalar(), with this field's path added to its failure.
  template <typename Parse>
  auto ParseWith(const Parse& parse) const {
    const std::string text = Scalar();
    try {
      return parse(text);
    } catch (const std::runtime_error& error) {
      const Problem problem = ProblemOf(error);
      Reject(problem.cause, problem.fix);
    }
  }

  void RejectUnknownKeys(std::initializer_list<std::string_view> known) const;
  // Fails as bad input, with "spec.containers[0].name: `cause`".
  [[noreturn]] void Reject(std::string_view cause, std::string_view fix = "") const;

  std::string Dump() const;
  // These two are safe for a terminal.
  std::string DumpOnOneLine() const;
  std::string DumpIndented() const;
  // The order of an object's members does not matter.
  bool operator==(const JsonView& other) const;

 private:
  friend class Json;
  JsonView(const RawJson* root, const RawJson* value, std::string_view missing = {})
      : root_(root), value_(value), missing_(missing) {}
  [[noreturn]] void RejectType(std::string_view expected) const;

  const RawJson* root_ = nullptr;
  const RawJson* value_ = nullptr;  // For an absent member, the object that lacks it.
  std::string_view missing_;        // That member's key.
};

class Json {
 public:
  Json() = default;  // Null.
  // NOLINTBEGIN(google-explicit-constructor): scalars convert implicitly, so that building reads like JSON.
  Json(std::string_view text);
  Json(const std::string& text) : Json(std::string_view(text)) {}
  Json(const char* text) : Json(std::string_view(text)) {}
  Json(bool value) : raw_(value) {}
  Json(double value) : raw_(value) {}
  template <std::integral Integer>
  Json(Integer value) : raw_(static_cast<int64_t>(value)) {}
  // NOLINTEND(google-explicit-constructor)
  explicit Json(JsonView view);  // A deep copy.
  Json(const Json& other) : Json(other.View()) {}
  Json(Json&& other) noexcept { raw_.Swap(other.raw_); }
  Json& operator=(Json other) noexcept {
    raw_.Swap(other.raw_);
    return *this;
  }
  ~Json() = default;

  // Fails with the line and cause. A byte order mark is skipped.
  static Json Parse(std::string_view text);
  static Json Object();
  static Json Array();
  // With room for just these. One that is built item by item has room for sixteen, which input must not multiply.
  static Json Object(std::vector<std::pair<std::string, Json>> members);
  static Json Array(std::vector<Json> items);
  template <typename Range, typename Convert = std::identity>
  static Json ArrayOf(const Range& range, const Convert& convert = {}) {
    Json array = Array();
    for (const auto& item : range) array.Push(std::invoke(convert, item));
    return array;
  }
  template <typename Pairs, typename Convert = std::identity>
  static Json ObjectOf(const Pairs& pairs, const Convert& convert = {}) {
    Json object = Object();
    for (const auto& [key, value] : pairs) object.Add(key, std::invoke(convert, value));
    return object;
  }

  // Appends a member that the object does not have yet.
  Json& Add(std::string_view key, Json value) &;
  Json&& Add(std::string_view key, Json value) && { return std::move(Add(key, std::move(value))); }
  // Like Add, but leaves out null and an empty string, array or object.
  Json& AddIfAny(std::string_view key, Json value) &;
  Json&& AddIfAny(std::string_view key, Json value) && { return std::move(AddIfAny(key, std::move(value))); }
  void Push(Json value);

  bool Empty() const;
  JsonView View() const { return JsonView(raw_); }
  JsonView operator[](std::string_view key) const { return View()[key]; }
  std::string Dump() const { return View().Dump(); }
  bool operator==(const Json& other) const { return View() == other.View(); }

 private:
  RawJson raw_;
};

// A parsed text that is only read. Its tree is allocated and freed in a few large pieces, and not node by node.
class ThrowawayJson {
 public:
  // Fails as Json::Parse does.
  explicit ThrowawayJson(std::string_view text);

  JsonView View() const { return json_->View(); }

 private:
  std::pmr::monotonic_buffer_resource arena_;
  const Json* json_ = nullptr;  // In the arena, and never destroyed.
};

struct SplitList {
  std::vector<std::string_view> items;  // The text of each.
  Json rest;
};

// Takes a Kubernetes list apart without building its items' trees, which are several times larger than their text.
SplitList SplitItems(std::string_view text);
