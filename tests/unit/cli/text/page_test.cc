#include "cli/text/page.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <sstream>

#include "tests/unit/support/dice.h"

namespace cli {
namespace {

TEST(Page, BreaksLinesBetweenWordsAndKeepsTheirColours) {
  Page page({.width = 12, .coloured = true});
  page.Line(Styled("one ").Add("two three four", Colour::kRed), 2);
  EXPECT_EQ(page.text(), "  one \033[31mtwo\033[0m\n    \033[31mthree\033[0m\n    \033[31mfour\033[0m\n");
}

TEST(Page, BreaksAListOfCpusAfterAComma) {
  Page page({.width = 12});
  page.Line("100-103,200-203,300");
  EXPECT_EQ(page.text(), "100-103,\n  200-203,\n  300\n");
}

TEST(Page, PutsTheColumnsThatDoNotFitBelowEachRow) {
  const std::vector<Page::Row> rows = {{"NODE", "CPU", "DEVICES", "STRANDED"},
                                       {"first", "7/15", "example.com/gpu: 1/2", "cpu 3"},
                                       {"second", "27/31", "", "-"},
                                       {"third", "unknown: it has no agent"}};
  Page page({.width = 32});
  page.Table(rows);
  EXPECT_EQ(page.text(), R"(NODE    CPU
first   7/15
    DEVICES: example.com/gpu:
      1/2
    STRANDED: cpu 3
second  27/31
third   unknown: it has no agent
)");
}

TEST(Page, LosesNoLetterAndFitsAnyScreen) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    Dice dice(seed);
    const auto words = [&] {
      std::string text;
      for (unsigned count = dice.From(1, 5); count > 0; --count)
        text += std::string(dice.From(1, dice.OneIn(9) ? 90 : 9), 'x') + " █";
      return text;
    };
    const auto fill = [&, row = Page::Row{words(), words(), words()}, text = words()](Page page) {
      page.Table({{"A", "B", "C"}, row, {row[1], row[0]}}, 2);
      page.Columns({row});
      page.Field("Label", {text});
      page.Line(text, 6);
      return page.text();
    };
    const size_t width = dice.From(40, 120);
    const std::string narrow = fill(Page({.width = width}));
    std::istringstream lines(narrow);
    for (std::string line; std::getline(lines, line);) ASSERT_LE(Styled(line).width(), width) << narrow;
    ASSERT_EQ(std::ranges::count(narrow, 'x'), std::ranges::count(fill(Page({})), 'x')) << narrow;
  }
}

}  // namespace
}  // namespace cli
