"""Reporter plugins on a real gRPC implementation, and agents with no cluster."""
import contextlib
import os
import signal
import socket
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from harness import cnr, programs
from harness.agent import Agent, cli
from harness.memory import cap
from harness.plugin import Plugin, message, published, reporter, with_property
from harness.process import Process
from harness.wait import until, until_equal

MIB = 1 << 20


class Site:
    """A plugin folder, with the plugins in it and the agents that watch it."""

    def __init__(self, scratch):
        self.root = Path(tempfile.mkdtemp(dir=scratch))
        self.sockets = self.root / "later/socks"
        self.started = contextlib.ExitStack()

    def _own(self, thing):
        self.started.callback(thing.stop)
        return thing

    def agent(self, grace=300, prefix=()):
        home = Path(tempfile.mkdtemp(dir=self.root))
        (home / "config.yaml").write_text(f"{{kubelet: {{rootDir: none}}, pluginGraceSeconds: {grace}}}")
        agent = self._own(Agent(home / "agent.sock", home / "agent.log", "--config", home / "config.yaml",
                                "--plugin-dir", self.sockets, "--reports-dir", self.root / "reports", prefix=prefix))
        agent.get("/readyz")
        return cap(agent)

    def plugin(self, path, *arguments, **options):
        return self._own(Plugin(self.sockets / f"{path}.sock", *arguments, **options))

    def process(self, command, **options):
        return self._own(Process(command, self.root / "plugins.log", **options))

    def example(self):
        return self.process([sys.executable, "-B", programs.PROJECT / "docs/examples/plugin.py", self.sockets])


@pytest.fixture
def site(scratch):
    site = Site(scratch)
    with site.started:
        yield site


def expect(agent, name, value):
    until_equal(lambda: published(agent, name), value)


def expect_failure(agent, name, reason=""):
    def named():
        assert reason in reporter(agent, f"plugin:{name}").get("error", "")
        return f"reporter plugin:{name}: " in cnr.condition(agent.get("/v1/cnr"), "SourcesHealthy").get("message", "")

    until(named, f"{name} to be named as failing")


def expect_health(agent, name):
    until(lambda: reporter(agent, f"plugin:{name}").get("healthy"), f"{name} to be healthy")


@pytest.fixture(scope="module")
def trouble(scratch):
    """Plugins that have been heard once, and then all go their ways together, since some take a poll or a timeout to
    show. To see both sides of the grace period, one agent's outlasts the tests and the other's is a second.
    A test may change only a plugin that no other test looks at."""
    site = Site(scratch)
    with site.started:
        patient, strict = site.agent(), site.agent(grace=1)
        plugins = {name: site.plugin(name) for name in ("bystander", "hung", "flooding", "stopped")}
        plugins |= {name: site.plugin(name) for name in ("hung-returning", "stopped-returning")}
        plugins |= {name: site.plugin(name, streams=False) for name in ("polled", "polled-rubbish", "polled-huge")}
        plugins |= {name: site.plugin(name, polls=False) for name in ("quiet", "quiet-hung")}
        example = site.example()
        for agent in (patient, strict):
            for name in plugins:
                expect(agent, name, "first")
            expect(agent, "kernel", os.uname().release)
        for name in ("hung", "quiet-hung", "hung-returning"):
            plugins[name].hang()
        plugins["flooding"].flood()
        for name in ("stopped", "stopped-returning"):
            plugins[name].stop()
        plugins["polled"].say("second")
        plugins["polled-rubbish"].send(b"\xff\xff\xff")
        plugins["polled-huge"].say("x" * 2 * MIB)
        example.stop(signal.SIGKILL)
        yield SimpleNamespace(site=site, patient=patient, strict=strict, plugins=plugins, example=example)


def test_the_others_go_on_meanwhile(trouble):
    trouble.plugins["bystander"].say("second")
    trouble.site.plugin("newcomer")
    (trouble.site.root / "reports").mkdir()
    (trouble.site.root / "reports/a.yaml").write_text(str(with_property("rack", "r12")))
    for name, value in {"bystander": "second", "newcomer": "first", "rack": "r12"}.items():
        expect(trouble.strict, name, value)
    assert reporter(trouble.strict, "hardware")["healthy"] and cnr.zones(trouble.strict.get("/v1/cnr"))


def test_a_plugin_is_registered_and_told_so(site):
    agent, plugin = site.agent(), site.plugin("file-name", name="cards", versions=["v2", "v1alpha1"])
    expect(agent, "cards", "first")
    until_equal(lambda: set(plugin.outcomes), {(True, "")})
    expect_health(agent, "cards")


def test_an_unfit_plugin_is_told_why_and_another_agents_is_left_alone(site):
    foreign = site.plugin("foreign", type="EvictionPlugin")
    unfit = {"its type is": site.plugin("type", type="Toaster"),
             "does not support the version": site.plugin("version", versions=["v2"]),
             "its name is not": site.plugin("name", name="../escape")}
    site.plugin("mute", streams=False, polls=False)
    agent = site.agent()
    for reason, plugin in unfit.items():
        registered, error = until(lambda: plugin.outcomes)[0]
        assert not registered and reason in error
        expect_failure(agent, plugin.socket.name, reason)
        assert published(agent, plugin.info.name) is None
    expect_failure(agent, "mute", "neither of the two methods")
    assert foreign.outcomes == [] and published(agent, "foreign") is None and not reporter(agent, "plugin:foreign")


def test_each_streamed_message_replaces_the_last(site):
    agent, plugin = site.agent(), site.plugin("cards", polls=False)
    expect(agent, "cards", "first")
    plugin.send(message({"metadata": {"labels": {"example.com/cards": "1"}}, "status": {"topologyZone": [
        {"type": "Numa", "name": "0", "children": [{"type": "FPGA", "name": "fpga0"}]}]}}))
    expect(agent, "cards", None)
    report = agent.get("/v1/cnr")
    assert report["metadata"]["labels"] == {"example.com/cards": "1"}
    assert {"type": "FPGA", "name": "fpga0", "resources": {}} in cnr.zones(report)["0"]["children"]
    plugin.send(b"")
    until_equal(lambda: cnr.zones(agent.get("/v1/cnr"), "FPGA"), {})
    assert agent.warnings == []


PLUGINS_WITH_ONE_METHOD = """
import sys, threading
from pathlib import Path
from harness.plugin import Plugin
folder, *names = sys.argv[1:]
plugins = [Plugin(Path(folder) / f"{name}.sock", streams="streams" in name, polls="polls" in name) for name in names]
threading.Event().wait()
"""


def test_one_method_is_enough_when_the_plugins_get_the_cpu_before_the_agent(site):
    """They then mostly refuse the other method before the agent has sent the whole call, and their reason is lost."""
    names = [f"{method}-{number}" for method in ("streams", "polls") for number in range(4)]
    one_cpu = ["taskset", "--cpu-list", min(os.sched_getaffinity(0))]
    site.process([*one_cpu, sys.executable, "-B", "-c", PLUGINS_WITH_ONE_METHOD, site.sockets, *names],
                 cwd=programs.PROJECT / "tests")
    until_equal(lambda: len(list(site.sockets.glob("*.sock"))), len(names))
    agent = site.agent(prefix=[*one_cpu, "nice"])
    for name in names:
        expect(agent, name, "first")
    assert agent.warnings == []


def test_a_large_message_arrives_though_nothing_follows_it(site):
    agent, plugin = site.agent(), site.plugin("large", "a" * MIB, polls=False)
    for letter, size in (("a", MIB), ("b", MIB + 1), ("c", MIB // 2), ("d", MIB)):
        if letter != "a":
            plugin.say(letter * size)
        until(lambda: published(agent, "large") == letter * size, f"the message of {letter}s")
    assert agent.warnings == []


def test_sockets_are_found_in_a_folder_that_comes_later_and_three_levels_below(site):
    agent = site.agent()
    site.plugin(".hidden", name="hidden")
    site.plugin("a/b/c/d/too-deep")
    site.plugin("a/b/c/deep")
    expect(agent, "deep", "first")
    site.plugin("a/later")
    expect(agent, "later", "first")
    assert published(agent, "hidden") is None and published(agent, "too-deep") is None


def test_reports_come_from_the_endpoint_that_the_plugin_names(site):
    behind = site.plugin(".behind", "from behind", name="front")
    site.plugin("front", endpoint=str(behind.socket))
    expect(site.agent(), "front", "from behind")


def test_a_names_newer_socket_takes_over(site):
    agent, old = site.agent(), site.plugin("old", name="cards")
    expect(agent, "cards", "first")
    new = site.plugin("new", "second", name="cards")
    expect(agent, "cards", "second")
    old.stop()
    new.say("third")
    expect(agent, "cards", "third")
    assert agent.warnings == []


@pytest.mark.parametrize("content, reason", [
    (b"\xff\xff\xff", "does not follow the protocol"),
    (message({"spec": {"colour": "red"}}), 'unknown field "Colour"'),
    (message({"status": {"topologyZone": [{"type": "Rack", "name": "a", "children": [{"type": "Slot", "name": []}]}]}}),
     "TopologyZone[0].children[0].name: expected text"),
    (message(with_property("cards", "<" * MIB)), "larger than the limit")], ids=["bytes", "field", "child", "stored"])
def test_streamed_rubbish_is_named_and_the_last_good_content_stays(site, content, reason):
    agent, plugin = site.agent(), site.plugin("cards", polls=False)
    expect(agent, "cards", "first")
    plugin.send(content)
    expect_failure(agent, "cards", reason)
    assert published(agent, "cards") == "first"
    assert reason in cli("status", "--socket", agent.socket).stdout
    plugin.say("second")
    expect(agent, "cards", "second")
    assert cnr.condition(agent.get("/v1/cnr"), "SourcesHealthy")["status"] == "True"


def test_a_streamed_message_over_the_limit_is_refused(site):
    agent, plugin = site.agent(), site.plugin("cards", polls=False)
    expect(agent, "cards", "first")
    plugin.say("x" * 3 * MIB)
    expect_failure(agent, "cards", "larger than the limit of 1280 KiB")
    assert published(agent, "cards") == "first"


def test_a_message_may_have_1024_fields_and_no_more(site):
    agent, plugin = site.agent(), site.plugin("cards", polls=False)
    plugin.send(message(with_property("cards", "many")) * 1024)
    expect(agent, "cards", "many")
    plugin.send(message(with_property("cards", "more")) * 1025)
    expect_failure(agent, "cards", "more than the limit of 1024 fields")


def test_only_so_much_of_large_content_is_kept(site):
    agent = site.agent()
    for number in range(6):
        site.plugin(f"large{number}", "x" * 1_200_000, polls=False)
    until_equal(lambda: sum("limit of 5 MiB" in (item.get("error") or "") for item in agent.status["reporters"]), 2)
    site.plugin("small")
    expect(agent, "small", "first")


def test_sockets_past_the_64th_are_ignored(site):
    site.plugin("a")
    site.plugin("z")
    for number in range(63):
        with socket.socket(socket.AF_UNIX) as dead:
            dead.bind(str(site.sockets / f"dead{number}.sock"))
    agent = site.agent()
    expect(agent, "a", "first")
    assert "more than the limit of 64 sockets" in reporter(agent, "plugins")["error"]
    assert reporter(agent, "plugin:z") == {}


def restart(agent):
    agent.stop()
    agent.start()


def test_a_restart_does_not_blank_the_content(site):
    agent, living, dead = site.agent(), site.plugin("living"), site.plugin("dead")
    for name in ("living", "dead"):
        expect(agent, name, "first")
    dead.stop()
    living.hang()
    restart(agent)
    report = agent.get("/v1/cnr")
    assert [item["propertyName"] for item in report["spec"]["nodeResourceProperties"]
            if item.get("propertyValues") == ["first"]] == ["dead", "living"]
    living.say("second")
    living.hang(False)
    expect(agent, "living", "second")
    expect_failure(agent, "dead", "its socket has gone")
    assert published(agent, "dead") == "first"


def test_restarts_do_not_keep_a_dead_plugins_content_for_ever(site):
    agent, plugin = site.agent(grace=4), site.plugin("dead")
    expect(agent, "dead", "first")
    plugin.stop()

    def gone_after_another_restart():
        until(lambda: not reporter(agent, "plugin:dead").get("healthy"), "the agent to miss the plugin")
        restart(agent)
        return published(agent, "dead") is None

    until(gone_after_another_restart, "the content to go")
    assert list(agent.socket.with_name("agent.sock.plugins").iterdir()) == []


def test_a_plugin_without_a_stream_is_polled(trouble):
    expect(trouble.strict, "polled", "second")
    expect_health(trouble.strict, "polled")


@pytest.mark.parametrize("name, reason", [
    ("stopped", "its socket has gone"),
    ("flooding", "it floods its stream"),
    ("polled-rubbish", "does not follow the protocol"),
    ("polled-huge", "larger than the limit of 1280 KiB"),
    ("hung", "it does not answer"),
    ("quiet-hung", "it does not answer")])
def test_a_failing_plugins_content_stays_for_the_grace_period_and_is_then_withdrawn(trouble, name, reason):
    expect_failure(trouble.patient, name, reason)
    expect(trouble.strict, name, None)
    assert published(trouble.patient, name) == "first"


def test_a_silent_stream_is_no_failure(trouble):
    expect(trouble.strict, "hung", None)  # So more than a poll, a timeout and the grace period have passed.
    assert published(trouble.strict, "quiet") == "first" and reporter(trouble.strict, "plugin:quiet")["healthy"]


def test_the_example_is_missed_when_killed_and_heard_when_it_returns(trouble):
    expect_failure(trouble.patient, "kernel", "it does not answer")
    expect(trouble.strict, "kernel", None)
    assert published(trouble.patient, "kernel") == os.uname().release
    trouble.example.start()
    expect(trouble.strict, "kernel", os.uname().release)
    expect_health(trouble.patient, "kernel")


def test_plugins_return_before_or_after_their_withdrawal(trouble):
    expect(trouble.strict, "hung-returning", None)
    until_equal(lambda: reporter(trouble.strict, "plugin:stopped-returning"), {})
    trouble.site.plugin("stopped-returning", "second")
    trouble.plugins["hung-returning"].say("second")
    trouble.plugins["hung-returning"].hang(False)
    for agent in (trouble.patient, trouble.strict):
        for name in ("stopped-returning", "hung-returning"):
            expect(agent, name, "second")
            expect_health(agent, name)
