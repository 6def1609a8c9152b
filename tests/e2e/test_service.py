"""The agent as a service. The tests play systemd's part."""
import json
import os
import re
import signal
import socket
import threading
from datetime import datetime

import pytest

from harness import programs
from harness.agent import Agent, clean_environment
from harness.process import Process
from harness.wait import until, until_equal

STANDALONE = "standalone on {}, as there are no cluster credentials"


class Manager:
    """Takes the messages at once, as systemd does: a sender would wait for room in the queue."""

    def __init__(self, path):
        self.path = str(path)
        self.messages = []
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.socket.bind(self.path)
        self.thread = threading.Thread(target=self._receive, daemon=True)
        self.thread.start()

    def _receive(self):
        while message := self.socket.recv(4096):
            self.messages.append(message.decode())

    def send(self, message):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
            sender.sendto(message.encode(), self.path)

    @property
    def status(self):
        """The line that the last message has set."""
        return "".join(self.messages[-1:]).partition("READY=1\nSTATUS=")[2]

    def close(self):
        self.send("")
        self.thread.join()
        self.socket.close()


class Service(Agent):
    """It takes its settings from a file that a test may change, and may be handed listening sockets."""

    def __init__(self, folder, arguments, listeners, environment):
        self.socket = folder / "agent.sock"
        command = [programs.AGENT, "run", "--config", folder / "config.yaml", *arguments]
        numbers = [listener.fileno() for listener in listeners]
        if numbers:
            moves = " ".join(f"{3 + index}<&{number}" for index, number in enumerate(numbers))
            command = ["bash", "-c", f'LISTEN_PID=$$ LISTEN_FDS={len(numbers)} exec "$@" {moves}', "bash", *command]
        Process.__init__(self, command, folder / "log", pass_fds=numbers, env=clean_environment(**environment))

    def reload(self):
        self.child.send_signal(signal.SIGHUP)


@pytest.fixture
def manager(folder):
    manager = Manager(folder / "notify")
    yield manager
    manager.close()


@pytest.fixture
def configure(folder, no_kubelet):
    def write(more=""):
        (folder / "config.yaml").write_text(
            f"{no_kubelet}socket: agent.sock\nreportsDir: reports\npluginDir: plugins\n{more}\n")

    (folder / "reports").mkdir()
    write("nodeName: first")
    return write


@pytest.fixture
def start(folder, manager, configure):
    services = []

    def start(*arguments, listeners=(), **environment):
        services.append(Service(folder, arguments, listeners, {"NOTIFY_SOCKET": manager.path} | environment))
        return services[-1]

    yield start
    for service in services:
        service.stop()
        print(service.log)


@pytest.fixture
def journal(folder):
    """What systemd would say of the log, were that its stream."""
    (folder / "log").touch()
    facts = (folder / "log").stat()
    return f"{facts.st_dev}:{facts.st_ino}"


def test_it_says_ready_once_it_answers_and_stopping_before_it_stops(manager, start):
    service = start()
    until_equal(lambda: manager.messages, ["READY=1\nSTATUS=" + STANDALONE.format("first")])
    assert service.ask("GET", "/readyz")[0] == 200
    assert service.stop(signal.SIGTERM) == 0
    until_equal(lambda: manager.messages[1:], ["STOPPING=1"])


def test_the_status_line_has_a_problem_while_it_lasts_and_stays_one_line(folder, manager, start):
    start()
    until(lambda: manager.status, "readiness")
    bad = folder / "reports/bad\nMAINPID=1\n.yaml"
    bad.write_text("nonsense: true")
    until(lambda: "; but " in manager.status and "is set aside" in manager.status, "the problem")
    assert "\n" not in manager.status
    bad.unlink()
    until_equal(lambda: manager.status, STANDALONE.format("first"))


def test_the_watchdog_is_fed_only_while_the_event_loop_turns(folder, manager, start):
    service = start(WATCHDOG_USEC="4000")
    service.get("/readyz")
    until(lambda: manager.messages.count("WATCHDOG=1") > 3, "the watchdog to be fed")
    config = folder / "config.yaml"
    text = config.read_text()
    config.unlink()
    os.mkfifo(config)
    service.reload()
    with config.open("w") as pipe:  # The loop now waits for its settings, while another thread still answers.
        manager.send("stalled")
        for _ in range(200):
            service.get("/v1/status")
        manager.send("released")
        pipe.write(text)
    until(lambda: "released" in manager.messages and manager.messages[-1] == "WATCHDOG=1", "the feeding to go on")
    assert manager.messages[manager.messages.index("stalled") + 1] == "released"


def test_another_processs_watchdog_is_not_fed(manager, start):
    start(WATCHDOG_USEC="4000", WATCHDOG_PID=str(os.getpid()))
    until(lambda: manager.status, "readiness")
    assert "WATCHDOG=1" not in manager.messages


@pytest.fixture
def listener(folder):
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(folder / "activated.sock"))
        listener.listen()
        yield listener


def test_clients_of_an_activated_socket_wait_through_a_start_and_a_restart(folder, listener, start):
    for _ in range(2):
        with socket.socket(socket.AF_UNIX) as client:
            client.settimeout(30)
            client.connect(listener.getsockname())
            client.sendall(b"GET /healthz HTTP/1.1\r\nHost: agent\r\n\r\n")
            service = start(listeners=[listener])
            assert client.recv(100).startswith(b"HTTP/1.1 200")
        assert not service.socket.exists()
        assert service.stop(signal.SIGTERM) == 0
        assert (folder / "activated.sock").is_socket()


def test_a_question_that_starts_the_agent_is_answered_and_not_turned_away(listener, start):
    manifest = json.dumps({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "small"},
                           "spec": {"containers": [{"name": "app"}]}})
    with socket.socket(socket.AF_UNIX) as client:
        client.settimeout(30)
        client.connect(listener.getsockname())
        client.sendall(f"POST /v1/fit HTTP/1.1\r\nHost: agent\r\nContent-Length: {len(manifest)}\r\n\r\n{manifest}"
                       .encode())
        start(listeners=[listener])
        answer = client.recv(4096).decode()
    assert answer.startswith("HTTP/1.1 200"), answer


def test_only_a_listening_unix_socket_is_taken_over(start):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as wrong:
        service = start(listeners=[wrong])
        assert service.child.wait(timeout=30) == 2
    assert "give the socket unit a single ListenStream=PATH" in service.log


def test_sockets_that_are_meant_for_another_process_are_ignored(start):
    assert start(LISTEN_FDS="1", LISTEN_PID=str(os.getpid())).get("/readyz") == "ok\n"


def provoke_each_level(folder, configure, service):
    """Returns the log, in which are an info, a warning and an error."""
    service.get("/readyz")
    (folder / 'reports/"bad".yaml').write_text("nonsense: true")
    until(lambda: "is set aside" in service.log, "the warning")
    configure("nonsense: true")
    service.reload()
    until(lambda: "keeping the old settings" in service.log, "the error")
    return service.log.splitlines()


def test_lines_for_the_journal_have_priorities_and_no_time(folder, configure, journal, start):
    lines = provoke_each_level(folder, configure, start(JOURNAL_STREAM=journal))
    assert lines[0].startswith("<6>cnr-agent ") and lines[-1].startswith("<3>keeping the old settings")
    assert {line[:3] for line in lines if "is set aside" in line} == {"<4>"}


def test_a_failure_to_start_is_an_error_in_the_journal(configure, journal, start):
    configure("nonsense: true")
    service = start(JOURNAL_STREAM=journal)
    assert service.child.wait(timeout=30) == 2
    assert service.log.startswith("<3>") and "nonsense: unknown key" in service.log


def test_a_log_that_is_not_the_journals_stream_has_times_and_levels(folder, configure, start):
    lines = provoke_each_level(folder, configure, start(JOURNAL_STREAM="1:1"))
    assert {re.match(r"\d{4}-\S+Z (\w+): ", line)[1] for line in lines} == {"info", "warning", "error"}


def test_json_lines_have_time_level_and_message(folder, configure, start):
    entries = list(map(json.loads, provoke_each_level(folder, configure, start("--log-format", "json"))))
    assert all(list(entry) == ["time", "level", "message"] and datetime.fromisoformat(entry["time"]).tzinfo
               for entry in entries)
    assert {entry["level"] for entry in entries} == {"info", "warning", "error"}
    assert any('file:"bad".yaml' in entry["message"] for entry in entries)


def test_a_failure_to_start_is_json_too(folder, start):
    service = start("--log-format", "json", "--kubeconfig", folder / "missing")
    assert service.child.wait(timeout=30) == 2
    assert service.log.startswith("{"), service.log
    assert json.loads(service.log)["level"] == "error"


def test_sighup_brings_new_settings_into_force(manager, configure, start):
    service = start()
    until(lambda: manager.status, "readiness")
    configure("nodeName: second\nlogFormat: json\nreporters: {properties: false}")
    service.reload()
    until_equal(lambda: manager.messages[1:], ["RELOADING=1", "READY=1\nSTATUS=" + STANDALONE.format("second")])
    report = service.get("/v1/cnr")
    assert report["metadata"]["name"] == "second" and not report.get("spec", {}).get("nodeResourceProperties")
    assert json.loads(service.log.splitlines()[-1])["message"].startswith("reloaded the settings")


def test_a_reload_that_changes_nothing_ends_in_ready_too(manager, start):
    service = start()
    until(lambda: manager.status, "readiness")
    service.reload()
    until_equal(lambda: manager.messages[1:], ["RELOADING=1", manager.messages[0]])


@pytest.mark.parametrize("change, cause", [
    ("nonsense: true", "nonsense: unknown key"),
    ("reporters: [", "config.yaml"),
    ("kubeconfig: missing", "cannot read"),
    ("publishNrt: true\nreporters: {kubelet: false}", "needs the kubelet reporter"),
    ("metricsAddress: 127.0.0.1:9464", "only with a restart")])
def test_sighup_with_bad_settings_keeps_the_old(manager, configure, start, change, cause):
    service = start()
    until(lambda: manager.status, "readiness")
    configure(f"nodeName: second\n{change}")
    service.reload()
    assert cause in until(lambda: service.log.partition("error: keeping the old settings: ")[2], "the error")
    assert (service.status["node"], service.status["ready"]) == ("first", True)
    assert manager.status == STANDALONE.format("first")
    configure("nodeName: third")
    service.reload()
    until_equal(lambda: manager.status, STANDALONE.format("third"))


@pytest.mark.parametrize("arguments, environment, name", [
    (["--node-name", "flag"], {"NODE_NAME": "variable"}, "flag"),
    ([], {"NODE_NAME": "variable"}, "variable"),
    ([], {"NODE_NAME": ""}, "first")])
def test_the_flag_wins_over_the_variable_and_that_over_the_file(start, arguments, environment, name):
    assert start(*arguments, **environment).status["node"] == name
