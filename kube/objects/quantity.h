#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace kube {

// A Kubernetes quantity, exact to 10^-9. Magnitudes saturate at 2^63-1. The suffix family affects printing only.
class Quantity {
 public:
  Quantity() = default;
  // "1.5Gi", "250m", "1e3". Fails with a message that says what is allowed.
  static Quantity Parse(std::string_view text);
  static Quantity Count(int64_t count) { return {Nanos{count} * kUnit, Family::kDecimal}; }
  static Quantity Milli(int64_t thousandths) { return {Nanos{thousandths} * kMilli, Family::kDecimal}; }
  static Quantity Bytes(int64_t bytes) { return {Nanos{bytes} * kUnit, Family::kBinary}; }

  // The canonical form, as the API server prints it.
  std::string ToString() const;

  // These round away from zero and saturate.
  int64_t Value() const { return In(kUnit); }
  int64_t MilliValue() const { return In(kMilli); }
  // What the API server makes of a pod's resources.
  Quantity RoundedToMilli() const;

  bool IsWhole() const { return nanos_ % kUnit == 0; }
  bool IsZero() const { return nanos_ == 0; }

  Quantity& operator+=(const Quantity& other);
  Quantity& operator-=(const Quantity& other) { return *this += Quantity(-other.nanos_, other.family_); }
  friend Quantity operator+(Quantity a, const Quantity& b) { return a += b; }
  friend Quantity operator-(Quantity a, const Quantity& b) { return a -= b; }
  bool operator==(const Quantity& other) const { return nanos_ == other.nanos_; }
  std::strong_ordering operator<=>(const Quantity& other) const { return nanos_ <=> other.nanos_; }

 private:
  __extension__ using Nanos = __int128;
  enum class Family : uint8_t { kDecimal, kBinary, kExponent };
  static constexpr int64_t kUnit = 1'000'000'000;
  static constexpr int64_t kMilli = 1'000'000;

  Quantity(Nanos nanos, Family family) : nanos_(nanos), family_(family) {}
  int64_t In(int64_t nanos_per_unit) const;

  Nanos nanos_ = 0;
  Family family_ = Family::kDecimal;
};

}  // namespace kube
