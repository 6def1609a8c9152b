#include "topology/id_set.h"

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "base/text.h"

namespace topology {
namespace {

constexpr unsigned kWordBits = 64;

uint64_t Bit(unsigned id) { return uint64_t{1} << (id % kWordBits); }

}  // namespace

IdSet::IdSet(std::initializer_list<unsigned> ids) {
  for (const unsigned id : ids) Insert(id);
}

IdSet IdSet::Parse(std::string_view list) {
  IdSet set;
  for (const std::string_view range : Split(list, ',')) {
    const size_t dash = range.find('-');
    const auto first = ParseInteger<unsigned>(range.substr(0, dash));
    const auto last = dash == std::string_view::npos ? first : ParseInteger<unsigned>(range.substr(dash + 1));
    if (!first || !last || *first > *last || *last >= kLimit) {
      Fail("\"{}\" is not a list of ids below {}, such as 0-3,8", Excerpt(list), kLimit);
    }
    set.Insert(*last);
    for (unsigned id = *first; id < *last;) {
      const bool whole_word = id % kWordBits == 0 && *last - id >= kWordBits;
      set.words_[id / kWordBits] |= whole_word ? ~uint64_t{0} : Bit(id);
      id += whole_word ? kWordBits : 1;
    }
  }
  return set;
}

IdSet IdSet::ParseMask(std::string_view mask) {
  IdSet set;
  const auto words = Split(mask, ',');
  for (size_t i = 0; i < words.size(); ++i) {
    const auto word = ParseInteger<uint32_t>(words[words.size() - 1 - i], 16);
    if (!word) Fail("\"{}\" is not a hexadecimal mask", Excerpt(mask));
    for (uint32_t bits = *word; bits != 0; bits &= bits - 1) {
      set.Insert((static_cast<int64_t>(i) * 32) + std::countr_zero(bits));
    }
  }
  return set;
}

std::string IdSet::ToString() const {
  std::string list;
  for (unsigned first = front(); first != kLimit;) {
    unsigned last = first;
    while (Contains(last + 1)) ++last;
    if (!list.empty()) list += ',';
    list += std::to_string(first);
    if (last != first) list.append("-").append(std::to_string(last));
    first = NextFrom(last + 1);
  }
  return list;
}

void IdSet::Insert(int64_t id) {
  if (id < 0 || id >= kLimit) Fail("id {} is not between 0 and {}", id, kLimit - 1);
  const size_t word = static_cast<size_t>(id) / kWordBits;
  if (word >= words_.size()) words_.resize(word + 1);
  words_[word] |= Bit(static_cast<unsigned>(id));
}

void IdSet::Erase(unsigned id) {
  if (!Contains(id)) return;
  words_[id / kWordBits] &= ~Bit(id);
  DropEmptyWords();
}

bool IdSet::Contains(unsigned id) const {
  return id / kWordBits < words_.size() && (words_[id / kWordBits] & Bit(id)) != 0;
}

size_t IdSet::CountCommon(const IdSet& other) const {
  size_t count = 0;
  for (size_t i = 0; i < std::min(words_.size(), other.words_.size()); ++i) {
    // Counting is a call on a baseline x86-64, and most words of a core or a cache are empty.
    if (const uint64_t both = words_[i] & other.words_[i]; both != 0) count += static_cast<size_t>(std::popcount(both));
  }
  return count;
}

IdSet& IdSet::operator|=(const IdSet& other) {
  words_.resize(std::max(words_.size(), other.words_.size()));
  for (size_t i = 0; i < other.words_.size(); ++i) words_[i] |= other.words_[i];
  return *this;
}

IdSet& IdSet::operator&=(const IdSet& other) {
  words_.resize(std::min(words_.size(), other.words_.size()));
  for (size_t i = 0; i < words_.size(); ++i) words_[i] &= other.words_[i];
  DropEmptyWords();
  return *this;
}

IdSet& IdSet::operator-=(const IdSet& other) {
  for (size_t i = 0; i < std::min(words_.size(), other.words_.size()); ++i) words_[i] &= ~other.words_[i];
  DropEmptyWords();
  return *this;
}

unsigned IdSet::NextFrom(unsigned id) const {
  uint64_t from = ~(Bit(id) - 1);
  for (unsigned word = id / kWordBits; word < words_.size(); ++word, from = ~uint64_t{0}) {
    if (const uint64_t bits = words_[word] & from; bits != 0) {
      return (word * kWordBits) + static_cast<unsigned>(std::countr_zero(bits));
    }
  }
  return kLimit;
}

void IdSet::DropEmptyWords() {
  while (!words_.empty() && words_.back() == 0) words_.pop_back();
}

}  // namespace topology
