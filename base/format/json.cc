#include "base/format/json.h"

#include <fmt/format.h>

#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"

namespace {

JsonAllocator& Allocator() {
  static JsonAllocator stateless;
  return stateless;
}

std::string_view TextOf(const RawJson& string) { return {string.GetString(), string.GetStringLength()}; }

// Views carry no path, which keeps reading cheap. An error finds it by searching from the root.
bool FindPath(const RawJson& from, const RawJson* target, std::string& path) {
  if (&from == target) return true;
  const size_t length = path.size();
  const auto leads_there = [&](const std::string& step, const RawJson& child) {
    path += step;
    if (FindPath(child, target, path)) return true;
    path.resize(length);
    return false;
  };
  if (from.IsObject()) {
    for (auto member = from.MemberBegin(); member < from.MemberEnd(); ++member) {
      if (leads_there((length > 0 ? "." : "") + Excerpt(TextOf(member->name)), member->value)) return true;
    }
  } else if (from.IsArray()) {
    for (rapidjson::SizeType i = 0; i < from.Size(); ++i) {
      if (leads_there(fmt::format("[{}]", i), from[i])) return true;
    }
  }
  return false;
}

// JSON allows them raw, and terminals obey them.
std::string WithoutC1Controls(std::string_view json) {
  std::string safe;
  for (size_t at = json.find('\xc2'); at != std::string_view::npos; at = json.find('\xc2')) {
    const auto next = static_cast<unsigned char>(json[at + 1]);  // A quote at the latest.
    const bool control = next >= 0x80 && next <= 0x9f;
    safe.append(json.substr(0, at)).append(control ? fmt::format("\\u{:04x}", next) : "\xc2");
    json.remove_prefix(at + (control ? 2 : 1));
  }
  return safe.append(json);
}

}  // namespace

JsonView JsonView::operator[](std::string_view key) const {
  if (!Exists()) return missing_.empty() ? JsonView(root_, value_, key) : *this;
  if (!value_->IsObject()) RejectType("a mapping");
  const char first_byte = key.empty() ? '\0' : key.front();
  // Of two equal keys the later counts, as in Kubernetes.
  for (auto member = value_->MemberEnd(); member > value_->MemberBegin();) {
    --member;
    // The first byte spares most calls of memcmp. A stored key ends in a NUL, so an empty one has one too.
    if (member->name.GetString()[0] == first_byte && TextOf(member->name) == key) return {root_, &member->value};
  }
  return key.empty() ? JsonView() : JsonView(root_, value_, key);
}

std::vector<JsonView> JsonView::Items() const {
  std::vector<JsonView> items;
  if (!Exists()) return items;
  if (!value_->IsArray()) RejectType("a list");
  items.reserve(value_->Size());
  for (const RawJson& item : value_->GetArray()) items.push_back({root_, &item});
  return items;
}

std::vector<std::pair<std::string_view, JsonView>> JsonView::Members() const {
  std::vector<std::pair<std::string_view, JsonView>> members;
  if (!Exists()) return members;
  if (!value_->IsObject()) RejectType("a mapping");
  members.reserve(value_->MemberCount());
  for (auto member = value_->MemberBegin(); member < value_->MemberEnd(); ++member) {
    members.emplace_back(TextOf(member->name), JsonView(root_, &member->value));
  }
  return members;
}

JsonView JsonView::Required() const {
  if (!Exists()) Reject("is missing");
  return *this;
}

std::string JsonView::String(std::string_view fallback) const {
  if (!Exists()) return std::string(fallback);
  if (!value_->IsString()) RejectType(IsObject() || IsArray() ? "text" : "text (put it in quotes)");
  return std::string(TextOf(*value_));
}

int64_t JsonView::Integer(int64_t fallback) const {
  if (!Exists()) return fallback;
  if (value_->IsInt64()) return value_->GetInt64();
  // kubectl sends 2.0 and 1e3 as whole numbers.
  const double number = value_->IsDouble() ? value_->GetDouble() : NAN;
  if (number != std::trunc(number) || std::abs(number) >= 1e18)
    RejectType(IsString() ? "a whole number (without quotes)" : "a whole number");
  return static_cast<int64_t>(number);
}

int64_t JsonView::Between(int64_t lowest, int64_t highest) const {
  const int64_t value = Integer();
  if (Exists() && (value < lowest || value > highest)) Reject(fmt::format("must be from {} to {}", lowest, highest));
  return value;
}

std::string JsonView::OneOf(std::initializer_list<std::string_view> choices) const {
  std::string text = String();
  if (!text.empty() && std::ranges::count(choices, text) == 0)
    Reject(fmt::format("must be one of {}", fmt::join(choices, ", ")));
  return text;
}

bool JsonView::Bool(bool fallback) const {
  if (!Exists()) return fallback;
  if (!value_->IsBool()) RejectType("true or false");
  return value_->GetBool();
}

std::string JsonView::Scalar() const {
  if (IsNumber() && value_->IsDouble()) return fmt::to_string(value_->GetDouble());
  if (IsNumber()) return value_->IsInt64() ? fmt::to_string(value_->GetInt64()) : fmt::to_string(value_->GetUint64());
  if (Exists() && !IsString()) RejectType("text or a number");
  return String();
}

std::vector<std::string> JsonView::Strings() const {
  return Map([](JsonView item) { return item.String(); });
}

StringMap JsonView::StringsByKey() const {
  StringMap strings;
  for (const auto& [key, value] : Members()) strings[std::string(key)] = value.String();
  return strings;
}

void JsonView::RejectUnknownKeys(std::initializer_list<std::string_view> known) const {
  for (const auto& [key, value] : Members()) {
    if (std::ranges::count(known, key) == 0)
      value.Reject("unknown key", fmt::format("the known ones are {}", fmt::join(known, ", ")));
  }
}

void JsonView::Reject(std::string_view cause, std::string_view fix) const {
  std::string path;
  if (root_ != nullptr) FindPath(*root_, value_, path);
  if (!missing_.empty()) path.append(path.empty() ? "" : ".").append(missing_);
  const Problem problem{std::string(cause), std::string(fix)};
  Fail(path.empty() ? problem : problem.Within(path));
}

void JsonView::RejectType(std::string_view expected) const {
  // A string is not quoted: it may be a credential in the wrong place.
  std::string found = "text";
  if (IsObject()) found = "a mapping";
  if (IsArray()) found = "a list";
  if (value_->IsNumber() || value_->IsBool()) found = Dump();
  Reject(fmt::format("expected {}, found {}", expected, found));
}

std::string JsonView::Dump() const {
  if (!Exists()) return "null";
  rapidjson::StringBuffer buffer(nullptr, /*capacity=*/4096);  // Most answers then need no second allocation.
  rapidjson::Writer writer(buffer);
  value_->Accept(writer);
  return {buffer.GetString(), buffer.GetSize()};
}

std::string JsonView::DumpOnOneLine() const { return WithoutC1Controls(Dump()); }

std::string JsonView::DumpIndented() const {
  if (!Exists()) return "null\n";
  rapidjson::StringBuffer buffer;
  rapidjson::PrettyWriter writer(buffer);
  writer.SetIndent(' ', 2);
  value_->Accept(writer);
  buffer.Put('\n');
  return WithoutC1Controls({buffer.GetString(), buffer.GetSize()});
}

bool JsonView::operator==(const JsonView& other) const {
  if (!Exists() || !other.Exists()) return Exists() == other.Exists();
  return value_->operator==(*other.value_);
}

Json::Json(std::string_view text)
    : raw_(text.empty() ? "" : std::to_address(text.begin()), static_cast<rapidjson::SizeType>(text.size()),
           Allocator()) {}

Json::Json(JsonView view) {
  if (view.Exists()) raw_.CopyFrom(*view.value_, Allocator());
}

Json Json::Object() {
  Json object;
  object.raw_.SetObject();
  return object;
}

Json Json::Array() {
  Json array;
  array.raw_.SetArray();
  return array;
}

Json Json::Array(std::vector<Json> items) {
  Json array = Array();
  array.raw_.Reserve(static_cast<rapidjson::SizeType>(items.size()), Allocator());
  for (Json& item : items) array.Push(std::move(item));
  return array;
}

Json& Json::Add(std::string_view key, Json value) & {
  Json name(key);
  raw_.AddMember(name.raw_, value.raw_, Allocator());
  return *this;
}

Json& Json::AddIfAny(std::string_view key, Json value) & { return value.Empty() ? *this : Add(key, std::move(value)); }

void Json::Push(Json value) { raw_.PushBack(value.raw_, Allocator()); }

bool Json::Empty() const {
  return raw_.IsNull() || (raw_.IsObject() && raw_.ObjectEmpty()) || (raw_.IsArray() && raw_.Empty()) ||
         (raw_.IsString() && raw_.GetStringLength() == 0);
}
