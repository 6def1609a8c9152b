#include "cli/spelling.h"

#include <algorithm>
#include <numeric>

namespace cli {
namespace {

// The fewest letters to add, drop, change or swap with a neighbour.
size_t SlipsBetween(std::string_view a, std::string_view b) {
  std::vector<std::vector<size_t>> slips(a.size() + 1, std::vector<size_t>(b.size() + 1));
  std::iota(slips[0].begin(), slips[0].end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    slips[i][0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      slips[i][j] =
          std::min({slips[i - 1][j] + 1, slips[i][j - 1] + 1, slips[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        slips[i][j] = std::min(slips[i][j], slips[i - 2][j - 2] + 1);
    }
  }
  return slips.back().back();
}

std::string_view WithoutDashes(std::string_view word) {
  return word.substr(std::min(word.find_first_not_of('-'), word.size()));
}

}  // namespace

std::string LikeliestWord(std::string_view typed, const std::vector<std::string>& known) {
  constexpr size_t kLongestWord = 40;
  typed = WithoutDashes(typed).substr(0, kLongestWord);
  if (typed.size() < 2) return "";
  std::string likeliest;
  size_t fewest = typed.size() < 5 ? 2 : 3;
  for (const std::string& word : known) {
    const std::string_view bare = WithoutDashes(word);
    const size_t slips = typed.size() >= 3 && bare != typed && bare.starts_with(typed) ? 1 : SlipsBetween(typed, bare);
    if (slips >= fewest) continue;
    fewest = slips;
    likeliest = word;
  }
  return likeliest;
}

}  // namespace cli
