"""Two sockets with one plugin's name, as a rollout with a surge makes them."""
import contextlib

from harness.agent import Agent
from harness.plugin import Plugin, published, reporter
from harness.wait import until_equal


def test_the_old_plugin_is_heard_again_after_a_rollback(folder):
    sockets = folder / "socks"
    (folder / "config.yaml").write_text("kubelet: {rootDir: none}")
    with contextlib.ExitStack() as started:
        agent = Agent(folder / "agent.sock", folder / "agent.log", "--config", folder / "config.yaml",
                      "--plugin-dir", sockets, "--reports-dir", folder / "reports")
        started.callback(agent.stop)
        old = Plugin(sockets / "old.sock", "old", name="cards")
        started.callback(old.stop)
        until_equal(lambda: published(agent, "cards"), "old")
        new = Plugin(sockets / "new.sock", "new", name="cards")
        started.callback(new.stop)
        until_equal(lambda: published(agent, "cards"), "new")

        new.stop()
        until_equal(lambda: published(agent, "cards"), "old")
        old.say("still here")
        until_equal(lambda: published(agent, "cards"), "still here")
        assert reporter(agent, "plugin:cards")["healthy"]
