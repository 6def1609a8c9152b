// String operations that C++20 lacks.
#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

std::string_view Trim(std::string_view text);

// The trimmed, non-empty pieces between separators. They point into `text`.
std::vector<std::string_view> Split(std::string_view text, char separator);

// The trimmed sides of "name=value". Fails if the separator or the name is missing.
std::pair<std::string, std::string> SplitPair(std::string_view text, char separator = '=');

// Nothing unless all of `text` is one number that the type can hold.
template <typename Integer>
std::optional<Integer> ParseInteger(std::string_view text, int base = 10) {
  Integer value{};
  const char* const end = std::to_address(text.end());
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, value, base);
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}

// Escapes control characters, so that other people's text cannot steer a terminal or forge a log line.
std::string Printable(std::string_view text);

// The start of `text`, cut between characters, for quoting in a message.
std::string Excerpt(std::string_view text, size_t max_bytes = 80);
