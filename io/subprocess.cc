#include "io/subprocess.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <system_error>

#include "base/error.h"
#include "base/files.h"

namespace io {
namespace {

constexpr size_t kMaxOutputBytes = 1U << 20U;

std::vector<char*> Pointers(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& string : strings) pointers.push_back(string.data());
  pointers.push_back(nullptr);
  return pointers;
}

void InheritEnvironment(std::vector<std::string>& environment) {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view ours = *entry;
    const auto same_name = [&](std::string_view set) { return set.starts_with(ours.substr(0, ours.find('=') + 1)); };
    if (std::ranges::none_of(environment, same_name)) environment.emplace_back(ours);
  }
}

class Child final : public Operation {
 public:
  Child(Loop& loop, Command command, std::function<void(CommandResult)> on_exit)
      : loop_(loop), on_exit_(std::move(on_exit)) {
    if (const int error = Spawn(command); error != 0) {
      deadline_ = loop_.After({}, [this, error] { Finish(std::generic_category().message(error)); });
      return;
    }
    deadline_ = loop_.After(command.timeout, [this, limit = command.timeout] {
      Finish(fmt::format("it did not finish within {} s", std::chrono::ceil<std::chrono::seconds>(limit).count()));
    });
    step_ = loop_.WhenReady(pipe_.get(), Loop::Direction::kRead, [this] { Read(); });
  }
  ~Child() override { Kill(); }

 private:
  int Spawn(Command& command) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) return errno;
    pipe_ = UniqueFd(ends[0]);
    const UniqueFd write_end(ends[1]);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (!command.interactive) posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, write_end.get(), STDOUT_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    InheritEnvironment(command.environment);
    const int error = posix_spawnp(&pid_, command.arguments.front().c_str(), &actions, nullptr,
                                   Pointers(command.arguments).data(), Pointers(command.environment).data());
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) pid_ = 0;
    return error;
  }

  void Read() {
    std::array<char, 4096> chunk;
    const ssize_t size = read(pipe_.get(), chunk.data(), chunk.size());
    if (size <= 0) {
      AwaitExit();
    } else if (output_.append(chunk.data(), static_cast<size_t>(size)).size() > kMaxOutputBytes) {
      Finish("it printed more than the limit of 1 MiB");
    }
  }

  // A program may close its output well before it ends.
  void AwaitExit() {
    int status = 0;
    if (waitpid(pid_, &status, WNOHANG) == 0) {
      step_ = loop_.After(Duration(5), [this] { AwaitExit(); });
      return;
    }
    pid_ = 0;
    if (WIFSIGNALED(status)) {
      Finish(fmt::format("it died of signal {}", WTERMSIG(status)));
    } else {
      Finish(status == 0 ? "" : fmt::format("it exited with status {}", WEXITSTATUS(status)));
    }
  }

  void Kill() {
    if (pid_ == 0) return;
    kill(pid_, SIGKILL);
    waitpid(std::exchange(pid_, 0), nullptr, 0);
  }

  void Finish(std::string failure) {
    Kill();
    step_.reset();
    deadline_.reset();
    const auto on_exit = std::move(on_exit_);
    on_exit({std::move(output_), std::move(failure)});
  }

  Loop& loop_;
  std::function<void(CommandResult)> on_exit_;
  pid_t pid_ = 0;
  UniqueFd pipe_;
  std::string output_;
  Pending step_;
  Pending deadline_;
};

}  // namespace

Pending RunCommand(Loop& loop, Command command, std::function<void(CommandResult)> on_exit) {
  return std::make_unique<Child>(loop, std::move(command), std::move(on_exit));
}

}  // namespace io
