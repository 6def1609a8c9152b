"""The agent as a systemd service, and the socket that either form answers on."""
import contextlib
import json
from pathlib import Path

from harness.agent import UnixConnection

from .system import DIST, run, until

SOCKET = Path("/run/cnr-agent/agent.sock")
CONFIG = Path("/etc/cnr-agent/config.yaml")


def deb():
    (file,) = DIST.glob("*.deb")
    return file


def show(name, unit="cnr-agent.service"):
    return run("systemctl", "show", "--value", "--property", name, unit)


def pid():
    return int(show("MainPID"))


def ask(target, body=None):
    """Waits for a 200."""
    def answered():
        with contextlib.closing(UnixConnection(SOCKET)) as connection:
            status, answer = connection.ask("POST" if body else "GET", target, body and json.dumps(body))
        assert status == 200, answer
        return answer

    return until(answered, target)


def logged(text):
    """Waits for a message with this text in the unit's journal, and returns its priority."""
    def priorities():
        entries = map(json.loads, run("journalctl", "--unit=cnr-agent.service", "--output=json").splitlines())
        return [int(entry["PRIORITY"]) for entry in entries if text in entry["MESSAGE"]]

    return until(priorities, f"'{text}' in the journal")[-1]


def remains():
    """Every file, link and unit that has the agent's name, but for the unpacked image."""
    files = run("find", "/etc", "/run", "/usr", "/var/lib", "-path", "/var/lib/containerd", "-prune", "-o",
                "-name", "*cnr-agent*", "-print").splitlines()
    return files + run("systemctl", "list-units", "--all", "--no-legend", "cnr-agent*").splitlines()
