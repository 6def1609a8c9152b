#include "cli/output.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "base/files.h"
#include "base/format/yaml.h"
#include "base/text.h"

namespace cli {
namespace {

constexpr size_t kNarrowestScreen = 40;

std::string_view Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

Screen ScreenOf(int fd) {
  Screen screen{.coloured = isatty(fd) != 0 && Variable("NO_COLOR").empty() && Variable("TERM") != "dumb"};
  winsize size{};
  ioctl(fd, TIOCGWINSZ, &size);  // It stays 0 for a pipe or a file.
  const size_t columns = ParseInteger<uint16_t>(Variable("COLUMNS")).value_or(size.ws_col);
  if (columns > 0) screen.width = std::max(columns, kNarrowestScreen);
  return screen;
}

}  // namespace

void Print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) return;
  if (errno == EPIPE) std::_Exit(128 + SIGPIPE);  // As the signal would, were it not ignored for the sockets' sake.
  FailWithErrno("cannot write the output");
}

void PrintData(const Json& data, std::string_view format) {
  Print(format == "yaml" ? ToYaml(data.View()) : data.View().DumpIndented());
}

void PrintStreamedData(const std::function<void(const Writer&)>& write_json, std::string_view format) {
  if (format != "yaml") {
    write_json(Print);
    return;
  }
  std::string json;
  write_json([&](const std::string& piece) { json += piece; });
  PrintData(Json::Parse(json), format);
}

Screen OutputScreen() { return ScreenOf(STDOUT_FILENO); }

void Complain(const std::string& message) {
  Page page(ScreenOf(STDERR_FILENO));
  page.Line(message);
  std::fputs(page.text().c_str(), stderr);
}

}  // namespace cli
