"""The plugin finds its cluster, logs in, reads lists and completes words as kubectl does."""
import contextlib
import json
import os
import pty
import re
import select
import subprocess
import sys
import threading

import pytest
import yaml

from harness import programs
from harness.agent import Agent
from harness.api import PODS
from harness.pods import container, pod
from harness.proxy import Proxy
from harness.reader import Reader
from harness.replicas import add_replica, remove_replica

COPIES = 101  # One more than a page of CNRs.


@pytest.fixture(scope="module")
def node(make_module_node):
    node = make_module_node()
    node.run(pod("db", container(2)))
    with Agent.on(node) as agent:
        agent.wait_until_synced()
        yield node


@pytest.fixture
def reader(cluster, node):
    return Reader(cluster)


@pytest.fixture
def proxy(cluster):
    with contextlib.closing(Proxy(cluster)) as proxy:
        yield proxy


class Terminal:
    """Runs the plugin with a terminal as its input and both its outputs."""

    def __init__(self, reader, *arguments, **environment):
        self.ours, theirs = pty.openpty()
        self.child = subprocess.Popen(["kubectl-cnr", *map(str, arguments)], stdin=theirs, stdout=theirs, stderr=theirs,
                                      env=reader.environment | {"TERM": "xterm"} | environment)
        os.close(theirs)
        self.seen = b""

    def read_until(self, wanted=None):
        """Or, without it, to the end. Returns all that has been shown."""
        with contextlib.suppress(OSError):
            while wanted is None or wanted.encode() not in self.seen:
                assert select.select([self.ours], [], [], 60)[0], self.seen
                self.seen += os.read(self.ours, 65536)
        return self.seen.decode(errors="replace")

    def finish(self):
        shown = self.read_until()
        os.close(self.ours)
        assert self.child.wait(timeout=30) == 0, shown
        return shown


def add_context(reader, name, user, **context):
    config = yaml.safe_load(reader.kubeconfig.read_text())
    config["users"].append({"name": name, "user": user})
    config["contexts"].append({"name": name, "context": {"cluster": "test", "user": name} | context})
    reader.kubeconfig.write_text(yaml.safe_dump(config))


def test_a_context_picks_the_user_and_the_namespace_and_may_come_before_the_command(cluster, reader):
    add_context(reader, "team", {"token": cluster.tokens["reader"]}, namespace="team")

    def namespace(*flags):
        return reader.json(*flags, "fit", "--cpu", "1")["workloads"][0]["namespace"]

    assert [namespace(), namespace("--context", "team"), namespace("--context=team", "-n", "fit")] == [
        "default", "team", "fit"]
    assert 'no context is named "typo"' in reader.run("kubectl-cnr", "nodes", "--context", "typo").stderr


def test_the_flag_comes_before_the_variable_and_that_before_the_home_folder(cluster, reader):
    stranger = str(cluster.kubeconfig("stranger"))
    assert reader.run("kubectl-cnr", "nodes", KUBECONFIG=stranger).returncode == 2
    assert reader.run("kubectl-cnr", "nodes", "--kubeconfig", reader.kubeconfig, KUBECONFIG=stranger).returncode == 0
    reader.kubeconfig.unlink()
    assert "there is no ~/.kube/config" in reader.run("kubectl-cnr", "nodes").stderr


def test_each_missing_right_is_named_with_its_verb(cluster, reader):
    result = reader.run("kubectl", "cnr", "nodes", "--kubeconfig", cluster.kubeconfig("stranger"))
    assert result.returncode == 2
    assert re.findall(r'forbids user "stranger" to (\w+ \w+)', result.stderr) == [
        "list nodes", "list customnoderesources", "list pods"]
    assert "ClusterRole cnr-agent-reader" in result.stderr


LOGIN = """
import json, os, sys
assert json.loads(os.environ["KUBERNETES_EXEC_INFO"])["spec"]["interactive"]
print("Token: ", end="", file=sys.stderr, flush=True)
print(json.dumps({"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential",
                  "status": {"token": input()}}))
"""


def test_a_login_gets_the_terminal_and_is_asked_for_once(cluster, reader, node):
    add_context(reader, "sso", {"exec": {"apiVersion": "client.authentication.k8s.io/v1", "interactiveMode": "Always",
                                         "command": sys.executable, "args": ["-c", LOGIN]}})
    terminal = Terminal(reader, "nodes", "--context", "sso")
    terminal.read_until("Token: ")
    os.write(terminal.ours, cluster.tokens["reader"].encode() + b"\n")
    shown = terminal.finish()
    assert node.name in shown and shown.count("Token: ") == 1
    assert "the login needs a terminal" in reader.run("kubectl-cnr", "nodes", "--context", "sso", stdin="").stderr


def test_a_terminal_gets_colour_unless_it_is_refused(reader):
    assert "\033[32m██\033[0m" in Terminal(reader, "nodes").finish()
    assert not re.search("\033\\[\\d+m", Terminal(reader, "nodes", NO_COLOR="1").finish())


def test_a_long_read_shows_its_progress_on_a_terminal(reader, proxy):
    released = threading.Event()

    def hold_the_pods(exchange):
        if "/pods" in exchange.path:
            released.wait(60)
        exchange.forward()

    with proxy.ruled_by(hold_the_pods):
        terminal = Terminal(reader, "nodes", "--kubeconfig", proxy.kubeconfig("reader"))
        assert "Reading the cluster" in terminal.read_until("Reading the cluster")
        released.set()
        assert "TOTAL" in terminal.finish()


def test_lists_come_in_compressed_pages_and_survive_an_expired_token_and_a_busy_server(api, reader, node, proxy):
    seen, faults = [], [410, 429]

    def rule(exchange):
        if "customnoderesources" in exchange.path:
            seen.append((exchange.headers["Accept-Encoding"], "continue=" in exchange.path))
        if "continue=" in exchange.path and faults:
            exchange.refuse(faults.pop(0))
        else:
            exchange.forward()

    with contextlib.ExitStack() as stack:
        objects = node.object, node.cnr
        for index in range(COPIES):
            add_replica(api, f"copy-{index}", *objects)
            stack.callback(remove_replica, api, f"copy-{index}")
        with proxy.ruled_by(rule):
            totals = reader.json("nodes", "--kubeconfig", proxy.kubeconfig("reader"))["totals"]
    assert (totals["knownNodes"], totals["unknownNodes"]) == (COPIES + 1, 0)
    assert seen == [("gzip", later) for later in (False, True, False, True, True)]


@pytest.mark.parametrize("words, expected", [
    (["n"], ["nodes"]), (["fit", "--ev"], ["--evict"]), (["nodes", "-o", ""], ["text", "json", "yaml"]),
    (["--context", ""], ["test"]), (["why", "--context=t"], ["test"]), (["why", "-n", "def"], ["default"]),
    (["why", "db"], ["db"]), (["why", "pod/"], ["pod/db"]), (["why", "depl"], ["deployment/"]),
    (["why", "--context", "typo", ""], [])])
def test_kubectl_completes_commands_flags_and_names(reader, words, expected):
    *candidates, directive = reader.run("kubectl", "__complete", "cnr", *words).stdout.splitlines()
    assert [candidate.partition("\t")[0] for candidate in candidates] == expected
    assert directive == (":6" if expected == ["deployment/"] else ":4")


def test_a_nodes_name_is_completed(reader, node):
    assert reader.run("kubectl", "__complete", "cnr", "nodes", "").stdout.split() == [node.name, ":4"]


def test_an_install_has_the_plugin_and_its_completion(folder):
    subprocess.run(["cmake", "--install", programs.PROJECT / "build", "--prefix", folder], check=True,
                   stdout=subprocess.DEVNULL)
    assert "Usage: kubectl cnr" in subprocess.check_output([folder / "bin/kubectl-cnr", "--help"], text=True)
    assert subprocess.check_output([folder / "bin/kubectl_complete-cnr", "wh"], text=True).startswith("why\t")


def test_a_pod_that_no_node_has_counts_for_none(api, reader):
    before = reader.json("nodes")
    api.create(PODS, pod("waiting", container(4)))
    try:
        assert json.dumps(reader.json("nodes")) == json.dumps(before)
    finally:
        api.delete(f"{PODS}/waiting")
