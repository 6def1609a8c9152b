#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

namespace topology {

// The kernel's numbers, never positions: they have gaps, and 0 may be missing.
using CpuId = unsigned;
using NumaId = unsigned;
using SocketId = unsigned;

// A set of CPU or NUMA node ids. Iterates in ascending order.
class IdSet {
 public:
  // Ids are below this. Linux supports 8,192 CPUs.
  static constexpr unsigned kLimit = 65536;

  class Iterator {
   public:
    using iterator_category = std::forward_iterator_tag;
    using value_type = unsigned;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    Iterator(const IdSet* set, unsigned id) : set_(set), id_(id) {}
    unsigned operator*() const { return id_; }
    Iterator& operator++() {
      id_ = set_->NextFrom(id_ + 1);
      return *this;
    }
    Iterator operator++(int) {
      const Iterator before = *this;
      ++*this;
      return before;
    }
    bool operator==(const Iterator& other) const { return id_ == other.id_; }

   private:
    const IdSet* set_ = nullptr;
    unsigned id_ = kLimit;
  };

  IdSet() = default;
  IdSet(std::initializer_list<unsigned> ids);

  // The kernel's list form, "0-3,8". Empty text is the empty set.
  static IdSet Parse(std::string_view list);
  // The kernel's mask form: 32-bit hexadecimal words, highest first, "ff,0000000f".
  static IdSet ParseMask(std::string_view mask);
  std::string ToString() const;

  // Fails for an id that is negative or not below kLimit.
  void Insert(int64_t id);
  void Erase(unsigned id);
  bool Contains(unsigned id) const;
  bool Includes(const IdSet& other) const { return CountCommon(other) == other.size(); }
  size_t CountCommon(const IdSet& other) const;
  size_t size() const { return CountCommon(*this); }
  bool empty() const { return words_.empty(); }
  unsigned front() const { return NextFrom(0); }
  Iterator begin() const { return {this, front()}; }
  Iterator end() const { return {this, kLimit}; }

  IdSet& operator|=(const IdSet& other);
  IdSet& operator&=(const IdSet& other);
  IdSet& operator-=(const IdSet& other);
  friend IdSet operator|(IdSet a, const IdSet& b) { return std::move(a |= b); }
  friend IdSet operator&(IdSet a, const IdSet& b) { return std::move(a &= b); }
  friend IdSet operator-(IdSet a, const IdSet& b) { return std::move(a -= b); }
  bool operator==(const IdSet&) const = default;

 private:
  unsigned NextFrom(unsigned id) const;
  void DropEmptyWords();

  std::vector<uint64_t> words_;  // The last is never zero, so equal sets have equal words.
};

using CpuSet = IdSet;
using NumaSet = IdSet;

}  // namespace topology
