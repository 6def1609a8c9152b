#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace estimator {

// A set of small numbers. Unlike topology::IdSet it has no upper limit.
class Marks {
 public:
  void Insert(size_t mark) {
    words_.resize(std::max(words_.size(), (mark / kWordBits) + 1));
    words_[mark / kWordBits] |= BitOf(mark);
  }

  bool Contains(size_t mark) const {
    return mark / kWordBits < words_.size() && (words_[mark / kWordBits] & BitOf(mark)) != 0;
  }

  void Unite(const Marks& other) {
    words_.resize(std::max(words_.size(), other.words_.size()));
    for (size_t i = 0; i < other.words_.size(); ++i) words_[i] |= other.words_[i];
  }

 private:
  static constexpr size_t kWordBits = 64;
  static uint64_t BitOf(size_t mark) { return uint64_t{1} << (mark % kWordBits); }

  std::vector<uint64_t> words_;
};

}  // namespace estimator
