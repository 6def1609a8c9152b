#include <yaml.h>

#include <algorithm>

#include "base/error.h"
#include "base/format/yaml.h"

namespace {

// Unquoted, other readers would take these for a number, a time or a date, if we would not. A leading
// no-break space would look like a wrong indent.
bool NeedsQuotes(std::string_view text) {
  return !ResolvePlainScalar(text).View().IsString() || text == "<<" || text == "=" || text.starts_with('.') ||
         text.starts_with("\u00a0") || text.find_first_not_of("0123456789:.-+_TZ ") == std::string_view::npos;
}

bool FitsOneLine(JsonView value) {
  const auto is_scalar = [](JsonView part) { return !part.IsObject() && !part.IsArray(); };
  if (value.IsObject())
    return std::ranges::all_of(value.Members(), is_scalar, &std::pair<std::string_view, JsonView>::second) &&
           value.Dump().size() <= 72;
  return std::ranges::all_of(value.Items(), [&](JsonView item) { return is_scalar(item) && item.Dump().size() <= 16; });
}

class Emitter {
 public:
  explicit Emitter(YamlStyle style) : compact_(style == YamlStyle::kCompact) {
    yaml_emitter_initialize(&emitter_);
    yaml_emitter_set_output(&emitter_, Append, &text_);
    yaml_emitter_set_unicode(&emitter_, 1);
    yaml_emitter_set_width(&emitter_, -1);
  }
  Emitter(const Emitter&) = delete;
  Emitter& operator=(const Emitter&) = delete;
  ~Emitter() { yaml_emitter_delete(&emitter_); }

  std::string Document(JsonView value) {
    Emit(yaml_stream_start_event_initialize(&event_, YAML_UTF8_ENCODING));
    Emit(yaml_document_start_event_initialize(&event_, nullptr, nullptr, nullptr, 1));
    Node(value);
    Emit(yaml_document_end_event_initialize(&event_, 1));
    Emit(yaml_stream_end_event_initialize(&event_));
    return text_;
  }

 private:
  static int Append(void* text, unsigned char* bytes, size_t size) {
    static_cast<std::string*>(text)->append(reinterpret_cast<const char*>(bytes), size);
    return 1;
  }

  void Emit(int initialized) {
    if (initialized == 0 || yaml_emitter_emit(&emitter_, &event_) == 0) Fail("cannot write YAML: text is not UTF-8");
  }

  void Scalar(const std::string& text, bool quoted) {
    Emit(yaml_scalar_event_initialize(&event_, nullptr, nullptr, reinterpret_cast<const yaml_char_t*>(text.c_str()),
                                      static_cast<int>(text.size()), 1, 1,
                                      quoted ? YAML_DOUBLE_QUOTED_SCALAR_STYLE : YAML_ANY_SCALAR_STYLE));
  }

  void Node(JsonView value) {
    const auto flows = [&] { return compact_ && FitsOneLine(value); };
    if (value.IsObject()) {
      Emit(yaml_mapping_start_event_initialize(&event_, nullptr, nullptr, 1,
                                               flows() ? YAML_FLOW_MAPPING_STYLE : YAML_BLOCK_MAPPING_STYLE));
      for (const auto& [key, member] : value.Members()) {
        Scalar(std::string(key), NeedsQuotes(key));
        Node(member);
      }
      Emit(yaml_mapping_end_event_initialize(&event_));
    } else if (value.IsArray()) {
      Emit(yaml_sequence_start_event_initialize(&event_, nullptr, nullptr, 1,
                                                flows() ? YAML_FLOW_SEQUENCE_STYLE : YAML_BLOCK_SEQUENCE_STYLE));
      for (const JsonView item : value.Items()) Node(item);
      Emit(yaml_sequence_end_event_initialize(&event_));
    } else if (value.IsString()) {
      const std::string text = value.String();
      Scalar(text, NeedsQuotes(text));
    } else {
      Scalar(value.Dump(), false);
    }
  }

  bool compact_;
  yaml_emitter_t emitter_{};
  yaml_event_t event_{};
  std::string text_;
};

}  // namespace

std::string ToYaml(JsonView value, YamlStyle style) { return Emitter(style).Document(value); }
