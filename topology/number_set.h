#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace topology {

// A set of small numbers, as bits. It does the work of every IdSet, so that the program holds this code only once.
class NumberSet {
 public:
  // Numbers are below this. Linux supports 8,192 CPUs.
  static constexpr unsigned kLimit = 65536;

  static NumberSet Parse(std::string_view list);
  static NumberSet ParseMask(std::string_view mask);
  std::string ToString() const;

  // Fails for a number that is negative or not below kLimit.
  void Insert(int64_t number);
  void Erase(unsigned number);
  bool Contains(unsigned number) const;
  bool Overlaps(const NumberSet& other) const;
  size_t CountCommon(const NumberSet& other) const;
  bool empty() const { return words_.empty(); }
  // The lowest member that is not below `number`; kLimit if there is none.
  unsigned NextFrom(unsigned number) const;

  NumberSet& operator|=(const NumberSet& other);
  NumberSet& operator&=(const NumberSet& other);
  NumberSet& operator-=(const NumberSet& other);
  bool operator==(const NumberSet&) const = default;

 private:
  void InsertRange(unsigned first, unsigned last);
  void DropEmptyWords();

  std::vector<uint64_t> words_;  // The last is never zero, so equal sets have equal words.
};

}  // namespace topology
