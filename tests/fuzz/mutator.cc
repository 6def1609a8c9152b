// Changing bytes mostly breaks the syntax, so every other mutation swaps a whole word for another instead.
#include <algorithm>
#include <array>
#include <cctype>
#include <cstdint>
#include <random>
#include <string>
#include <string_view>

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace {

constexpr std::array kEdges = {"0",
                               "1",
                               "2",
                               "3",
                               "7",
                               "-1",
                               "64",
                               "0.5",
                               "0-3",
                               "8191",
                               "65535",
                               "2147483647",
                               "9223372036854775807",
                               "8Ei",
                               "1Pi",
                               "9e18",
                               "1e308",
                               "5e-324",
                               "1e-400",
                               "1n",
                               "100%",
                               "null",
                               "true",
                               "false",
                               "[]",
                               "{}",
                               "\"\"",
                               "",
                               "\\u0000",
                               "\\udc00",
                               "\ufeff",
                               "\u0085",
                               "\r\n",
                               "\n---\n",
                               "&a 1",
                               "*a",
                               "<<"};

bool IsOfWord(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '.' || c == '-' || c == '/'; }

// The word around `from`, or if `numeric` around the next digit. It may be empty.
std::string_view WordAt(std::string_view text, size_t from, bool numeric) {
  size_t start = numeric ? std::min(text.find_first_of("0123456789", from), text.size()) : from;
  size_t end = start;
  while (start > 0 && IsOfWord(text[start - 1])) --start;
  while (end < text.size() && IsOfWord(text[end])) ++end;
  return text.substr(start, end - start);
}

}  // namespace

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  std::minstd_rand random(seed);
  if (size == 0 || random() % 2 == 0) return LLVMFuzzerMutate(data, size, max_size);
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const bool numeric = random() % 4 > 0;
  const std::string_view old = WordAt(text, random() % size, numeric);
  const std::string_view fresh =
      random() % 4 > 0 ? kEdges.at(random() % kEdges.size()) : WordAt(text, random() % size, numeric);
  std::string changed(text);
  changed.replace(static_cast<size_t>(old.begin() - text.begin()), old.size(), fresh);
  return changed.copy(reinterpret_cast<char*>(data), max_size);
}
