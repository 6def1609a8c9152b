#include "reporters/outside/plugin_host.h"

#include <sys/stat.h>

#include "tests/unit/reporters/outside/fake_plugins.h"
#include "tests/unit/support/temp_folder.h"
#include "tests/unit/support/values.h"

namespace reporters {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class PluginHostTest : public testing::Test {
 protected:
  PluginHostTest() { StartHost(); }

  void StartHost() {
    host_.reset();
    const PluginSettings settings{.folder = Sockets(), .grace = 20s, .cache = folder_.path() / "cache"};
    host_.emplace(loop_, transport_, settings, [this] { ++changes_; });
  }

  FakePlugin& StartPlugin(const Path& socket, const std::string& name, const std::string& says) {
    const Path path = Sockets() / socket;
    create_directories(path.parent_path());
    if (mknod(path.c_str(), S_IFSOCK | S_IRWXU, 0) != 0) FailWithErrno("cannot make a socket");
    FakePlugin& plugin = plugins_.At(path);
    plugin = {.name = name, .content = Saying(says)};
    return plugin;
  }

  FakePlugin& RunPlugin(const Path& socket, const std::string& name, const std::string& says) {
    FakePlugin& plugin = StartPlugin(socket, name, says);
    plugins_.Run(1s);
    return plugin;
  }

  void RemoveSocket(const Path& socket) {
    remove(Sockets() / socket);
    plugins_.Run(1s);
  }

  // A line for each contribution: "NAME says VALUE (PROBLEM)".
  std::vector<std::string> Lines() const {
    std::vector<std::string> lines;
    for (const Contribution& one : host_->Contributions()) {
      std::string& line = lines.emplace_back(one.name);
      if (one.report) line += " says " + one.report->labels.at("says");
      if (!one.health.error.empty()) line += " (" + one.health.error.Text() + ")";
    }
    return lines;
  }

  Path Sockets() const { return folder_.path() / "sockets"; }

  TempFolder folder_;
  FakeLoop loop_;
  FakeTransport transport_;
  FakePlugins plugins_{loop_, transport_};
  int changes_ = 0;
  std::optional<PluginHost> host_;
};

TEST_F(PluginHostTest, FindsSocketsInFoldersThatComeLaterAndListsThemByName) {
  plugins_.Run(1s);
  EXPECT_THAT(Lines(), IsEmpty());
  StartPlugin(".hidden.sock", "hidden", "x");
  RunPlugin("a.sock", "zebra", "z");
  RunPlugin("deeper/b.sock", "ant", "a");
  EXPECT_THAT(Lines(), ElementsAre("plugin:ant says a", "plugin:zebra says z"));
}

TEST_F(PluginHostTest, TellsOfChangesOnly) {
  FakePlugin& plugin = RunPlugin("a.sock", "cards", "one");
  changes_ = 0;
  plugins_.Run(1min);
  EXPECT_EQ(changes_, 0);
  plugin.Send(Saying("two"));
  EXPECT_EQ(changes_, 1);
}

TEST_F(PluginHostTest, ContentOutlivesItsSocketByTheGracePeriod) {
  RunPlugin("a.sock", "cards", "one");
  RemoveSocket("a.sock");
  plugins_.Run(18s);
  EXPECT_THAT(Lines(), ElementsAre("plugin:cards says one (its socket has gone)"));
  plugins_.Run(2s);
  EXPECT_THAT(Lines(), IsEmpty());
}

TEST_F(PluginHostTest, ADeadPluginIsNamedForAsLongAsItsSocketIsThere) {
  RunPlugin("a.sock", "cards", "one").Kill();
  plugins_.Run(21s);
  EXPECT_THAT(Lines(), ElementsAre("plugin:cards (it does not answer GetInfo: connection refused)"));
  RemoveSocket("a.sock");
  EXPECT_THAT(Lines(), IsEmpty());
}

TEST_F(PluginHostTest, ASocketThatCannotRegisterGoesByItsPath) {
  StartPlugin("deeper/a.sock", "cards", "one").type = "Other";
  plugins_.Run(1s);
  EXPECT_THAT(Lines(), ElementsAre(R"(plugin:deeper/a.sock (its type is "Other", not ReporterPlugin))"));
}

TEST_F(PluginHostTest, RubbishLeavesTheLastGoodContent) {
  FakePlugin& plugin = RunPlugin("a.sock", "cards", "one");
  plugin.Send("\xff\xff\xff");
  EXPECT_THAT(Lines(), ElementsAre("plugin:cards says one (its answer does not follow the protocol)"));
  plugin.Send(Saying("two"));
  plugins_.Run(1min);
  EXPECT_THAT(Lines(), ElementsAre("plugin:cards says two"));
}

TEST_F(PluginHostTest, ARestartKeepsTheContentAndThenMissesThePlugin) {
  RunPlugin("a.sock", "cards", "one");
  remove(Sockets() / "a.sock");
  StartHost();
  EXPECT_THAT(Lines(), ElementsAre("plugin:cards says one"));
  plugins_.Run(3s);
  EXPECT_THAT(Lines(), ElementsAre("plugin:cards says one (its socket has gone)"));
  plugins_.Run(23s);
  EXPECT_THAT(Lines(), IsEmpty());
}

TEST_F(PluginHostTest, SocketsPastTheLimitAreIgnored) {
  for (int i = 100; i < 165; ++i) StartPlugin(std::to_string(i), std::to_string(i), "one");
  plugins_.Run(1s);
  const std::vector<std::string> lines = Lines();
  ASSERT_EQ(lines.size(), 65);
  EXPECT_EQ(lines[63], "plugin:163 says one");
  EXPECT_THAT(lines[64], HasSubstr("more than the limit of 64 sockets; the last are ignored"));
}

TEST_F(PluginHostTest, ANewerSocketTakesOverAndTheOlderIsLeftAlone) {
  FakePlugin& older = RunPlugin("old.sock", "cards", "old");
  RunPlugin("new.sock", "cards", "new");
  older.calls.clear();
  plugins_.Run(1min);
  EXPECT_THAT(older.calls, IsEmpty());
  RemoveSocket("old.sock");
  EXPECT_THAT(Lines(), ElementsAre("plugin:cards says new"));
}

TEST_F(PluginHostTest, TheOlderSocketReturnsWhenTheNewerGoes) {
  RunPlugin("old.sock", "cards", "old").has_poll = false;
  RunPlugin("new.sock", "cards", "new");
  RemoveSocket("new.sock");
  EXPECT_THAT(Lines(), ElementsAre("plugin:cards says old"));
  plugins_.Run(1min);
  EXPECT_THAT(Lines(), ElementsAre("plugin:cards says old"));
}

TEST_F(PluginHostTest, TheOlderSocketReturnsWhenTheNewerDiesAndLeavesItsSocket) {
  RunPlugin("old.sock", "cards", "old");
  RunPlugin("new.sock", "cards", "new").Kill();
  plugins_.Run(1s);
  changes_ = 0;
  plugins_.Run(1min);
  EXPECT_THAT(Lines(), ElementsAre("plugin:cards says old"));
  EXPECT_EQ(changes_, 0);
}

TEST_F(PluginHostTest, TheOlderSocketStandsInOnlyUntilTheNewerRecovers) {
  FakePlugin& older = RunPlugin("old.sock", "cards", "old");
  FakePlugin& newer = RunPlugin("new.sock", "cards", "new");
  newer.polls_time_out = true;
  plugins_.Run(6s);
  EXPECT_THAT(Lines(), ElementsAre("plugin:cards says old"));
  newer.polls_time_out = false;
  plugins_.Run(6s);
  EXPECT_THAT(Lines(), ElementsAre("plugin:cards says new"));
  EXPECT_FALSE(older.Streaming());
}

TEST_F(PluginHostTest, ADeadSocketBetweenTwoDoesNotHideTheOldest) {
  RunPlugin("1.sock", "cards", "oldest");
  FakePlugin& between = RunPlugin("2.sock", "cards", "between");
  RunPlugin("3.sock", "cards", "newest");
  between.Kill();
  RemoveSocket("3.sock");
  plugins_.Run(1min);
  EXPECT_THAT(Lines(), ElementsAre("plugin:cards says oldest"));
}

}  // namespace
}  // namespace reporters
