#include <yaml.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.h"
#include "base/format/json_stream.h"
#include "base/format/yaml.h"
#include "base/text.h"

namespace {

// Text from a web page has these where it shows spaces.
constexpr std::string_view kNoBreakSpace = "\xc2\xa0";

std::string_view TextOf(const yaml_char_t* text) { return text == nullptr ? "" : reinterpret_cast<const char*>(text); }

bool IsOneOf(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, text) != words.end();
}

Json ResolveNumber(std::string_view text) {
  std::string digits(text);
  std::erase(digits, '_');
  const bool negative = digits.starts_with('-');
  std::string_view magnitude = digits;
  if (negative || digits.starts_with('+')) magnitude.remove_prefix(1);
  if (magnitude.starts_with('-')) return text;
  for (const auto& [prefix, base] :
       {std::pair<std::string_view, int>{"0x", 16}, {"0o", 8}, {"0b", 2}, {"0", 8}, {"", 10}}) {
    if (!magnitude.starts_with(prefix)) continue;
    const auto value = ParseInteger<uint64_t>(magnitude.substr(prefix.size()), base);
    if (value && *value <= INT64_MAX) return negative ? -static_cast<int64_t>(*value) : static_cast<int64_t>(*value);
  }
  double value = 0;
  const char* const end = std::to_address(magnitude.end());
  const auto [stop, error] = std::from_chars(std::to_address(magnitude.begin()), end, value);
  if (error != std::errc() || stop != end || !std::isfinite(value)) return text;
  if (negative) value = -value;
  // kubectl sends 2.0 and 1e3 as whole numbers.
  if (value == std::trunc(value) && std::abs(value) < 1e18) return static_cast<int64_t>(value);
  return value;
}

// Turns libyaml's events into JSON values.
class Reader {
 public:
  Reader(std::string_view text, size_t max_bytes, size_t& bytes_used)
      : text_(text), max_bytes_(max_bytes), bytes_(bytes_used) {
    yaml_parser_initialize(&parser_);
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(text.data()), text.size());
  }
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  std::vector<Json> ReadDocuments() {
    std::vector<Json> documents;
    while (Next() != YAML_STREAM_END_EVENT) {
      if (event_.type != YAML_DOCUMENT_START_EVENT) continue;
      anchors_.clear();
      Next();
      documents.push_back(ReadNode(0));
    }
    return documents;
  }

 private:
  struct Anchor {
    Json value;
    size_t weight = 0;  // About the bytes that writing it out would take.
    int height = 0;
  };

  yaml_event_type_t Next() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) != 0) return event_.type;
    const char* problem = parser_.problem != nullptr ? parser_.problem : "out of memory";
    if (parser_.error == YAML_READER_ERROR)
      Fail({.cause = fmt::format("line {}: not valid text: {}", LineAt(parser_.problem_offset), problem),
            .fix = "save it as UTF-8"});
    Fail("line {}: not valid YAML: {}{}", parser_.problem_mark.line + 1, problem, LikelyCause());
  }

  size_t LineAt(size_t offset) const {
    return static_cast<size_t>(std::ranges::count(text_.substr(0, offset), '\n')) + 1;
  }

  std::string LikelyCause() const {
    const yaml_char_t next = parser_.buffer.pointer < parser_.buffer.last ? *parser_.buffer.pointer : 0;
    if (next == '\t') return " (indent with spaces, not tabs)";
    if (next == '`') return " (if these are Markdown's backticks, delete them)";
    const size_t space = text_.find(kNoBreakSpace);
    if (space == std::string_view::npos || LineAt(space) > parser_.problem_mark.line + 1) return "";
    return fmt::format(" (line {} has a no-break space, which YAML does not take for a space)", LineAt(space));
  }

  [[noreturn]] void Reject(std::string_view cause, std::string_view fix = "") const {
    Fail({.cause = fmt::format("line {}: {}", event_.start_mark.line + 1, cause), .fix = std::string(fix)});
  }

  void Reach(int depth) {
    if (depth > kMaxNesting) Reject(fmt::format("nested deeper than the limit of {}", kMaxNesting));
    deepest_ = std::max(deepest_, depth);
  }

  // Every copy of a value counts against the size limit.
  void ChargeCopy(size_t weight) {
    bytes_ += weight;
    if (bytes_ > max_bytes_) Reject(fmt::format("its aliases expand past the limit of {} MiB", max_bytes_ >> 20U));
  }

  Json ReadNode(int depth) {
    if (event_.type == YAML_ALIAS_EVENT) return ExpandAlias(depth);
    // The anchor is the first member of each kind of node's event.
    const std::string anchor(TextOf(event_.data.scalar.anchor));
    const size_t weight_before = weight_;
    const int deepest_before = std::exchange(deepest_, depth);
    weight_ += kNodeWeight;
    Json value;
    if (event_.type == YAML_SCALAR_EVENT)
      value = ReadScalar();
    else if (event_.type == YAML_SEQUENCE_START_EVENT)
      value = ReadSequence(depth + 1);
    else
      value = ReadMapping(depth + 1);
    if (!anchor.empty()) {
      ChargeCopy(weight_ - weight_before);
      anchors_[anchor] = {value, weight_ - weight_before, deepest_ - depth};
    }
    deepest_ = std::max(deepest_, deepest_before);
    return value;
  }

  Json ExpandAlias(int depth) {
    const auto name = TextOf(event_.data.alias.anchor);
    const auto found = anchors_.find(name);
    if (found == anchors_.end()) Reject(fmt::format("no anchor &{} stands before this alias", Excerpt(name)));
    Reach(depth + found->second.height);
    weight_ += found->second.weight;
    ChargeCopy(found->second.weight);
    return found->second.value;
  }

  Json ReadScalar() {
    const auto& scalar = event_.data.scalar;
    const std::string_view text(reinterpret_cast<const char*>(scalar.value), scalar.length);
    weight_ += text.size();
    // Indented with these, a key would silently belong to another mapping.
    if (scalar.style == YAML_PLAIN_SCALAR_STYLE && text.starts_with(kNoBreakSpace))
      Reject("a no-break space stands where YAML needs a plain one");
    const auto tag = TextOf(scalar.tag);
    const bool typed = tag.empty() ? scalar.style == YAML_PLAIN_SCALAR_STYLE
                                   : IsOneOf(tag, {YAML_INT_TAG, YAML_FLOAT_TAG, YAML_BOOL_TAG, YAML_NULL_TAG});
    return typed ? ResolvePlainScalar(text) : Json(text);
  }

  Json ReadSequence(int depth) {
    Reach(depth);
    std::vector<Json> items;
    while (Next() != YAML_SEQUENCE_END_EVENT) items.push_back(ReadNode(depth));
    return Json::Array(std::move(items));
  }

  Json ReadMapping(int depth) {
    Reach(depth);
    std::vector<std::pair<std::string, Json>> members;
    std::set<std::string, std::less<>> keys;
    std::vector<Json> merged;
    while (Next() != YAML_MAPPING_END_EVENT) {
      const bool merge = event_.type == YAML_SCALAR_EVENT && event_.data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
                         TextOf(event_.data.scalar.value) == "<<";
      const std::string key = ReadKey(depth);
      if (!merge && !keys.insert(key).second) Reject(fmt::format("the key \"{}\" is given twice", Excerpt(key)));
      Next();
      if (merge) {
        merged.push_back(ReadNode(depth));
      } else {
        members.emplace_back(key, ReadNode(depth));
      }
    }
    for (const Json& sources : merged) {
      for (const JsonView source : sources.View().IsArray() ? sources.View().Items() : std::vector{sources.View()}) {
        if (!source.IsObject()) Reject("a merge key (<<) takes a mapping or a list of them");
        for (const auto& [key, value] : source.Members()) {
          if (keys.emplace(key).second) members.emplace_back(key, Json(value));
        }
      }
    }
    return Json::Object(std::move(members));
  }

  std::string ReadKey(int depth) {
    const Json key = ReadNode(depth);
    if (key.View().IsObject() || key.View().IsArray()) {
      Reject("a key must be text", "if this is a template ({{ ... }}), render it first");
    }
    return key.View().IsString() ? key.View().String() : key.Dump();
  }

  // What a value takes in memory, so that the limit bounds memory too.
  static constexpr size_t kNodeWeight = sizeof(RawJson);

  yaml_parser_t parser_{};
  yaml_event_t event_{};
  std::map<std::string, Anchor, std::less<>> anchors_;
  std::string_view text_;
  size_t max_bytes_;
  size_t& bytes_;  // The text itself has been counted.
  size_t weight_ = 0;
  int deepest_ = 0;
};

// Files that were joined into one bring a byte order mark each, and libyaml expects one at the start only.
std::vector<Json> ReadYaml(std::string_view text, size_t max_bytes, size_t& bytes_used) {
  const std::string mark = "\n" + std::string(kByteOrderMark);
  std::string joined;
  for (size_t at = text.find(mark); at != std::string_view::npos; at = text.find(mark)) {
    joined += text.substr(0, at + 1);
    text.remove_prefix(at + mark.size());
  }
  return Reader(joined.empty() ? text : joined.append(text), max_bytes, bytes_used).ReadDocuments();
}

}  // namespace

Json ResolvePlainScalar(std::string_view text) {
  if (IsOneOf(text, {"", "~", "null", "Null", "NULL"})) return {};
  if (IsOneOf(text, {"true", "True", "TRUE", "yes", "Yes", "YES", "y", "Y", "on", "On", "ON"})) return true;
  if (IsOneOf(text, {"false", "False", "FALSE", "no", "No", "NO", "n", "N", "off", "Off", "OFF"})) return false;
  return std::string_view("0123456789+-.").find(text.front()) == std::string_view::npos ? Json(text)
                                                                                        : ResolveNumber(text);
}

std::vector<Json> ParseDocuments(std::string_view text, size_t max_bytes) {
  size_t bytes_used = 0;
  return ParseDocuments(text, max_bytes, bytes_used);
}

std::vector<Json> ParseDocuments(std::string_view text, size_t max_bytes, size_t& bytes_used) {
  bytes_used += text.size();
  if (bytes_used > max_bytes) Fail("larger than the limit of {} MiB", max_bytes >> 20U);
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  if (Trim(text).empty()) return {};
  if (!Trim(text).starts_with('{') && !text.starts_with("//")) return ReadYaml(text, max_bytes, bytes_used);
  // Like kubectl, try what opens with a brace as JSON first: that is faster, and YAML lacks two of its escapes.
  try {
    return ParseJsonStream(text);
  } catch (const std::runtime_error& as_json) {
    try {
      return ReadYaml(text, max_bytes, bytes_used);
    } catch (const std::runtime_error&) {
      if (text.find("\":") == std::string_view::npos || text.find("\n---") != std::string_view::npos) throw;
      Fail(ProblemOf(as_json));
    }
  }
}

Json ParseDocument(std::string_view text, size_t max_bytes) {
  std::vector<Json> documents = ParseDocuments(text, max_bytes);
  std::erase_if(documents, [](const Json& document) { return !document.View().Exists(); });
  if (documents.size() > 1) Fail("expected one document, found {}", documents.size());
  return documents.empty() ? Json() : std::move(documents.front());
}
