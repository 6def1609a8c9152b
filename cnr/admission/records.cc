#include "cnr/admission/records.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "kube/objects/quantity.h"

namespace cnr {
namespace {

constexpr std::string_view kEmptyWord = "-";

}  // namespace

RecordWriter& RecordWriter::Record(std::string_view kind) {
  text_.append(kind).push_back(';');
  return *this;
}

RecordWriter& RecordWriter::Word(std::string_view word) {
  text_.back() = ' ';
  for (const char c : word.empty() ? kEmptyWord : word) text_.push_back(c == ' ' || c == ';' ? '_' : c);
  text_.push_back(';');
  return *this;
}

Record::Record(std::string_view text) : words_(Split(text, ' ')) {
  std::ranges::replace(words_, kEmptyWord, std::string_view());
}

std::string_view Record::Word(size_t position) const {
  if (position + 1 >= words_.size()) Fail("a record \"{}\" has too few words", Excerpt(kind()));
  return words_[position + 1];
}

std::vector<std::string_view> Record::WordsFrom(size_t position) const {
  return {words_.begin() + static_cast<std::ptrdiff_t>(std::min(position + 1, words_.size())), words_.end()};
}

std::vector<Record> SplitRecords(std::string_view text) {
  std::vector<Record> records;
  for (const std::string_view one : Split(text, ';')) {
    const Record& record = records.emplace_back(one);
    if (record.kind() != "needs") continue;
    FailUnavailable({.cause = fmt::format("it needs a reader that knows \"{}\"", Excerpt(record.Word(0))),
                     .fix = "upgrade this program to the agent's release"});
  }
  return records;
}

int64_t ParseNumber(std::string_view word, int64_t lowest, int64_t highest) {
  const auto number = ParseInteger<int64_t>(word);
  if (!number || *number < lowest || *number > highest)
    Fail("\"{}\" is not a number from {} to {}", Excerpt(word), lowest, highest);
  return *number;
}

topology::Bytes ParseSize(std::string_view word) {
  const topology::Bytes size = kube::Quantity::Parse(word).Value();
  if (size < 0 || size > topology::Bytes{1} << 50U) Fail("\"{}\" is not a size from 0 to 1Pi", Excerpt(word));
  return size;
}

std::string SizeWord(topology::Bytes size) {
  return kube::Quantity::Bytes(std::max<topology::Bytes>(size, 0)).ToString();
}

}  // namespace cnr
