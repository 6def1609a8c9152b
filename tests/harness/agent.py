"""The program under test."""
import contextlib
import http.client
import json
import os
import socket
import subprocess

from .process import Process
from .programs import AGENT
from .wait import until


def clean_environment(**more):
    """Without what would lead the agent to somebody's real cluster or agent, or change how its text looks."""
    hidden = ("KUBE", "NODE_NAME", "XDG_RUNTIME_DIR", "COLUMNS")
    return {name: value for name, value in os.environ.items() if not name.startswith(hidden)} | more


def cli(*arguments, node=None, stdin=None, prefix=(), **environment):
    command = [*prefix, AGENT, *arguments]
    return subprocess.run([str(word) for word in (node.inside(command) if node else command)], input=stdin,
                          capture_output=True, text=True, timeout=120, env=clean_environment(**environment))


def answer(*arguments, config="/dev/null", stdin=None, status=0):
    """The JSON of a command that must end with that status and no complaint."""
    result = cli(*arguments, "--config", config, "-o", "json", stdin=stdin)
    assert (result.returncode, result.stderr) == (status, "")
    return json.loads(result.stdout)


class UnixConnection(http.client.HTTPConnection):
    def __init__(self, path):
        super().__init__("localhost")
        self.path = path

    def connect(self):
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.settimeout(60)
        self.sock.connect(str(self.path))

    def ask(self, method, target, body=None):
        """The status, and the body: parsed if it is JSON."""
        self.request(method, target, body)
        response = self.getresponse()
        text = response.read().decode()
        return response.status, json.loads(text) if response.getheader("Content-Type") == "application/json" else text


class Agent(Process):
    def __init__(self, socket_path, log, *arguments, node=None, prefix=(), **environment):
        self.socket = socket_path
        command = [*prefix, AGENT, "run", "--socket", socket_path, *arguments]
        super().__init__(node.inside(command) if node else command, log, env=clean_environment(**environment))

    @classmethod
    @contextlib.contextmanager
    def on(cls, node, *arguments):
        agent = cls(node.root / "agent/agent.sock", node.root / "agent.log", "--kubeconfig", node.cluster.kubeconfig(),
                    "--config", "/dev/null", *arguments, node=node)
        try:
            agent.get("/readyz")
            yield agent
        finally:
            agent.stop()

    def ask(self, method, target, body=None):
        with contextlib.closing(UnixConnection(self.socket)) as connection:
            return connection.ask(method, target, body)

    def get(self, target):
        """Waits for a 200."""
        def answered():
            self.require_running()
            with contextlib.suppress(OSError):
                status, body = self.ask("GET", target)
                assert status == 200, body
                return body

        return until(answered, target)

    @property
    def status(self):
        return self.get("/v1/status")

    @property
    def warnings(self):
        return [line.partition(" warning: ")[2] for line in self.log.splitlines() if " warning: " in line]

    def wait_until_synced(self):
        self.get("/readyz")
        until(lambda: self.status["cnr"]["inSync"], "the agent to publish")
        return self
