#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <string>
#include <string_view>
#include <utility>

#include "topology/ids.h"
#include "topology/number_set.h"

namespace topology {

// A set of ids of one kind. Iterates in ascending order.
template <HardwareId Id>
class IdSet {
 public:
  // The numbers of its ids are below this.
  static constexpr unsigned kLimit = NumberSet::kLimit;

  class Iterator {
   public:
    using iterator_category = std::forward_iterator_tag;
    using value_type = Id;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    Iterator(const NumberSet* set, unsigned number) : set_(set), number_(number) {}
    Id operator*() const { return Id{number_}; }
    Iterator& operator++() {
      number_ = set_->NextFrom(number_ + 1);
      return *this;
    }
    Iterator operator++(int) {
      const Iterator before = *this;
      ++*this;
      return before;
    }
    bool operator==(const Iterator& other) const { return number_ == other.number_; }

   private:
    const NumberSet* set_ = nullptr;
    unsigned number_ = kLimit;
  };

  IdSet() = default;
  IdSet(std::initializer_list<Id> ids) {
    for (const Id id : ids) Insert(id);
  }

  // The kernel's list form, "0-3,8". Empty text is the empty set.
  static IdSet Parse(std::string_view list) { return IdSet(NumberSet::Parse(list)); }
  // The kernel's mask form: 32-bit hexadecimal words, highest first, "ff,0000000f".
  static IdSet ParseMask(std::string_view mask) { return IdSet(NumberSet::ParseMask(mask)); }
  std::string ToString() const { return numbers_.ToString(); }

  // These fail for a number that is negative or not below kLimit. The second is for a number that was just read.
  void Insert(Id id) { numbers_.Insert(Number(id)); }
  void InsertNumber(int64_t number) { numbers_.Insert(number); }
  void Erase(Id id) { numbers_.Erase(Number(id)); }

  bool Contains(Id id) const { return numbers_.Contains(Number(id)); }
  bool Includes(const IdSet& other) const { return CountCommon(other) == other.size(); }
  bool Overlaps(const IdSet& other) const { return numbers_.Overlaps(other.numbers_); }
  size_t CountCommon(const IdSet& other) const { return numbers_.CountCommon(other.numbers_); }
  size_t size() const { return CountCommon(*this); }
  bool empty() const { return numbers_.empty(); }
  Id front() const { return *begin(); }
  Iterator begin() const { return {&numbers_, numbers_.NextFrom(0)}; }
  Iterator end() const { return {&numbers_, kLimit}; }

  IdSet& operator|=(const IdSet& other) {
    numbers_ |= other.numbers_;
    return *this;
  }
  IdSet& operator&=(const IdSet& other) {
    numbers_ &= other.numbers_;
    return *this;
  }
  IdSet& operator-=(const IdSet& other) {
    numbers_ -= other.numbers_;
    return *this;
  }
  friend IdSet operator|(IdSet a, const IdSet& b) { return std::move(a |= b); }
  friend IdSet operator&(IdSet a, const IdSet& b) { return std::move(a &= b); }
  friend IdSet operator-(IdSet a, const IdSet& b) { return std::move(a -= b); }
  bool operator==(const IdSet&) const = default;

 private:
  explicit IdSet(NumberSet numbers) : numbers_(std::move(numbers)) {}

  NumberSet numbers_;
};

using CpuSet = IdSet<CpuId>;
using NumaSet = IdSet<NumaId>;

}  // namespace topology
