"""The agent when what is around it misbehaves: the log's reader, and the socket's folder."""
import fcntl
import os
import re
import shutil
import signal

import pytest

from harness import cnr
from harness.pods import container, pod
from harness.wait import until, until_equal


@pytest.fixture(scope="module")
def node(make_module_node):
    return make_module_node()


def test_a_log_that_nobody_reads_holds_nothing_up(emptied, start_agent, folder):
    os.mkfifo(folder / "pipe")
    pipe = os.open(folder / "pipe", os.O_RDWR | os.O_NONBLOCK)
    os.write(pipe, b"\n" * fcntl.fcntl(pipe, fcntl.F_GETPIPE_SZ))
    agent = start_agent(emptied, prefix=["sh", "-c", f'exec "$@" 2>{folder}/pipe', "sh"]).wait_until_synced()
    for index in range(3):
        emptied.bind(pod(f"huge-{index}", container(12)))
        assert emptied.verdict(f"huge-{index}") == "TopologyAffinityError"
    consumer = emptied.run(pod("db", container(2)))
    until_equal(lambda: cnr.allocations(emptied.cnr), {(0, consumer): {"cpu": "2", "memory": "100Mi"}})
    until_equal(lambda: agent.status["admissions"]["checked"], 4)

    chunks = []

    def has_caught_up():
        with open(pipe, "rb", buffering=0, closefd=False) as reader:
            chunks.append(reader.read(1 << 20) or b"")
        return b"".join(chunks).count(b"was rejected with TopologyAffinityError") == 3

    until(has_caught_up, "the lines that had queued")
    assert agent.status["logLinesDropped"] == 0
    os.close(pipe)


def test_the_counts_go_on_after_a_reload(emptied, start_agent):
    def counters():
        return {name: float(value) for name, value in re.findall(r"^(\w+_total\S*) (\S+)", agent.get("/metrics"), re.M)}

    agent = start_agent(emptied).wait_until_synced()
    emptied.run(pod("before", container(1)))
    until_equal(lambda: agent.status["admissions"]["checked"], 1)
    before = counters()
    agent.child.send_signal(signal.SIGHUP)
    until(lambda: "reloaded the settings" in agent.log, "the reload")
    consumer = emptied.run(pod("after", container(1)))
    until(lambda: consumer in str(cnr.allocations(emptied.cnr)), "the allocation")
    writes = 'cnr_agent_writes_total{kind="CustomNodeResource"}'
    until(lambda: counters()[writes] > before[writes], "the writes to count on")
    assert agent.status["admissions"]["checked"] >= 1
    emptied.run(pod("later", container(1)))
    until(lambda: agent.status["admissions"]["checked"] >= 2, "the admissions to count on")
    assert all(counters()[name] >= value for name, value in before.items())


@pytest.mark.parametrize("remove", [os.unlink, lambda socket: shutil.rmtree(socket.parent)], ids=["socket", "folder"])
def test_a_socket_that_is_removed_comes_back_with_its_lock(start_agent, no_kubelet, remove):
    agent = start_agent(None, config=no_kubelet)
    for times in (1, 2):
        agent.get("/readyz")
        remove(agent.socket)
        until_equal(lambda: agent.warnings, [f"the socket {agent.socket} had been removed, and is back"] * times)
    agent.get("/readyz")
    second = start_agent(None, config=no_kubelet, socket=agent.socket)
    until(lambda: "another agent holds the lock" in second.log, "the second agent to wait")
