"""The limits that test_queries, test_drop_ins, test_plugins and test_estimate do not reach, under a memory cap."""
import contextlib
import http.server
import json
import socket
import ssl
import threading

import pytest

from harness.agent import UnixConnection, cli
from harness.memory import cap, capped
from harness.pods import container, pod
from harness.wait import until

MIB = 1 << 20
ONE_POD = ("--cpu", 1, "--memory", "1Mi")


def refusal(*arguments, stdin=None):
    config = () if "--config" in arguments else ("--config", "/dev/null")
    result = cli(*arguments, *config, stdin=stdin, prefix=capped())
    assert (result.returncode, result.stdout) == (2, "")
    return result.stderr


@pytest.mark.parametrize("arguments", [
    ("fit", "-f"), ("fit", *ONE_POD, "--template"), ("report", "--config"), ("prune", "--kubeconfig"),
    ("template", "--hwloc"), ("template", "--node"), ("template", "--snapshot"), ("template", "--instance-template"),
    ("template", "--cpus", 2, "--memory", "1Gi", "--kubelet-config")], ids=lambda arguments: arguments[-1])
def test_an_endless_file_is_refused(arguments):
    assert "/dev/zero is larger than the limit of 64 MiB" in refusal(*arguments, "/dev/zero")


def shape(**counts):
    return {"machine": {"memoryPerNuma": "1Gi"} | counts}


def listed(cpus, cores):
    return {"machine": {"sockets": [{"id": 0, "cpus": cpus}], "numaNodes": [{"id": 0, "cpus": cpus, "memory": "1Gi"}],
                        "cores": cores}}


def devices(count):
    return shape(coresPerNuma=2) | {"devices": [{"resource": "a.io/vf", "count": count}]}


@pytest.mark.parametrize("within, past, message", [
    (shape(coresPerNuma=4096, threads=2), shape(coresPerNuma=8192, threads=8192), "the limit is 8192 CPUs"),
    (shape(sockets=64, coresPerNuma=1), shape(sockets=65, coresPerNuma=1), "64 NUMA nodes"),
    (listed("0-8191", ["0-8191"]), listed("0-8192", ["0-8192"]), "more than the limit of 8192 CPUs"),
    (listed("65535", ["65535"]), listed("65536", ["65536"]), "not a list of ids below 65536"),
    (listed("0-8191", list(range(8192))), listed("65535", ["65535"] * 100_000), "more than the limit of 8192 entries"),
    (devices(65_536), devices(2_000_000_000), "at most 65536 devices")],
    ids=["cpus", "numa_nodes", "listed_cpus", "ids", "cores", "devices"])
def test_the_size_of_a_template(folder, within, past, message):
    for name, content in (("within", within), ("past", past)):
        (folder / name).write_text(json.dumps({"kind": "NodeTemplate", "version": 1, "name": "box"} | content))
    assert cli("fit", *ONE_POD, "--template", folder / "within", prefix=capped()).returncode == 0
    assert message in refusal("fit", *ONE_POD, "--template", folder / "past")


@pytest.fixture
def agent(start_agent, no_kubelet):
    agent = start_agent(None, config=no_kubelet)
    agent.get("/readyz")
    return cap(agent)


def test_a_pod_may_have_256_containers_and_no_more(agent):
    def ask(count):
        return agent.ask("POST", "/v1/fit", json.dumps(pod("crowd", *[container("1m", "1Mi")] * count)))

    assert ask(256)[1]["fits"]
    assert "more than the limit of 256 containers" in ask(257)[1]["message"]


def test_headers_may_be_8_kibibytes(agent):
    def status(size):
        with contextlib.closing(UnixConnection(agent.socket)) as connection:
            connection.request("GET", "/healthz", headers={"Filler": "x" * size})
            return connection.getresponse().status

    assert (status(8000), status(8200), status(MIB)) == (200, 431, 431)


@pytest.mark.parametrize("item", ["1,", "{},", "{a: 1},"])
def test_a_body_of_the_smallest_values_is_answered(agent, item):
    body = json.dumps(pod("dense", container("1m")))[:-1] + ', "status": {"more": [' + item * (1_040_000 // len(item))
    assert agent.ask("POST", "/v1/fit", body + "1]}}")[0] == 200


def test_the_65th_client_takes_the_place_of_the_quietest(agent):
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(contextlib.closing(UnixConnection(agent.socket))) for _ in range(65)]
        for client in clients:
            assert client.ask("GET", "/healthz")[0] == 200
        assert clients[0].sock.recv(1) == b""
        assert clients[1].ask("GET", "/healthz")[0] == 200


def test_an_exec_plugin_that_never_stops_printing(cluster):
    kubeconfig = cluster.kubeconfig("talker", {"exec": {"apiVersion": "client.authentication.k8s.io/v1",
                                                        "command": "yes"}})
    assert "more than the limit of 1 MiB" in refusal("prune", "--dry-run", "--kubeconfig", kubeconfig)


def test_a_request_and_an_exec_plugin_that_never_end(agent, cluster):
    """One test, so that their waits overlap."""
    kubeconfig = cluster.kubeconfig("sleeper", {"exec": {"apiVersion": "client.authentication.k8s.io/v1",
                                                         "command": "sleep", "args": ["infinity"]}})
    with socket.socket(socket.AF_UNIX) as client:
        client.settimeout(180)
        client.connect(str(agent.socket))
        client.sendall(b"POST /v1/fit HTTP/1.1\r\nContent-Length: 100\r\n\r\n{")
        assert "did not finish within 30 s" in refusal("prune", "--dry-run", "--kubeconfig", kubeconfig)
        assert client.recv(1) == b""
    assert agent.get("/healthz") == "ok\n"


class Endless(http.server.BaseHTTPRequestHandler):
    """Answers a watch, and under /lists any request, with one line that has no end."""

    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        with contextlib.suppress(OSError):
            self.wfile.write(b'{"metadata": {"resourceVersion": "1"}, "items": []}')
            while self.path.startswith("/lists") or ("watch" in self.path and "/pods" in self.path):
                self.wfile.write(b" " * MIB)

    def log_message(self, *_):
        pass


@pytest.mark.parametrize("prefix", ["/lists", "/watches"])
def test_an_endless_reply_or_watch_event(cluster, start_agent, no_kubelet, prefix):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Endless) as server:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*cluster.serving)
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        kubeconfig = cluster.kubeconfig(server=f"https://127.0.0.1:{server.server_port}{prefix}")
        try:
            agent = cap(start_agent(None, "--kubeconfig", kubeconfig, "--publish-nrt", config=no_kubelet))
            until(lambda: "larger than the limit of 65536 KiB" in agent.log, "the refusal")
            assert agent.get("/healthz") == "ok\n"
        finally:
            server.shutdown()
