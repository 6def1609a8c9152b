// The upstream functions named here are in staging/src/k8s.io/apimachinery/pkg/api/resource/quantity.go.
#include "kube/objects/quantity.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <memory>
#include <optional>
#include <ranges>

#include "base/error.h"
#include "base/text.h"

namespace kube {
namespace {

__extension__ using Wide = __int128;

constexpr std::array<std::string_view, 10> kDecimalSuffixes = {"n", "u", "m", "", "k", "M", "G", "T", "P", "E"};
constexpr std::array<std::string_view, 7> kBinarySuffixes = {"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};
constexpr Wide kMaxNanos = Wide{INT64_MAX} * 1'000'000'000;

template <size_t Size>
std::optional<int> IndexOf(const std::array<std::string_view, Size>& suffixes, std::string_view suffix) {
  const auto found = std::ranges::find(suffixes, suffix);
  return found == suffixes.end() ? std::nullopt : std::optional(static_cast<int>(found - suffixes.begin()));
}

std::optional<int> ParseExponent(std::string_view suffix) {
  if (!suffix.starts_with('e') && !suffix.starts_with('E')) return std::nullopt;
  suffix.remove_prefix(1);
  if (suffix.starts_with('+') && !suffix.starts_with("+-")) suffix.remove_prefix(1);
  return ParseInteger<int>(suffix);
}

// On decimal digits, since a long fraction times 2^60 fits no integer type.
void MultiplyBy1024(std::string& digits) {
  int carry = 0;
  for (char& digit : std::views::reverse(digits)) {
    carry += (digit - '0') * 1024;
    digit = static_cast<char>('0' + (carry % 10));
    carry /= 10;
  }
  digits.insert(0, std::to_string(carry));
}

// digits x 10^exponent, rounded up and saturated.
Wide Scale(std::string_view digits, int64_t exponent) {
  const auto size = static_cast<int64_t>(digits.size());
  const auto kept = static_cast<size_t>(std::clamp<int64_t>(size + exponent, 0, size));
  Wide value = 0;
  for (const char digit : digits.substr(0, kept)) value = std::min((value * 10) + (digit - '0'), kMaxNanos);
  if (digits.find_first_not_of('0', kept) != std::string_view::npos) ++value;
  for (; exponent > 0 && value != 0 && value < kMaxNanos; --exponent) value *= 10;
  return std::min(value, kMaxNanos);
}

struct Plain {
  Wide nanos = 0;
  bool is_binary = false;
};

// A short cut for the forms that nearly all quantities have, such as 2, 500m and 256Mi.
std::optional<Plain> ParsePlain(std::string_view text) {
  constexpr Wide kOne = 1'000'000'000;
  uint32_t number = 0;
  const auto [digits_end, error] = std::from_chars(std::to_address(text.begin()), std::to_address(text.end()), number);
  if (error != std::errc()) return std::nullopt;
  const std::string_view suffix(digits_end, std::to_address(text.end()));
  if (suffix.empty()) return Plain{.nanos = number * kOne};
  if (suffix == "m") return Plain{.nanos = number * (kOne / 1000)};
  if (suffix == "Mi") return Plain{.nanos = number * kOne * (1 << 20), .is_binary = true};
  if (suffix == "Gi") return Plain{.nanos = number * kOne * (1 << 30), .is_binary = true};
  return std::nullopt;
}

Wide DivideAwayFromZero(Wide value, int64_t divisor) {
  return (value + (value < 0 ? 1 - divisor : divisor - 1)) / divisor;
}

// mantissa x 10^exponent, with the largest suffix or exponent that leaves a whole number.
template <typename Integer>
std::string InPowersOfTen(Integer mantissa, int exponent, bool with_exponent) {
  for (; mantissa % 1000 == 0 && exponent < 18; exponent += 3) mantissa /= 1000;
  if (with_exponent && exponent != 0) return fmt::format("{}e{}", mantissa, exponent);
  return fmt::to_string(mantissa).append(kDecimalSuffixes.at(static_cast<size_t>((exponent + 9) / 3)));
}

}  // namespace

// Mirrors ParseQuantity.
Quantity Quantity::Parse(std::string_view text) {
  if (const auto plain = ParsePlain(text)) return {plain->nanos, plain->is_binary ? Family::kBinary : Family::kDecimal};
  std::string_view rest = Trim(text);
  const bool negative = rest.starts_with('-');
  if (negative || rest.starts_with('+')) rest.remove_prefix(1);
  const std::string_view number = rest.substr(0, rest.find_first_not_of("0123456789."));
  const std::string_view suffix = rest.substr(number.size());
  std::string digits(number);
  const size_t points = std::erase(digits, '.');
  const auto decimal = IndexOf(kDecimalSuffixes, suffix);
  const auto binary = IndexOf(kBinarySuffixes, suffix);
  const auto power = ParseExponent(suffix);
  if (digits.empty() || points > 1 || !(decimal || binary || power)) {
    Fail("\"{}\" is not a quantity: write a number and at most one of the suffixes m, k, M, G, T, Ki, Mi, Gi or Ti",
         Excerpt(text));
  }
  const size_t decimals = points == 0 ? 0 : number.size() - number.find('.') - 1;
  // The power of ten that turns the digits into nanos.
  int64_t exponent = 9 - static_cast<int64_t>(decimals);
  Family family = Family::kDecimal;
  if (decimal) {
    exponent += (3 * *decimal) - 9;
  } else if (binary) {
    family = Family::kBinary;
    for (int i = 0; i < *binary; ++i) MultiplyBy1024(digits);
  } else {
    family = Family::kExponent;
    exponent += *power;
  }
  const Wide nanos = Scale(digits, exponent);
  return {negative ? -nanos : nanos, family};
}

// Mirrors Quantity.CanonicalizeBytes.
std::string Quantity::ToString() const {
  if (nanos_ == 0) return "0";
  if (!IsWhole()) return InPowersOfTen(nanos_, /*exponent=*/-9, family_ == Family::kExponent);
  // Nearly all are whole, and 64 bits divide many times faster than 128.
  int64_t value = Value();
  if (family_ != Family::kBinary || std::abs(value) < 1024)
    return InPowersOfTen(value, /*exponent=*/0, family_ == Family::kExponent);
  size_t power = 0;
  for (; value % 1024 == 0 && power + 1 < kBinarySuffixes.size(); ++power) value /= 1024;
  return std::to_string(value).append(kBinarySuffixes.at(power));
}

// Mirrors Quantity.RoundUp.
Quantity Quantity::RoundedToMilli() const { return {DivideAwayFromZero(nanos_, kMilli) * kMilli, family_}; }

// Mirrors Quantity.Add, in which zero takes the form of what is added to it.
Quantity& Quantity::operator+=(const Quantity& other) {
  if (nanos_ == 0) family_ = other.family_;
  nanos_ = std::clamp(nanos_ + other.nanos_, -kMaxNanos, kMaxNanos);
  return *this;
}

// Mirrors Quantity.ScaledValue, but saturates where that overflows.
int64_t Quantity::In(int64_t nanos_per_unit) const {
  return static_cast<int64_t>(std::clamp<Wide>(DivideAwayFromZero(nanos_, nanos_per_unit), -INT64_MAX, INT64_MAX));
}

}  // namespace kube
