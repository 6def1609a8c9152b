#include "cli/help.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "base/text.h"

namespace cli {
namespace {

constexpr size_t kHelpColumn = 28;

void AddSection(const std::string& heading, Page& page) {
  page.Line("");
  page.Line(heading + ":");
}

// The text starts on the same line if the term leaves room for it.
void AddEntry(const std::string& term, const std::string& text, size_t column, Page& page) {
  const std::string blank(column, ' ');
  const bool is_short = term.size() + 4 <= column;
  if (!is_short) page.Line(term, 2);
  page.Paragraph(is_short ? fmt::format("  {:<{}}", term, column - 2) : blank, text, blank);
}

// A line that is broken can still be pasted into a shell.
void AddExample(const std::string& command_line, size_t width, Page& page) {
  const std::vector<Styled> lines = Styled(command_line).Wrap(width - 4, width - 8);
  for (const Styled& line : lines)
    page.Line(line.plain() + (&line == &lines.back() ? "" : " \\"), &line == lines.data() ? 2 : 6);
}

void AddFlags(const Command& command, Page& page) {
  std::vector<std::string> headings;
  for (const Flag& flag : command.flags) {
    if (!flag.heading.empty() && std::ranges::count(headings, flag.heading) == 0) headings.push_back(flag.heading);
  }
  for (const std::string& heading : headings) {
    AddSection(heading, page);
    for (const Flag& flag : command.flags) {
      if (flag.heading == heading) AddEntry(SynopsisOf(flag), flag.help, kHelpColumn, page);
    }
  }
}

}  // namespace

std::string SynopsisOf(const Command& command) {
  std::string synopsis = command.name;
  for (const Flag& flag : command.flags) {
    if (flag.IsArgument()) synopsis += flag.may_be_left_out ? " [" + SynopsisOf(flag) + "]" : " " + SynopsisOf(flag);
  }
  return synopsis + (std::ranges::all_of(command.flags, &Flag::IsArgument) ? "" : " [FLAGS]");
}

std::string SynopsisOf(const Flag& flag) {
  std::string value =
      flag.value_name.empty() ? fmt::to_string(fmt::join(flag.choices, flag.takes_list ? "," : "|")) : flag.value_name;
  if (flag.IsArgument()) return value;
  return fmt::format("{}{}{}", fmt::join(Split(flag.names, ','), ", "), value.empty() ? "" : " ", value);
}

std::string HelpText(const Program& program, Screen screen) {
  Page page(screen);
  page.Paragraph({}, program.summary, {});
  page.Line("");
  page.Line(fmt::format("Usage: {} COMMAND [FLAGS]", program.name));
  AddSection("Commands", page);
  for (const Command& command : program.commands) {
    if (!command.hidden) AddEntry(command.name, command.summary, 14, page);
  }
  page.Line("");
  page.Paragraph({}, fmt::format("`{} help COMMAND` shows a command's flags, with examples.", program.name), {});
  return page.text();
}

std::string HelpText(const Program& program, const Command& command, Screen screen) {
  Page page(screen);
  page.Paragraph({}, fmt::format("{}. {}", command.summary, command.details), {});
  page.Line("");
  page.Line(fmt::format("Usage: {} {}", program.name, SynopsisOf(command)));
  if (!command.examples.empty()) AddSection("Examples", page);
  for (const Example& example : command.examples) {
    page.Paragraph("  # ", example.purpose, "  # ");
    AddExample(fmt::format("{} {}", program.name, example.arguments), screen.width, page);
  }
  AddFlags(command, page);
  AddSection("Exit status", page);
  for (const auto& [status, meaning] : command.statuses) AddEntry(std::to_string(status), meaning, 5, page);
  return page.text();
}

}  // namespace cli
