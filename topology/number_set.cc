#include "topology/number_set.h"

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "base/text.h"
#include "topology/count_bits.h"

namespace topology {
namespace {

constexpr unsigned kWordBits = 64;
constexpr size_t kWordsInSmallestAllocation = 3;  // glibc's malloc gives no less.

uint64_t Bit(unsigned number) { return uint64_t{1} << (number % kWordBits); }

}  // namespace

NumberSet NumberSet::Parse(std::string_view list) {
  NumberSet set;
  // Not with Split, whose list costs more than the set. A cluster's snapshots hold millions of these.
  for (size_t start = 0, end = 0; start < list.size(); start = end + 1) {
    end = std::min(list.find(',', start), list.size());
    const std::string_view range = Trim(list.substr(start, end - start));
    if (range.empty()) continue;
    const size_t dash = range.find('-');
    const auto first = ParseInteger<unsigned>(range.substr(0, dash));
    const auto last = dash == std::string_view::npos ? first : ParseInteger<unsigned>(range.substr(dash + 1));
    if (!first || !last || *first > *last || *last >= kLimit) {
      Fail("\"{}\" is not a list of ids below {}, such as 0-3,8", Excerpt(list), kLimit);
    }
    set.InsertRange(*first, *last);
  }
  return set;
}

NumberSet NumberSet::ParseMask(std::string_view mask) {
  NumberSet set;
  const auto words = Split(mask, ',');
  for (size_t i = 0; i < words.size(); ++i) {
    const auto word = ParseInteger<uint32_t>(words[words.size() - 1 - i], 16);
    if (!word) Fail("\"{}\" is not a hexadecimal mask", Excerpt(mask));
    for (unsigned bit = 0; bit < 32; ++bit) {
      if (((*word >> bit) & 1U) != 0) set.Insert((static_cast<int64_t>(i) * 32) + bit);
    }
  }
  return set;
}

std::string NumberSet::ToString() const {
  std::string list;
  for (unsigned first = NextFrom(0); first != kLimit;) {
    unsigned last = first;
    while (Contains(last + 1)) ++last;
    if (!list.empty()) list += ',';
    list += std::to_string(first);
    if (last != first) list.append("-").append(std::to_string(last));
    first = NextFrom(last + 1);
  }
  return list;
}

void NumberSet::Insert(int64_t number) {
  if (number < 0 || number >= kLimit) Fail("id {} is not between 0 and {}", number, kLimit - 1);
  const size_t word = static_cast<size_t>(number) / kWordBits;
  if (words_.empty()) words_.reserve(std::max(word + 1, kWordsInSmallestAllocation));
  if (word >= words_.size()) words_.resize(word + 1);
  words_[word] |= Bit(static_cast<unsigned>(number));
}

void NumberSet::InsertRange(unsigned first, unsigned last) {
  Insert(last);  // Makes room for all of them.
  for (unsigned number = first; number < last;) {
    const bool whole_word = number % kWordBits == 0 && last - number >= kWordBits;
    words_[number / kWordBits] |= whole_word ? ~uint64_t{0} : Bit(number);
    number += whole_word ? kWordBits : 1;
  }
}

void NumberSet::Erase(unsigned number) {
  if (!Contains(number)) return;
  words_[number / kWordBits] &= ~Bit(number);
  DropEmptyWords();
}

bool NumberSet::Contains(unsigned number) const {
  return number / kWordBits < words_.size() && (words_[number / kWordBits] & Bit(number)) != 0;
}

bool NumberSet::Overlaps(const NumberSet& other) const {
  for (size_t i = 0; i < std::min(words_.size(), other.words_.size()); ++i) {
    if ((words_[i] & other.words_[i]) != 0) return true;
  }
  return false;
}

size_t NumberSet::CountCommon(const NumberSet& other) const {
  size_t count = 0;
  for (size_t i = 0; i < std::min(words_.size(), other.words_.size()); ++i) {
    // Most words of a core or a cache are empty.
    if (const uint64_t both = words_[i] & other.words_[i]; both != 0) count += static_cast<size_t>(CountBits(both));
  }
  return count;
}

NumberSet& NumberSet::operator|=(const NumberSet& other) {
  words_.resize(std::max(words_.size(), other.words_.size()));
  for (size_t i = 0; i < other.words_.size(); ++i) words_[i] |= other.words_[i];
  return *this;
}

NumberSet& NumberSet::operator&=(const NumberSet& other) {
  words_.resize(std::min(words_.size(), other.words_.size()));
  for (size_t i = 0; i < words_.size(); ++i) words_[i] &= other.words_[i];
  DropEmptyWords();
  return *this;
}

NumberSet& NumberSet::operator-=(const NumberSet& other) {
  for (size_t i = 0; i < std::min(words_.size(), other.words_.size()); ++i) words_[i] &= ~other.words_[i];
  DropEmptyWords();
  return *this;
}

unsigned NumberSet::NextFrom(unsigned number) const {
  uint64_t from = ~(Bit(number) - 1);
  for (unsigned word = number / kWordBits; word < words_.size(); ++word, from = ~uint64_t{0}) {
    if (const uint64_t bits = words_[word] & from; bits != 0) {
      return (word * kWordBits) + static_cast<unsigned>(std::countr_zero(bits));
    }
  }
  return kLimit;
}

void NumberSet::DropEmptyWords() {
  while (!words_.empty() && words_.back() == 0) words_.pop_back();
}

}  // namespace topology
