#include <fmt/format.h>

#include <string_view>

#include "agent/settings.h"
#include "cli/help.h"

namespace cli {
namespace {

// As one line of text, which cannot be taken for a request.
std::string Roff(std::string_view text) {
  std::string line = "\\&";
  for (const char letter : text) {
    if (letter == '-') {
      line += "\\-";
    } else if (letter == '\\') {
      line += "\\e";
    } else {
      line += letter;
    }
  }
  return line + "\n";
}

std::string Entry(std::string_view term, std::string_view text) { return ".TP\n.B\n" + Roff(term) + Roff(text); }

std::string CommandSection(const Program& program, const Command& command) {
  std::string text =
      ".SS\n" + Roff(program.name + " " + SynopsisOf(command)) + Roff(command.summary + ". " + command.details);
  for (const Flag& flag : command.flags) {
    if (!flag.heading.empty()) text += Entry(SynopsisOf(flag), flag.help);
  }
  for (const auto& [status, meaning] : command.statuses) text += Entry(fmt::format("Exit status {}", status), meaning);
  for (const Example& example : command.examples)
    text += ".PP\n" + Roff(example.purpose + ":") + ".IP\n" + Roff(program.name + " " + example.arguments);
  return text;
}

std::string CommandSections(const Program& program) {
  std::string text;
  for (const Command& command : program.commands) {
    if (!command.hidden) text += CommandSection(program, command);
  }
  return text;
}

}  // namespace

std::string ManPage(const Program& agent, const Program& plugin) {
  return ".TH CNR-AGENT 8 \"\" \"cnr-agent " CNR_AGENT_VERSION
         "\" \"System Administration\"\n.ad l\n.nh\n"
         ".SH NAME\ncnr-agent, kubectl-cnr \\- say whether a pod would be admitted, and report a node's NUMA topology\n"
         ".SH SYNOPSIS\n" +
         Roff(agent.name + " COMMAND [FLAGS]") + ".br\n" + Roff(plugin.name + " COMMAND [FLAGS]") +
         ".SH DESCRIPTION\n" + Roff(agent.summary) + ".PP\n" + Roff(plugin.summary) + ".SH COMMANDS\n" +
         CommandSections(agent) + ".SH \"COMMANDS OF THE KUBECTL PLUGIN\"\n" + CommandSections(plugin) +
         ".SH ENVIRONMENT\n" +
         Entry("KUBECONFIG", "The cluster's credentials, unless --kubeconfig or the settings name others.") +
         Entry("NODE_NAME", "This node's name, unless --node-name gives it.") +
         Entry("COLUMNS", "The width of text, in place of the terminal's.") +
         Entry("NO_COLOR", "If it is set, text has no colour.") + ".SH FILES\n" +
         Entry(agent::kDefaultConfig, "The agent's settings.") +
         Entry("/etc/cnr-agent/reports.d", "Files whose content is added to the CustomNodeResource.") +
         Entry(agent::kSystemSocket, "The agent's socket, for root and the group cnr-agent.") +
         Entry("/usr/share/doc/cnr-agent", "The manual.");
}

}  // namespace cli
