"""What the running agent does about clients that have gone, problems that change, and a reload that fails late."""
import contextlib
import fcntl
import json
import signal

from harness.agent import UnixConnection
from harness.pods import container, pod
from harness.wait import until


def is_locked(path):
    with open(path) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def test_no_slow_query_is_answered_for_a_client_that_has_gone(start_agent, no_kubelet):
    agent = start_agent(None, config=no_kubelet)
    agent.get("/readyz")
    query = ("POST", "/v1/fit?evict", json.dumps(pod("query", container("1m", "1Mi"))))
    agent.pause()
    try:
        for _ in range(20):
            with contextlib.closing(UnixConnection(agent.socket)) as connection:
                connection.request(*query)
    finally:
        agent.child.send_signal(signal.SIGCONT)
    assert agent.ask(*query)[0] == 200
    assert "\ncnr_agent_fit_duration_seconds_count 1\n" in agent.get("/metrics")


def test_a_second_error_in_one_file_is_logged_too(start_agent, no_kubelet, folder):
    reports = folder / "reports"
    reports.mkdir()
    (reports / "site.yaml").write_text("firstMistake: 1")
    agent = start_agent(None, "--reports-dir", reports, config=no_kubelet)
    until(lambda: any("firstMistake" in line for line in agent.warnings), "the first error")
    (reports / "site.yaml").write_text("secondMistake: 1")
    until(lambda: any("secondMistake" in line for line in agent.warnings), "the second error")


def test_a_reload_that_fails_in_the_probe_changes_nothing(make_node, start_agent, folder):
    node = make_node()
    agent = start_agent(node).wait_until_synced()
    lock = agent.socket.parent / "publisher.lock"
    config = next(folder.glob("*.yaml"))
    config.write_text("publish: false\nlogFormat: json")
    cpus = node.root / "sys/devices/system/node/node0/cpulist"
    listed = cpus.read_text()
    cpus.write_text("rubbish")
    agent.child.send_signal(signal.SIGHUP)
    line = until(lambda: [one for one in agent.log.splitlines() if "keeping the old settings" in one], "the error")[0]
    assert (is_locked(lock), agent.status["mode"], line.startswith("{")) == (True, "publishing", False)

    cpus.write_text(listed)
    agent.child.send_signal(signal.SIGHUP)
    until(lambda: not is_locked(lock), "the lock's release")
    until(lambda: agent.status["mode"] == "no-publish", "the new settings")
