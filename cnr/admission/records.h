// The text form of the admission state: records that end in ';', each a kind and then words, with spaces between.
// It is not JSON, whose quotes would each be escaped inside an attribute, and double the size of a pod's record.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "topology/machine.h"

namespace cnr {

class RecordWriter {
 public:
  // Starts the next record.
  RecordWriter& Record(std::string_view kind);
  // An empty word is written as "-". A separator in it becomes '_'.
  RecordWriter& Word(std::string_view word);

  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

// It points into the text.
class Record {
 public:
  explicit Record(std::string_view text);

  std::string_view kind() const { return words_.front(); }
  // Counted from 0, after the kind. Fails if there is none at that position.
  std::string_view Word(size_t position) const;
  std::vector<std::string_view> WordsFrom(size_t position) const;

 private:
  std::vector<std::string_view> words_;  // Never empty.
};

// Fails as unavailable on a record "needs", by which a later writer marks what a reader must not pass over.
std::vector<Record> SplitRecords(std::string_view text);

// Each fails on anything else.
int64_t ParseNumber(std::string_view word, int64_t lowest, int64_t highest);
topology::Bytes ParseSize(std::string_view word);
std::string SizeWord(topology::Bytes size);

}  // namespace cnr
