#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/error.h"
#include "base/format/json.h"
#include "base/format/json_stream.h"
#include "base/text.h"

// RapidJSON then keeps the stream's position in a register while it scans.
template <>
struct rapidjson::StreamTraits<rapidjson::MemoryStream> {
  static constexpr int copyOptimization = 1;  // NOLINT(readability-identifier-naming)
};

// Indentation is half of a snapshot's bytes, so it is passed over in longer steps. The text must be padded for that.
template <>
inline void rapidjson::SkipWhitespace(InsituStringStream& is) {
  constexpr uint64_t kSpaces = 0x2020'2020'2020'2020U;
  char* at = is.src_;
  while (*at <= ' ' && (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t')) {
    ++at;
    uint64_t word = 0;
    std::memcpy(&word, at, sizeof word);
    const uint64_t others = word ^ kSpaces;
    at += (std::endian::native == std::endian::little ? std::countr_zero(others) : std::countl_zero(others)) / 8;
  }
  is.src_ = at;
}

namespace {

using Document = rapidjson::GenericDocument<rapidjson::UTF8<>, JsonAllocator>;
using rapidjson::SizeType;

// RapidJSON 1.1.0's own conversion reads outside its tables on a very small or very large number.
constexpr unsigned kFlags = rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseValidateEncodingFlag;

// A larger copy would show in the agent's peak memory.
constexpr size_t kMostCopiedBytes = size_t{256} << 10U;

// Why a handler has stopped the parser: at the nesting limit, before recursion can exhaust the stack, or else this.
struct Progress {
  int depth = 0;
  const char* problem = "";

  // Like every handler's answer, each says whether the parser may go on.
  bool Descend() { return ++depth <= kMaxNesting; }
  bool Ascend() { return --depth >= 0; }
};

// NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): that is how RapidJSON's handlers override.
struct BoundedBuilder : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, BoundedBuilder>, Progress {
  explicit BoundedBuilder(Document& target) : document(target) {}
  Document& document;
  bool may_have_escapes = true;

  bool Null() const { return document.Null(); }
  bool Bool(bool value) const { return document.Bool(value); }
  bool RawNumber(const char* text, SizeType size, bool /*copy*/) {
    if (const auto whole = ParseInteger<int64_t>({text, size})) return document.Int64(*whole);
    if (const auto large = ParseInteger<uint64_t>({text, size})) return document.Uint64(*large);
    double number = 0;
    problem = "A number is out of range.";
    return std::from_chars(text, text + size, number).ec == std::errc() && document.Double(number);
  }
  // Keys too. RapidJSON turns the second half of a surrogate pair, standing alone, into bytes that are not UTF-8.
  bool String(const char* text, SizeType size, bool /*copy*/) {
    const std::string_view bytes(text, size);
    if (!may_have_escapes) return document.String(text, size, /*copy=*/true);
    problem = "An escape is half of a surrogate pair.";
    for (size_t at = bytes.find('\xed'); at != std::string_view::npos; at = bytes.find('\xed', at + 1)) {
      if (static_cast<unsigned char>(bytes[at + 1]) >= 0xa0) return false;
    }
    return document.String(text, size, /*copy=*/true);
  }
  bool StartObject() { return Descend() && document.StartObject(); }
  bool StartArray() { return Descend() && document.StartArray(); }
  bool EndObject(SizeType count) { return Ascend() && document.EndObject(count); }
  bool EndArray(SizeType count) { return Ascend() && document.EndArray(count); }
};

// Notes where each object in the top-level "items" starts and ends.
struct ItemFinder : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, ItemFinder>, Progress {
  const rapidjson::MemoryStream* stream = nullptr;
  std::vector<std::pair<size_t, size_t>> spans;
  bool in_items = false;

  bool Key(const char* text, SizeType size, bool /*copy*/) {
    if (depth == 1) in_items = std::string_view(text, size) == "items";
    return true;
  }
  bool StartObject() {
    if (in_items && depth == 2) spans.emplace_back(stream->Tell() - 1, 0);
    return Descend();
  }
  bool EndObject(SizeType /*count*/) {
    if (in_items && depth == 3) spans.back().second = stream->Tell();
    return Ascend();
  }
  bool StartArray() { return Descend(); }
  bool EndArray(SizeType /*count*/) { return Ascend(); }
};
// NOLINTEND(bugprone-derived-method-shadowing-base-method)

[[noreturn]] void FailAt(std::string_view text, size_t offset, std::string_view cause) {
  Fail("line {}: {}", std::ranges::count(text.substr(0, offset), '\n') + 1, cause);
}

// Eight bytes at a time.
bool IsAscii(std::string_view text) {
  uint64_t bits = 0;
  for (uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, std::to_address(text.begin()), sizeof word);
    bits |= word;
  }
  for (const char byte : text) bits |= static_cast<unsigned char>(byte);
  return (bits & 0x8080'8080'8080'8080U) == 0;
}

// Reads one value, from where the stream stands.
template <unsigned Flags, typename Handler>
void ReadValue(std::string_view text, rapidjson::MemoryStream& stream, Handler& handler) {
  const rapidjson::ParseResult result = rapidjson::Reader().Parse<Flags>(stream, handler);
  if (!result.IsError()) return;
  if (handler.depth > kMaxNesting)
    FailAt(text, result.Offset(), fmt::format("nested deeper than the limit of {}", kMaxNesting));
  const char* problem = GetParseError_En(result.Code());
  if (text.substr(std::min(result.Offset(), text.size())).starts_with('/')) problem = "It takes no comments.";
  if (result.Code() == rapidjson::kParseErrorTermination) problem = handler.problem;
  FailAt(text, result.Offset(), fmt::format("not valid JSON: {}", problem));
}

template <typename Handler>
void Read(std::string_view text, rapidjson::MemoryStream& stream, Handler& handler) {
  // Checking the encoding byte by byte is a quarter of the parser's work, and nearly all input is ASCII.
  if (IsAscii(text)) {
    ReadValue<kFlags & ~unsigned{rapidjson::kParseValidateEncodingFlag}>(text, stream, handler);
  } else {
    ReadValue<kFlags>(text, stream, handler);
  }
  // RapidJSON takes a NUL for the end of the input.
  if (stream.Tell() != text.size()) FailAt(text, stream.Tell(), "not valid JSON: A NUL byte.");
}

// RapidJSON is much faster on a text that it may write to. False if that was not tried, or the text is not valid.
bool ReadScratchCopy(std::string_view text, Document& document) {
  if (text.size() > kMostCopiedBytes || !IsAscii(text)) return false;
  bool is_valid = false;
  auto generate = [&](Document& target) {
    std::string copy(text.size() + sizeof(uint64_t), '\0');  // Padded for SkipWhitespace.
    text.copy(copy.data(), text.size());
    rapidjson::InsituStringStream stream(copy.data());
    BoundedBuilder builder(target);
    builder.may_have_escapes = text.find('\\') != std::string_view::npos;
    constexpr unsigned kInPlace = rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseInsituFlag;
    is_valid = !rapidjson::Reader().Parse<kInPlace>(stream, builder).IsError() && stream.Tell() == text.size();
    return is_valid;
  };
  document.Populate(generate);
  return is_valid;
}

}  // namespace

Json Json::Parse(std::string_view text) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  auto generate = [&](Document& document) {
    rapidjson::MemoryStream stream(text.data(), text.size());
    BoundedBuilder builder(document);
    Read(text, stream, builder);
    return true;
  };
  Document document;
  if (!ReadScratchCopy(text, document)) document.Populate(generate);
  Json json;
  json.raw_.Swap(document);
  return json;
}

std::vector<Json> ParseJsonStream(std::string_view text) {
  std::vector<Json> values;
  // Mostly there is one, and then nothing need look for its end first.
  try {
    values.push_back(Json::Parse(text));
    return values;
  } catch (const std::runtime_error&) {
    rapidjson::MemoryStream stream(text.data(), text.size());
    for (size_t start = 0; start < text.size(); start = stream.Tell()) {
      // Each of the joined files may have one.
      if (text.substr(start).starts_with(kByteOrderMark)) stream.src_ += kByteOrderMark.size();
      ItemFinder finder;
      finder.stream = &stream;
      ReadValue<kFlags | rapidjson::kParseStopWhenDoneFlag>(text, stream, finder);
      rapidjson::SkipWhitespace(stream);
      const std::string_view one = text.substr(start, stream.Tell() - start);
      if (one.size() == text.size()) throw;
      values.push_back(WithContext(fmt::format("document {}", values.size() + 1), [&] { return Json::Parse(one); }));
    }
    return values;
  }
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
