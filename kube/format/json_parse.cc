#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include <algorithm>

#include "kube/format/json.h"
#include "topology/error.h"

namespace kube {
namespace {

using Document = rapidjson::GenericDocument<rapidjson::UTF8<>, rapidjson::CrtAllocator>;
using rapidjson::SizeType;

constexpr unsigned kFlags = rapidjson::kParseFullPrecisionFlag | rapidjson::kParseValidateEncodingFlag;

// Builds a document, and stops at the nesting limit before the parser's recursion can exhaust the stack.
struct BoundedBuilder {
  Document& document;
  int depth = 0;

  bool Null() const { return document.Null(); }
  bool Bool(bool value) const { return document.Bool(value); }
  bool Int(int value) const { return document.Int(value); }
  bool Uint(unsigned value) const { return document.Uint(value); }
  bool Int64(int64_t value) const { return document.Int64(value); }
  bool Uint64(uint64_t value) const { return document.Uint64(value); }
  bool Double(double value) const { return document.Double(value); }
  bool RawNumber(const char* text, SizeType size, bool copy) const { return document.RawNumber(text, size, copy); }
  bool String(const char* text, SizeType size, bool copy) const { return document.String(text, size, copy); }
  bool Key(const char* text, SizeType size, bool copy) const { return document.Key(text, size, copy); }
  bool StartObject() { return ++depth <= kMaxNesting && document.StartObject(); }
  bool StartArray() { return ++depth <= kMaxNesting && document.StartArray(); }
  bool EndObject(SizeType count) { return --depth >= 0 && document.EndObject(count); }
  bool EndArray(SizeType count) { return --depth >= 0 && document.EndArray(count); }
};

// Notes where each object in the top-level "items" starts and ends.
struct ItemFinder : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, ItemFinder> {
  const rapidjson::MemoryStream* stream = nullptr;
  std::vector<std::pair<size_t, size_t>> spans;
  int depth = 0;
  bool in_items = false;

  bool Key(const char* text, SizeType size, bool /*copy*/) {
    if (depth == 1) in_items = std::string_view(text, size) == "items";
    return true;
  }
  bool StartObject() {
    if (in_items && depth == 2) spans.emplace_back(stream->Tell() - 1, 0);
    return StartArray();
  }
  bool EndObject(SizeType count) {
    if (in_items && depth == 3) spans.back().second = stream->Tell();
    return EndArray(count);
  }
  bool StartArray() { return ++depth <= kMaxNesting; }
  bool EndArray(SizeType /*count*/) { return --depth >= 0; }
};

template <typename Handler>
void Read(std::string_view text, rapidjson::MemoryStream& stream, Handler& handler) {
  const rapidjson::ParseResult result = rapidjson::Reader().Parse<kFlags>(stream, handler);
  // RapidJSON takes a NUL for the end of the input.
  if (!result.IsError() && stream.Tell() == text.size()) return;
  const auto line = std::ranges::count(text.substr(0, result.IsError() ? result.Offset() : stream.Tell()), '\n') + 1;
  if (result.Code() == rapidjson::kParseErrorTermination) {
    Fail("line {}: nested deeper than the limit of {}", line, kMaxNesting);
  }
  Fail("line {}: not valid JSON: {}", line, result.IsError() ? GetParseError_En(result.Code()) : "A NUL byte.");
}

}  // namespace

Json Json::Parse(std::string_view text) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  auto generate = [&](Document& document) {
    rapidjson::MemoryStream stream(text.data(), text.size());
    BoundedBuilder builder{document};
    Read(text, stream, builder);
    return true;
  };
  Document document;
  document.Populate(generate);
  Json json;
  json.raw_.Swap(document);
  return json;
}

// RapidJSON 1.1.0 sizes an object exactly only when it parses one.
Json Json::Object(std::vector<std::pair<std::string, Json>> members) {
  auto generate = [&](Document& document) {
    document.StartObject();
    for (const auto& [key, value] : members) {
      document.Key(key.data(), static_cast<SizeType>(key.size()), true);
      document.Null();
    }
    return document.EndObject(static_cast<SizeType>(members.size()));
  };
  Document document;
  auto slot = document.Populate(generate).MemberBegin();
  for (auto& [key, value] : members) (slot++)->value.Swap(value.raw_);
  Json object;
  object.raw_.Swap(document);
  return object;
}

SplitList SplitItems(std::string_view text) {
  rapidjson::MemoryStream stream(text.data(), text.size());
  ItemFinder finder;
  finder.stream = &stream;
  Read(text, stream, finder);
  SplitList list;
  for (const auto& [start, end] : finder.spans) list.items.push_back(text.substr(start, end - start));
  std::string rest(text.substr(0, list.items.empty() ? text.size() : finder.spans.front().first));
  if (!list.items.empty()) rest += text.substr(finder.spans.back().second);
  list.rest = Json::Parse(rest);
  return list;
}

}  // namespace kube
