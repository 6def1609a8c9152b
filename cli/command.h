// A command and its flags, as plain values. Only command_line.cc knows the parser, which is slow to compile.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace cli {

inline constexpr int kExitDone = 0;
inline constexpr int kExitDoesNotFit = 1;
inline constexpr int kExitFailed = 2;  // Also bad input, and an answer that is unknown.

// Where a flag's value goes. It is left as it is if the flag is not given. A bool makes a flag that takes no value, and
// a vector one that may be repeated.
using FlagTarget = std::variant<bool*, std::string*, std::vector<std::string>*, int64_t*, std::optional<int64_t>*,
                                std::optional<double>*>;

struct Bounds {
  int64_t lowest = 0;
  int64_t highest = 0;
};

struct Flag {
  std::string names;       // "-f,--file". Without a dash it is an argument.
  std::string value_name;  // "FILE". Empty for a flag with no value, or with choices.
  FlagTarget target;
  std::string help;
  std::vector<std::string> choices;  // If there are any, the value must be one of them.
  std::optional<Bounds> bounds;
  std::string heading = "Flags";  // Under which the help lists it. Without one it is hidden.
  bool may_be_left_out = false;   // Of an argument.
  bool takes_list = false;        // Its choices may be joined by commas.

  bool IsArgument() const { return !names.starts_with('-'); }
  bool TakesValue() const { return !std::holds_alternative<bool*>(target); }
};
using Flags = std::vector<Flag>;

struct Example {
  std::string purpose;
  std::string arguments;  // After the program's name.
};

struct ExitStatus {
  int status = 0;
  std::string meaning;
};

// All that the help, the man page and completion say of a command, beside its flags.
struct About {
  std::string name;
  std::string summary;  // One line, without a full stop.
  std::string details;  // Sentences. May be empty.
  std::vector<Example> examples;
  std::vector<ExitStatus> statuses = {{kExitDone, "It is done."},
                                      {kExitFailed, "The input is bad, or the command has failed."}};
  bool hidden = false;  // Left out of the help.
};

struct Command : About {
  Flags flags;
  // Called once the flags' targets are set. It prints its result and returns the exit status, or fails.
  std::function<int()> run;
};

// The same binary is two programs, by the name under which it is run.
struct Program {
  std::string name;
  std::string summary;
  std::vector<Command> commands;  // In the order of the help.
};

// A command whose flags are the members of `Values`. `declare` says which flag sets which member.
template <typename Values>
Command MakeCommand(About about, Flags (*declare)(Values&), int (*run)(const Values&)) {
  const auto values = std::make_shared<Values>();
  Flags flags = declare(*values);
  return {std::move(about), std::move(flags), [values, run] { return run(*values); }};
}

// These groups of flags, one after the other.
Flags Together(std::initializer_list<Flags> groups);

// The same flags, which the help lists under that heading unless they are hidden.
Flags Under(const std::string& heading, Flags flags);

// Null if the program has none of that name.
const Command* FindCommand(const Program& program, std::string_view name);
// Null if the command has none that is written so, such as "-f" or "--file".
const Flag* FindFlag(const Command& command, std::string_view word);
// The first of the words that is neither a flag nor a flag's value. It should name a command.
std::vector<std::string>::const_iterator FindCommandWord(const std::vector<Command>& commands,
                                                         const std::vector<std::string>& words);

// The -o flag. The first format is the default, for which `format` stays empty.
Flag OutputFlag(std::string& format, std::vector<std::string> formats);

}  // namespace cli
