"""All of the agent's threads at work at once, for the sanitizers above all."""
import contextlib
import http.client
import json
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import yaml

from harness import cnr
from harness.agent import UnixConnection
from harness.plugin import Plugin, property_of, with_property
from harness.pods import GPU, container, pod
from harness.wait import until, until_equal

PORT = 19131
QUESTION = json.dumps(pod("query", container(2)))
REQUESTS = [("POST", "/v1/fit", QUESTION), ("POST", "/v1/fit", QUESTION.ljust(100_000)),
            ("POST", "/v1/fit?evict&priority=9", json.dumps(pod("query", container(8)))),
            ("POST", "/v1/estimate", QUESTION),
            *(("GET", path) for path in ("/v1/cnr", "/v1/snapshot", "/v1/status", "/metrics", "/healthz"))]


@contextlib.contextmanager
def clients_asking(agent):
    done = threading.Event()

    def on_socket(first):
        with contextlib.closing(UnixConnection(agent.socket)) as connection:
            while not done.is_set():
                for request in REQUESTS[first:] + REQUESTS[:first]:
                    status, answer = connection.ask(*request)
                    assert status == 200, (request[1], answer)
                done.wait(0.02)

    def on_port():
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", PORT, timeout=60)) as connection:
            while not done.wait(0.05):
                connection.request("GET", "/metrics")
                assert b"cnr_agent_" in connection.getresponse().read()

    with ThreadPoolExecutor(4) as pool:
        clients = [pool.submit(on_port), *(pool.submit(on_socket, first) for first in (0, 2, 5))]
        try:
            yield
        finally:
            done.set()
        for client in clients:
            client.result()


def test_queries_are_answered_while_pods_change_and_the_settings_are_reloaded(make_node, start_agent, folder):
    node = make_node()
    node.add_devices(GPU, {"gpu0": [0], "gpu1": [1]})
    (folder / "reports").mkdir()
    agent = start_agent(node, "--reports-dir", folder / "reports", "--plugin-dir", folder / "plugins",
                        "--metrics-address", f"127.0.0.1:{PORT}",
                        config="{reporters: {headroom: true, nodeMetrics: true}, usage: {intervalSeconds: 1}}")
    agent.wait_until_synced()
    plugin = Plugin(folder / "plugins/cards.sock")
    try:
        with clients_asking(agent):
            for turn in range(1, 4):
                node.bind(pod("db", container(2, more={GPU: 1})))
                node.bind(pod("huge", container(12)))
                agent.child.send_signal(signal.SIGHUP)
                plugin.say(str(turn))
                (folder / "reports/site.yaml").write_text(yaml.safe_dump(with_property("rack", str(turn))))
                until_equal(lambda: agent.log.count("reloaded the settings"), turn)
                until_equal(lambda: [property_of(node.cnr, name) for name in ("cards", "rack")], [str(turn)] * 2)
                until(lambda: any("/db/" in consumer for _, consumer in cnr.allocations(node.cnr)), "db's allocation")
                assert node.verdict("huge") == "TopologyAffinityError"
                node.delete("db", "huge")
                until_equal(lambda: cnr.allocations(node.cnr), {})
        assert agent.stop(signal.SIGTERM) == 0
    finally:
        plugin.stop()
